#include "job/trace/events.h"

#include "base/text.h"

#include <string.h>

/* An object that is loaded at this point of the recording. */
typedef struct resident {
    trace_object *object;
    trace_step *load;
} resident;

typedef struct reader {
    arena *memory;
    trace *trace;
    map residents;    /* by the address of the link map */
    trace_step *load; /* the latest, which further objects may join */
    const char *asked;
    bool started;
    size_t complete_steps;      /* how many steps there were when the last load was complete */
    const char *first, *second; /* the two strings of the event at hand */
} reader;

static resident *resident_at(const reader *reading, uint64_t address)
{
    return map_get(&reading->residents, &address, sizeof address);
}

static void read_program(reader *reading, const watch_event *event)
{
    (void)event;
    reading->trace->directory = reading->second;
    reading->trace->program = trace_absolute(reading->memory, reading->second, reading->first);
}

static void read_executed(reader *reading, const watch_event *event)
{
    (void)event;
    reading->trace->executed = reading->first;
}

static void read_setting(reader *reading, const watch_event *event)
{
    (void)event;
    VEC_PUSH(reading->memory, &reading->trace->environment,
             text_format(reading->memory, "%s=%s", reading->first, reading->second));
}

static void read_request(reader *reading, const watch_event *event)
{
    const resident *caller = resident_at(reading, event->object);
    reading->asked = reading->first;
    if (!caller || !((const watch_request *)event)->by_dlopen)
        return;
    reading->load =
        trace_add_step(reading->memory, reading->trace, TRACE_LOAD, caller->load->space);
    if (!reading->load)
        return;
    reading->load->opener = caller->object;
    reading->load->asked = reading->first;
    if (*reading->second)
        reading->load->directory = reading->second;
}

/* Returns the load that the object joins, or a new one: dlmopen of a path makes no request. */
static trace_step *load_for(reader *reading, const watch_open *open)
{
    const trace_step *load = reading->load;
    const bool requested = load && !load->objects.count && reading->asked &&
                           text_equal(path_name(reading->asked), path_name(reading->first));
    if (load && (requested || open->loader || !reading->started ||
                 (!load->objects.count && open->space == load->space)))
        return reading->load;
    return reading->load = trace_add_step(reading->memory, reading->trace, TRACE_LOAD, open->space);
}

static void read_open(reader *reading, const watch_event *event)
{
    const watch_open *open = (const watch_open *)event;
    const bool is_vdso = *reading->first && !strchr(reading->first, '/') && !open->size;
    if (is_vdso || open->space >= LAYOUT_MOST_SPACES || !reading->trace->program)
        return;
    trace_step *load = load_for(reading, open);
    resident *entry = load ? ARENA_NEW(reading->memory, resident) : NULL;
    trace_object *object = entry ? trace_add_object(reading->memory, reading->trace) : NULL;
    if (!object || !VEC_PUSH(reading->memory, &load->objects, object))
        return;
    const resident *loader = resident_at(reading, open->loader);
    object->name = object->path =
        *reading->first ? trace_absolute(reading->memory, reading->second, reading->first)
                        : reading->trace->program;
    object->base = open->base;
    object->identity = (trace_identity){.size = open->size, .time = open->time};
    if (open->build_id_size <= sizeof open->build_id)
        object->identity.build_id = (elf_span){open->build_id, open->build_id_size};
    object->loader = loader ? loader->object : NULL;
    object->is_loader = object->number == 1;
    reading->asked = NULL;
    load->space = open->space;
    load->deepbind |= open->deepbind != 0;
    *entry = (resident){object, load};
    map_put(reading->memory, &reading->residents, &event->object, sizeof event->object, entry);
}

static void read_global(reader *reading, const watch_event *event)
{
    const resident *head = resident_at(reading, event->object);
    trace_step *step =
        head ? trace_add_step(reading->memory, reading->trace, TRACE_GLOBAL, head->load->space)
             : NULL;
    const uint64_t *members = (const uint64_t *)(event + 1);
    reading->started = true;
    for (size_t i = 0; step && i < (event->size - sizeof *event) / sizeof *members; i++) {
        const resident *member = resident_at(reading, members[i]);
        if (member)
            VEC_PUSH(reading->memory, &step->objects, member->object);
    }
}

