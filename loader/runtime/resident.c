#include "runtime/resident.h"

#include <pthread.h>
#include <time.h>

enum {
    /* The waiting thread may hold the loader's lock, which the other needs; so it must give up. */
    PATIENCE_MS = 2000
};

/* Never held across a call into the loader, a component or the host. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static resident *records;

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

resident *resident_new(const char *key, const char *path)
{
    arena memory = {0};
    resident *record = ARENA_NEW(&memory, resident);
    if (!record)
        return NULL;
    *record = (resident){.memory = memory, .users = 1};
    record->key = text_copy(&record->memory, key);
    record->path = text_copy(&record->memory, path);
    if (!record->memory.failed)
        return record;
    arena_free(&record->memory);
    return NULL;
}

static void unlist(const resident *record)
{
    for (resident **link = &records; *link; link = &(*link)->next)
        if (*link == record) {
            *link = record->next;
            return;
        }
}

static void list(resident *record)
{
    unlist(record);
    record->next = records;
    records = record;
}

void resident_free(resident *record)
{
    take_lock();
    unlist(record);
    give_lock();
    arena_free(&record->memory);
}

static resident *listed(const char *key, resident_stage stage)
{
    resident *record = records;
    while (record && (record->stage != stage || !text_equal(record->key, key)))
        record = record->next;
    if (record && stage == STAGE_PUBLISHED)
        record->users++;
    return record;
}

resident *resident_find(const char *key)
{
    take_lock();
    resident *found = listed(key, STAGE_PUBLISHED);
    give_lock();
    return found;
}

resident *resident_find_or_claim(resident *record)
{
    for (int waited = 0;; waited++) {
        take_lock();
        resident *found = listed(record->key, STAGE_PUBLISHED);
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

static void list_at(resident *record, resident_stage stage)
{
    take_lock();
    record->stage = stage;
    list(record);
    give_lock();
}

void resident_publish(resident *record)
{
    list_at(record, STAGE_PUBLISHED);
}

void resident_mark_stuck(resident *record)
{
    list_at(record, STAGE_STUCK);
}

bool resident_was_stuck(const char *key)
{
    take_lock();
    const bool stuck = listed(key, STAGE_STUCK) != NULL;
    give_lock();
    return stuck;
}

bool resident_release(resident *record, bool keep)
{
    take_lock();
    const bool over = --record->users == 0 && !keep;
    if (over)
        unlist(record);
    give_lock();
    return over;
}

bool residents_brought(const void *dynamic)
{
    bool found = false;
    take_lock();
    for (const resident *record = records; record; record = record->next)
        for (size_t i = 0; record->stage == STAGE_PUBLISHED && i < record->brought.count; i++)
            found |= record->brought.items[i].dynamic == dynamic;
    give_lock();
    return found;
}

size_t residents_in_namespaces(text *names)
{
    size_t count = 0;
    take_lock();
    for (const resident *record = records; record; record = record->next)
        if (record->stage != STAGE_LOADING && record->isolation == MCALOAD_ISOLATION_NAMESPACE)
            text_add(names, "%s%s%s", count++ ? ", " : "", path_name(record->path),
                     record->users && record->stage != STAGE_STUCK ? "" : " (cannot unload)");
    give_lock();
    return count;
}
