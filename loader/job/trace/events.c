#include "job/trace/events.h"

#include "base/text.h"

#include <string.h>

/* An object that is loaded at this point of the record. */
typedef struct resident {
    trace_object *object;
    trace_step *load;
} resident;

typedef struct reader {
    arena *memory;
    trace *seen;
    map residents;    /* by the address of the link map */
    trace_step *load; /* the latest, which further objects may join */
    const char *asked;
    bool started;
    size_t whole_steps;         /* how many there were when the last load had all its objects */
    const char *first, *second; /* the text of the event at hand */
} reader;

static resident *resident_at(const reader *walk, uint64_t address)
{
    return map_get(&walk->residents, &address, sizeof address);
}

static void read_program(reader *walk, const watch_event *event)
{
    (void)event;
    walk->seen->directory = walk->second;
    walk->seen->program = trace_absolute(walk->memory, walk->second, walk->first);
}

static void read_executed(reader *walk, const watch_event *event)
{
    (void)event;
    walk->seen->executed = walk->first;
}

static void read_setting(reader *walk, const watch_event *event)
{
    (void)event;
    VEC_PUSH(walk->memory, &walk->seen->environment,
             text_format(walk->memory, "%s=%s", walk->first, walk->second));
}

static void read_request(reader *walk, const watch_event *event)
{
    const resident *asker = resident_at(walk, event->object);
    walk->asked = walk->first;
    if (!asker || !((const watch_request *)event)->by_dlopen)
        return;
    walk->load = trace_add_step(walk->memory, walk->seen, TRACE_LOAD, asker->load->space);
    if (!walk->load)
        return;
    walk->load->opener = asker->object;
    walk->load->asked = walk->first;
    if (*walk->second)
        walk->load->directory = walk->second;
}

/* A dlmopen of a path makes no request. */
static trace_step *load_for(reader *walk, const watch_open *open)
{
    const trace_step *load = walk->load;
    const bool requested = load && !load->objects.count && walk->asked &&
                           text_equal(path_name(walk->asked), path_name(walk->first));
    if (load && (requested || open->loader || !walk->started ||
                 (!load->objects.count && open->space == load->space)))
        return walk->load;
    return walk->load = trace_add_step(walk->memory, walk->seen, TRACE_LOAD, open->space);
}

static void read_open(reader *walk, const watch_event *event)
{
    const watch_open *open = (const watch_open *)event;
    const bool is_vdso = *walk->first && !strchr(walk->first, '/') && !open->size;
    if (is_vdso || open->space >= LAYOUT_MOST_SPACES || !walk->seen->program)
        return;
    trace_step *load = load_for(walk, open);
    resident *entry = load ? ARENA_NEW(walk->memory, resident) : NULL;
    trace_object *object = entry ? trace_add_object(walk->memory, walk->seen) : NULL;
    if (!object || !VEC_PUSH(walk->memory, &load->objects, object))
        return;
    const resident *loader = resident_at(walk, open->loader);
    object->name = object->path = *walk->first
                                      ? trace_absolute(walk->memory, walk->second, walk->first)
                                      : walk->seen->program;
    object->base = open->base;
    object->identity = (trace_identity){.size = open->size, .time = open->time};
    if (open->build_id_size <= sizeof open->build_id)
        object->identity.build_id = (elf_span){open->build_id, open->build_id_size};
    object->loader = loader ? loader->object : NULL;
    object->is_loader = object->number == 1;
    object->asked = walk->asked;
    object->step = open->step;
    walk->asked = NULL;
    load->space = open->space;
    load->deepbind |= open->deepbind != 0;
    *entry = (resident){object, load};
    map_put(walk->memory, &walk->residents, &event->object, sizeof event->object, entry);
}

static void read_global(reader *walk, const watch_event *event)
{
    const resident *head = resident_at(walk, event->object);
    trace_step *step =
        head ? trace_add_step(walk->memory, walk->seen, TRACE_GLOBAL, head->load->space) : NULL;
    const uint64_t *members = (const uint64_t *)(event + 1);
    walk->started = true;
    for (size_t i = 0; step && i < (event->size - sizeof *event) / sizeof *members; i++) {
        const resident *member = resident_at(walk, members[i]);
        if (member)
            VEC_PUSH(walk->memory, &step->objects, member->object);
    }
}