static void read_slots(reader *reading, const watch_event *event)
{
    const resident *entry = resident_at(reading, event->object);
    if (!entry)
        return;
    entry->object->relocated = true;
    entry->object->slots = (const watch_slot *)(event + 1);
    entry->object->slot_count = (event->size - sizeof *event) / sizeof(watch_slot);
}

static void read_call(reader *reading, const watch_event *event)
{
    const watch_call *call = (const watch_call *)event;
    const resident *from = resident_at(reading, event->object),
                   *to = resident_at(reading, call->definer);
    if (from && to)
        VEC_PUSH(reading->memory, &from->object->calls,
                 (trace_call){to->object, call->symbol, call->value});
}

static void read_close(reader *reading, const watch_event *event)
{
    const resident *entry = resident_at(reading, event->object);
    if (!entry)
        return;
    entry->load->abandoned |= event->kind == WATCH_ABANDON;
    trace_step *step = reading->trace->steps.items[reading->trace->steps.count - 1];
    if (step->kind != TRACE_CLOSE || step->space != entry->load->space)
        step = trace_add_step(reading->memory, reading->trace, TRACE_CLOSE, entry->load->space);
    if (step)
        VEC_PUSH(reading->memory, &step->objects, entry->object);
    map_put(reading->memory, &reading->residents, &event->object, sizeof event->object, NULL);
    reading->load = NULL;
}

static void read_lookup(reader *reading, const watch_event *event)
{
    (void)event;
    if (reading->load)
        reading->load->used = true;
}

static void read_loaded(reader *reading, const watch_event *event)
{
    (void)event;
    reading->complete_steps = reading->trace->steps.count;
}

static const struct event_row {
    size_t size;
    bool has_text;
    void (*read)(reader *reading, const watch_event *event);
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

static bool find_text(reader *reading, const char *start, size_t size)
{
    const char *end = memchr(start, 0, size);
    reading->first = start;
    reading->second = end ? end + 1 : NULL;
    return end && memchr(end + 1, 0, size - (size_t)(end + 1 - start));
}

static void read_part(reader *reading, elf_span part)
{
    for (uint64_t at = 0; part.size - at >= sizeof(watch_event) && !reading->trace->gap;) {
        const watch_event *event = (const watch_event *)(part.bytes + at);
        if (event->size < sizeof *event || event->size % 8 || event->size > part.size - at)
            return;
        at += event->size;
        const struct event_row *row = &rows[event->kind < COUNT_OF(rows) ? event->kind : 0];
        if (row->read && event->size >= row->size &&
            (!row->has_text ||
             find_text(reading, (const char *)event + row->size, event->size - row->size)))
            row->read(reading, event);
    }
}

/* Drops a load that the recording cuts short, since it would seem to lack libraries and symbols. */
static void drop_cut_load(reader *reading)
{
    size_t kept = reading->complete_steps;
    while (kept < reading->trace->steps.count &&
           reading->trace->steps.items[kept]->kind != TRACE_LOAD)
        kept++;
    reading->trace->steps.count = kept;
}

trace *events_trace(arena *memory, long pid, const elf_span *parts, size_t part_count,
                    watch_gap gap)
{
    reader reading = {.memory = memory, .trace = ARENA_NEW(memory, trace)};
    if (!reading.trace)
        return NULL;
    *reading.trace = (trace){.pid = pid, .directory = "", .arch = elf_arch_native()};
    for (size_t i = 0; i < part_count; i++)
        read_part(&reading, parts[i]);
    if ((reading.trace->gap = reading.trace->gap ? reading.trace->gap : gap))
        drop_cut_load(&reading);
    return reading.trace->program ? reading.trace : NULL;
}
