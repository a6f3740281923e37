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

static resident *listed(const char *key, bool ready)
{
    resident *record = records;
    while (record && (record->ready != ready || !text_equal(record->key, key)))
        record = record->next;
    if (record && ready)
        record->users++;
    return record;
}

resident *resident_find(const char *key)
{
    take_lock();
    resident *found = listed(key, true);
    give_lock();
    return found;
}

resident *resident_find_or_claim(resident *record)
{
    for (int waited = 0;; waited++) {
        take_lock();
        resident *found = listed(record->key, true);
        const bool claimed = !found && (waited == PATIENCE_MS || !listed(record->key, false));
        if (claimed)
            list(record);
        give_lock();
        if (found || claimed)
            return found;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

void resident_publish(resident *record)
{
    take_lock();
    record->ready = true;
    list(record);
    give_lock();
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
        for (size_t i = 0; record->ready && i < record->brought.count; i++)
            found |= record->brought.items[i].dynamic == dynamic;
    give_lock();
    return found;
}

size_t residents_in_namespaces(text *names)
{
    size_t count = 0;
    take_lock();
    for (const resident *record = records; record; record = record->next)
        if (record->ready && record->space.root)
            text_add(names, "%s%s%s", count++ ? ", " : "", path_name(record->path),
                     record->users ? "" : " (cannot unload)");
    give_lock();
    return count;
}