static void read_slots(reader *walk, const watch_event *event)
{
    const resident *entry = resident_at(walk, event->object);
    if (!entry)
        return;
    entry->object->relocated = true;
    entry->object->slots = (const watch_slot *)(event + 1);
    entry->object->slot_count = (event->size - sizeof *event) / sizeof(watch_slot);
}

static void read_call(reader *walk, const watch_event *event)
{
    const watch_call *call = (const watch_call *)event;
    const resident *from = resident_at(walk, event->object), *to = resident_at(walk, call->definer);
    if (from && to)
        VEC_PUSH(walk->memory, &from->object->calls,
                 (trace_call){to->object, call->symbol, call->value});
}

static void read_close(reader *walk, const watch_event *event)
{
    const resident *entry = resident_at(walk, event->object);
    if (!entry)
        return;
    entry->load->abandoned |= event->kind == WATCH_ABANDON;
    trace_step *step = walk->seen->steps.items[walk->seen->steps.count - 1];
    if (step->kind != TRACE_CLOSE || step->space != entry->load->space)
        step = trace_add_step(walk->memory, walk->seen, TRACE_CLOSE, entry->load->space);
    if (step)
        VEC_PUSH(walk->memory, &step->objects, entry->object);
    map_put(walk->memory, &walk->residents, &event->object, sizeof event->object, NULL);
    walk->load = NULL;
}

static void read_lookup(reader *walk, const watch_event *event)
{
    (void)event;
    if (walk->load)
        walk->load->used = true;
}

static void read_loaded(reader *walk, const watch_event *event)
{
    (void)event;
    walk->whole_steps = walk->seen->steps.count;
}

static const struct event_row {
    size_t size;
    bool has_text;
    void (*read)(reader *walk, const watch_event *event);
} rows[] = {
    [WATCH_PROGRAM] = {sizeof(watch_event), true, read_program},
    [WATCH_SETTING] = {sizeof(watch_event), true, read_setting},
    [WATCH_REQUEST] = {sizeof(watch_request), true, read_request},
    [WATCH_OPEN] = {sizeof(watch_open), true, read_open},
    [WATCH_LOADED] = {sizeof(watch_event), false, read_loaded},
    [WATCH_GLOBAL] = {sizeof(watch_event), false, read_global},
    [WATCH_SLOTS] = {sizeof(watch_event), false, read_slots},
    [WATCH_CALL] = {sizeof(watch_call), false, read_call},
    [WATCH_LOOKUP] = {sizeof(watch_event), false, read_lookup},
    [WATCH_CLOSE] = {sizeof(watch_event), false, read_close},
    [WATCH_ABANDON] = {sizeof(watch_event), false, read_close},
    [WATCH_EXECUTED] = {sizeof(watch_event), true, read_executed},
};

static bool find_text(reader *walk, const char *start, size_t size)
{
    const char *end = memchr(start, 0, size);
    walk->first = start;
    walk->second = end ? end + 1 : NULL;
    return end && memchr(end + 1, 0, size - (size_t)(end + 1 - start));
}

static void read_part(reader *walk, elf_span part)
{
    for (uint64_t at = 0; part.size - at >= sizeof(watch_event) && !walk->seen->gap;) {
        const watch_event *event = (const watch_event *)(part.bytes + at);
        if (event->size < sizeof *event || event->size % 8 || event->size > part.size - at)
            return;
        at += event->size;
        const struct event_row *row = &rows[event->kind < COUNT_OF(rows) ? event->kind : 0];
        if (row->read && event->size >= row->size &&
            (!row->has_text ||
             find_text(walk, (const char *)event + row->size, event->size - row->size)))
            row->read(walk, event);
    }
}

/* Half a load would seem to lack libraries and symbols. */
static void drop_cut_load(reader *walk)
{
    size_t kept = walk->whole_steps;
    while (kept < walk->seen->steps.count && walk->seen->steps.items[kept]->kind != TRACE_LOAD)
        kept++;
    walk->seen->steps.count = kept;
}

trace *events_trace(arena *memory, long pid, const elf_span *parts, size_t part_count,
                    watch_gap gap)
{
    reader walk = {.memory = memory, .seen = ARENA_NEW(memory, trace)};
    if (!walk.seen)
        return NULL;
    *walk.seen = (trace){.pid = pid, .directory = "", .arch = elf_arch_native()};
    for (size_t i = 0; i < part_count; i++)
        read_part(&walk, parts[i]);
    if ((walk.seen->gap = walk.seen->gap ? walk.seen->gap : gap))
        drop_cut_load(&walk);
    return walk.seen->program ? walk.seen : NULL;
}
