#include "job/trace/repeats.h"

#include "audit/watch/wire.h"
#include "base/hash.h"
#include "base/map.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    WINDOW_BYTES = 1 << 17,
    MOST_READ_BYTES =
        WINDOW_BYTES / 2, /* of one event; a longer one never repeats, but for slots */
    LAST_KEPT = 2
};

/* The object whose link map is at some address. */
typedef struct tenant {
    uint64_t file;   /* a digest that is the same each time it is opened */
    uint64_t weight; /* what it adds to the state; no two loadings have the same */
    bool is_global;
} tenant;

/* A dlopen at which a round may have started. */
typedef struct opening {
    uint64_t offset, state;
    uint64_t digest; /* of the events from here to the next opening */
} opening;

typedef struct finder {
    arena *memory;
    map tenants;    /* by address */
    uint64_t state; /* the sum of the weights, counted from the first event */
    VEC(opening) openings;
    map rounds; /* the state and the digest of each */
    repeats found;
    uint64_t digest; /* since the last opening */
} finder;

static uint64_t mix(uint64_t digest, uint64_t word)
{
    return hash_bytes((uint64_t[]){digest, word}, 2 * sizeof word);
}

static void add(finder *search, uint64_t word)
{
    search->digest = mix(search->digest, word);
}

/* An object from before the first event is known by its address. */
static tenant *tenant_at(finder *search, uint64_t address)
{
    static tenant no_memory;
    bool fresh;
    tenant *object = map_obtain(search->memory, &search->tenants, &address, sizeof address,
                                sizeof *object, &fresh);
    if (fresh)
        *object = (tenant){.file = address, .weight = mix(1, address)};
    return object ? object : &no_memory;
}

static uint64_t digest_from(const watch_event *event, size_t offset)
{
    return hash_bytes((const char *)event + offset, event->size - offset);
}

/* Ends the round that started at that opening. One that is new becomes part of any round around it.
 */
static void end_round(finder *search, size_t from, uint64_t offset)
{
    opening *openings = search->openings.items;
    uint64_t round[] = {search->state, 0};
    for (size_t i = from; i < search->openings.count; i++)
        round[1] = mix(round[1], openings[i].digest);
    search->openings.count = from;
    if (map_add(search->memory, &search->rounds, round, sizeof round)) {
        if (from)
            openings[from - 1].digest = mix(openings[from - 1].digest, round[1]);
        return;
    }
    repeats *found = &search->found;
    while (found->count && found->items[found->count - 1].start >= openings[from].offset)
        found->count--;
    VEC_PUSH(search->memory, found, (repeat){openings[from].offset, offset});
}

static void add_opening(finder *search, uint64_t offset)
{
    size_t count = search->openings.count;
    if (count)
        search->openings.items[count - 1].digest = search->digest;
    while (count && search->openings.items[count - 1].state != search->state)
        count--;
    if (count)
        end_round(search, count - 1, offset);
    VEC_PUSH(search->memory, &search->openings, (opening){offset, search->state, 0});
    search->digest = 0;
}

static void add_members(finder *search, const watch_event *event, uint64_t offset)
{
    const uint64_t *members = (const uint64_t *)(event + 1);
    for (size_t i = 0; i < (event->size - sizeof *event) / sizeof *members; i++) {
        tenant *member = tenant_at(search, members[i]);
        const uint64_t gained = member->is_global ? 0 : mix(offset, i);
        member->is_global = true;
        member->weight += gained;
        search->state += gained;
        add(search, member->file);
    }
}

/* Digests what the event says, apart from addresses and times. `offset` is unique to it. */
static void add_event(finder *search, const watch_event *event, uint64_t offset)
{
    const uint32_t kind = event->kind;
    const watch_request *request = (const watch_request *)event;
    const watch_open *open = (const watch_open *)event;
    const watch_call *call = (const watch_call *)event;
    const watch_lookup *lookup = (const watch_lookup *)event;
    tenant *object = tenant_at(search, event->object);
    if (kind != WATCH_SLOTS && event->size > MOST_READ_BYTES) {
        search->state += mix(2, offset);
    } else if (kind == WATCH_REQUEST && event->size >= sizeof *request) {
        if (request->by_dlopen)
            add_opening(search, offset);
        add(search, mix(request->depth, digest_from(event, sizeof *request)));
    } else if (kind == WATCH_OPEN && event->size >= sizeof *open) {
        *object = (tenant){.file = digest_from(event, offsetof(watch_open, size)),
                           .weight = mix(3, offset)};
        search->state += object->weight;
        add(search, tenant_at(search, open->loader)->file);
    } else if (kind == WATCH_CLOSE || kind == WATCH_ABANDON) {
        search->state -= object->weight;
    } else if (kind == WATCH_GLOBAL || kind == WATCH_JOINED) {
        add_members(search, event, offset);
    } else if (kind == WATCH_CALL && event->size >= sizeof *call) {
        add(search, mix(tenant_at(search, call->definer)->file, call->symbol));
    } else if (kind == WATCH_LOOKUP && event->size >= sizeof *lookup) {
        add(search, mix(tenant_at(search, lookup->definer)->file, lookup->scope));
        add(search, hash_bytes(lookup->name, strnlen(lookup->name, sizeof lookup->name)));
    } else if (kind != WATCH_SLOTS) {
        add(search, digest_from(event, sizeof *event));
    }
    add(search, mix(kind, object->file));
}

repeats repeats_find(arena *scratch, int descriptor, uint64_t start, uint64_t end)
{
    finder search = {.memory = scratch};
    char *window = arena_alloc_unset(scratch, WINDOW_BYTES);
    for (uint64_t at = start, window_start = 0, window_end = 0;
         at + sizeof(watch_event) <= end && !scratch->failed;) {
        if (window_end < MIN(at + MOST_READ_BYTES, end)) {
            window_start = at;
            window_end = MIN(at + WINDOW_BYTES, end);
            if (pread(descriptor, window, window_end - at, (off_t)at) != (ssize_t)(window_end - at))
                break;
        }
        const watch_event *event = (const watch_event *)(window + (at - window_start));
        if (event->size < sizeof *event || event->size % 8 || event->size > end - at)
            break;
        if (event->kind != WATCH_UNFINISHED)
            add_event(&search, event, at);
        at += event->size;
    }
    search.found.count -= MIN(search.found.count, LAST_KEPT);
    return search.found;
}
