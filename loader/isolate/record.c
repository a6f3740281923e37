#include "isolate/record.h"

#include <pthread.h>
#include <time.h>

enum {
    /* The waiting thread may hold the loader's lock, which the other needs; so it must give up. */
    PATIENCE_MS = 2000
};

/* Never held across a call into the loader, a component or the host. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static load_record *records;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void give_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* Otherwise a child could inherit the lock from a thread that it does not have. */
__attribute__((constructor)) static void prepare_for_fork(void)
{
    (void)pthread_atfork(take_lock, give_lock, give_lock);
}

load_record *record_new(const char *key, const char *path)
{
    arena memory = {0};
    load_record *record = ARENA_NEW(&memory, load_record);
    if (!record)
        return NULL;
    *record = (load_record){.memory = memory, .users = 1};
    record->key = text_copy(&record->memory, key);
    record->path = text_copy(&record->memory, path);
    if (!record->memory.failed)
        return record;
    arena_free(&record->memory);
    return NULL;
}

static void unlist(const load_record *record)
{
    for (load_record **link = &records; *link; link = &(*link)->next)
        if (*link == record) {
            *link = record->next;
            return;
        }
}

static void list(load_record *record)
{
    unlist(record);
    record->next = records;
    records = record;
}

void record_free(load_record *record)
{
    take_lock();
    unlist(record);
    give_lock();
    arena_free(&record->memory);
}

static load_record *listed(const char *key, record_stage stage)
{
    load_record *record = records;
    while (record && (record->stage != stage || !text_equal(record->key, key)))
        record = record->next;
    if (record && stage == STAGE_PUBLISHED)
        record->users++;
    return record;
}

load_record *record_find(const char *key)
{
    take_lock();
    load_record *found = listed(key, STAGE_PUBLISHED);
    give_lock();
    return found;
}

load_record *record_find_or_claim(load_record *record)
{
    for (int waited = 0;; waited++) {
        take_lock();
        load_record *found = listed(record->key, STAGE_PUBLISHED);
        const bool claimed =
            !found && (waited == PATIENCE_MS || !listed(record->key, STAGE_LOADING));
        if (claimed)
            list(record);
        give_lock();
        if (found || claimed)
            return found;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

static void list_at(load_record *record, record_stage stage)
{
    take_lock();
    record->stage = stage;
    list(record);
    give_lock();
}

void record_publish(load_record *record)
{
    list_at(record, STAGE_PUBLISHED);
}

void record_mark_stuck(load_record *record)
{
    list_at(record, STAGE_STUCK);
}

bool record_was_stuck(const char *key)
{
    take_lock();
    const bool stuck = listed(key, STAGE_STUCK) != NULL;
    give_lock();
    return stuck;
}

bool record_release(load_record *record, bool keep)
{
    take_lock();
    const bool over = --record->users == 0 && !keep;
    if (over)
        unlist(record);
    give_lock();
    return over;
}

bool records_brought(const void *dynamic)
{
    bool found = false;
    take_lock();
    for (const load_record *record = records; record; record = record->next)
        for (size_t i = 0; record->stage == STAGE_PUBLISHED && i < record->brought.count; i++)
            found |= record->brought.items[i].dynamic == dynamic;
    give_lock();
    return found;
}

size_t records_in_namespaces(text *names)
{
    size_t count = 0;
    take_lock();
    for (const load_record *record = records; record; record = record->next)
        if (record->stage != STAGE_LOADING && record->isolation == MCALOAD_ISOLATION_NAMESPACE)
            text_add(names, "%s%s%s", count++ ? ", " : "", path_name(record->path),
                     record->users && record->stage != STAGE_STUCK ? "" : " (cannot unload)");
    give_lock();
    return count;
}
