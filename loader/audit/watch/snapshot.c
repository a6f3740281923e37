#include "audit/watch/snapshot.h"

#include "audit/tables.h"

enum {
    MOST_WAITING = 4096,
    MOST_SPINS = 1 << 30 /* about a second */
};

/* An object that may not be relocated yet, and the event that is kept for its slots. A fork
 * inherits both, so whichever process comes first fills the event for all. */
typedef struct waiting_object {
    audit_map *object;
    watch_event *event;
} waiting_object;

static waiting_object waiting[MOST_WAITING];
static _Atomic size_t waiting_count;

static bool try_lock(void)
{
    return !this_process->snapshot_lock && !atomic_exchange(&this_process->snapshot_lock, true);
}

/* Spins, because sleeping would take a system call. The wait is bounded, since a signal handler may
 * have jumped out of the lock's holder. */
static void lock(void)
{
    for (int spins = 0; !try_lock() && spins < MOST_SPINS; spins++)
        continue;
}

static void unlock(void)
{
    this_process->snapshot_lock = false;
}

static void record_object(waiting_object item)
{
    if (item.event->kind != WATCH_UNFINISHED)
        return;
    const dynamic_tables tables = tables_read(item.object);
    watch_slot *slot = (watch_slot *)(item.event + 1);
    for (size_t i = 0; i < tables_reference_count(&tables); i++) {
        const Elf64_Rela *relocation = tables_relocation(&tables, i);
        const uint64_t address = item.object->l_addr + relocation->r_offset;
        if (map_keeps_slot(item.object, relocation))
            *slot++ = (watch_slot){address, *(const volatile uint64_t *)address};
    }
    log_finish(item.event, WATCH_SLOTS);
}

/* Records the objects that are relocated, and keeps the rest waiting, except for `leaving`. */
static void sweep(audit_map *leaving)
{
    size_t kept = 0;
    for (size_t i = 0; i < waiting_count; i++)
        if (map_is_relocated(waiting[i].object))
            record_object(waiting[i]);
        else if (waiting[i].object != leaving)
            waiting[kept++] = waiting[i];
    waiting_count = kept;
}

static size_t event_size(const dynamic_tables *tables)
{
    return sizeof(watch_event) + tables_reference_count(tables) * sizeof(watch_slot);
}

size_t snapshot_room(audit_map *object)
{
    const dynamic_tables tables = tables_read(object);
    return event_size(&tables) + tables.relocations[1].count * sizeof(watch_call);
}

void snapshot_add(audit_map *object)
{
    const dynamic_tables tables = tables_read(object);
    if (waiting_count == MOST_WAITING)
        log_give_up(WATCH_NO_ROOM);
    watch_event *event = log_begin((uintptr_t)object, event_size(&tables));
    if (!event)
        return;
    lock();
    waiting[waiting_count] = (waiting_object){object, event};
    waiting_count++;
    unlock();
}

void snapshot_remove(audit_map *object)
{
    lock();
    sweep(object);
    unlock();
}

void snapshot_take(void)
{
    if (waiting_count && try_lock()) {
        sweep(NULL);
        unlock();
    }
}
