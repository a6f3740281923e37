#include "job/trace/stalls.h"

#include "base/clock.h"
#include "job/trace/inspect.h"

enum {
    MOST_SAMPLED = 1024 /* processes; each takes about a millisecond */
};

/* What a link map says of an object's constructors and handles. */
typedef struct object_state {
    uint64_t base;
    bool awaits_constructors, is_closing;
} object_state;

typedef struct stall {
    long pid;
    uint64_t activity;
    uint32_t lock_depth;
    long long since_ms, seen_ms;
    VEC(object_state) objects;
} stall;

static const stall *find(const stalls *watched, long pid)
{
    VEC_EACH(entry, &watched->busy)
        if (entry->pid == pid)
            return entry;
    return NULL;
}

static bool is_stuck(const stall *entry)
{
    return entry && entry->seen_ms - entry->since_ms >= INSPECT_STALL_MS;
}

static bool has_ended(long pid)
{
    const char state = procfs_read_status(pid).state;
    return !state || state == 'Z';
}

static void add_sample(stalls *next, const stall *earlier, const trace *seen)
{
    const long long now = clock_ms();
    stall entry = {seen->pid,
                   seen->activity,
                   seen->lock_depth,
                   earlier && earlier->activity == seen->activity ? earlier->since_ms : now,
                   now,
                   {0}};
    VEC_EACH(object, &seen->objects)
        VEC_PUSH(
            &next->memory, &entry.objects,
            (object_state){(*object)->base, (*object)->awaits_constructors, (*object)->is_closing});
    VEC_PUSH(&next->memory, &next->busy, entry);
}

bool stalls_sample(stalls *watched, const procfs_numbers *processes)
{
    stalls next = {0};
    for (size_t i = 0; i < processes->count && i < MOST_SAMPLED; i++) {
        arena scratch = {0};
        const trace seen = inspect_activity(&scratch, processes->items[i]);
        if (seen.activity && !scratch.failed)
            add_sample(&next, find(watched, seen.pid), &seen);
        arena_free(&scratch);
    }
    /* A job that was told to end may be gone by the next sample, and be reported only later. */
    VEC_EACH(entry, &watched->busy) {
        if (!is_stuck(entry) || find(&next, entry->pid) || !has_ended(entry->pid))
            continue;
        stall kept = *entry;
        kept.objects.items = NULL;
        kept.objects.count = kept.objects.capacity = 0;
        VEC_EACH(object, &entry->objects)
            VEC_PUSH(&next.memory, &kept.objects, *object);
        VEC_PUSH(&next.memory, &next.busy, kept);
    }
    stalls_free(watched);
    *watched = next;
    VEC_EACH(entry, &watched->busy)
        if (is_stuck(entry) && clock_ms() - entry->seen_ms < INSPECT_STALL_MS)
            return true;
    return false;
}

static const object_state *state_at(const stall *entry, uint64_t base)
{
    VEC_EACH(object, &entry->objects)
        if (object->base == base)
            return object;
    return NULL;
}

void stalls_mark(const stalls *watched, trace *recorded)
{
    const stall *entry = find(watched, recorded->pid);
    /* One process may have run several programs, and each has its ld.so at another address. */
    if (!is_stuck(entry) || recorded->gap || recorded->objects.count < 2 ||
        !state_at(entry, recorded->objects.items[1]->base))
        return;
    recorded->activity = entry->activity;
    recorded->lock_depth = entry->lock_depth;
    recorded->stalled_ms = entry->seen_ms - entry->since_ms;
    VEC_EACH(object, &recorded->objects) {
        const object_state *state = state_at(entry, (*object)->base);
        (*object)->awaits_constructors = state && state->awaits_constructors;
        (*object)->is_closing = state && state->is_closing;
    }
}

void stalls_free(stalls *watched)
{
    arena_free(&watched->memory);
    *watched = (stalls){0};
}
