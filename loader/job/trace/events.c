#include "job/trace/events.h"

/* An object that is loaded at this point of the recording. */
typedef struct resident {
    trace_object *object;
    trace_step *load;
} resident;

typedef struct reader {
    arena *memory;
    trace *trace;
    map residents;                 /* by the address of the link map */
    trace_step *load;              /* the latest, which further objects may join */
    VEC(trace_step *) in_progress; /* the dlopens that are not known to have returned */
    size_t lookup_count;
    const char *asked;
    bool started;
    size_t complete_steps;      /* how many steps there were when the last load was complete */
    const char *first, *second; /* the two strings of the event at hand */
} reader;

static resident *resident_at(const reader *reading, uint64_t address)
{
    return map_get(&reading->residents, &address, sizeof address);
}

static void begin_dlopen(reader *reading, trace_step *load, uint32_t depth)
{
    if (load && (load->depth = depth))
        VEC_PUSH(reading->memory, &reading->in_progress, load);
}

static void read_return(reader *reading, uint64_t depth)
{
    while (reading->in_progress.count &&
           reading->in_progress.items[reading->in_progress.count - 1]->depth > depth)
        reading->in_progress.items[--reading->in_progress.count]->returned = true;
}

static void begin_request(reader *reading, const resident *caller, const watch_request *request)
{
    reading->load =
        trace_add_step(reading->memory, reading->trace, TRACE_LOAD, caller->load->space);
    if (!reading->load)
        return;
    reading->trace->dlopen_time = request->time;
    reading->load->opener = caller->object;
    reading->load->asked = reading->first;
    begin_dlopen(reading, reading->load, request->depth);
    if (*reading->second)
        reading->load->directory = reading->second;
}

static void read_request(reader *reading, const watch_event *event)
{
    const watch_request *request = (const watch_request *)event;
    const resident *caller = resident_at(reading, event->object);
    const char *name = reading->asked = reading->first;
    if (caller && request->by_dlopen)
        begin_request(reading, caller, request);
    if (reading->load && *name != '/' && *name != '$' && strchr(name, '/'))
        reading->load->names_relative_path = true;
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
    reading->load = trace_add_step(reading->memory, reading->trace, TRACE_LOAD, open->space);
    begin_dlopen(reading, reading->load, reading->started ? open->depth : 0);
    return reading->load;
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
    if (step)
        step->extends = event->kind == WATCH_JOINED;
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
                 (trace_call){to->object, call->symbol, call->value, reading->trace->steps.count});
}

static void read_lookup(reader *reading, const watch_lookup *lookup)
{
    const resident *asker = resident_at(reading, lookup->event.object),
                   *definer = resident_at(reading, lookup->definer);
    if (!asker || (lookup->definer && !definer) || lookup->scope > WATCH_IN_NEXT ||
        !memchr(lookup->name, 0, sizeof lookup->name) ||
        reading->lookup_count++ >= TRACE_MOST_STEPS / 4)
        return;
    trace_step *step =
        trace_add_step(reading->memory, reading->trace, TRACE_LOOKUP, asker->load->space);
    if (!step)
        return;
    step->opener = asker->object;
    step->asked = lookup->name;
    step->scope = (watch_scope)lookup->scope;
    if (definer)
        VEC_PUSH(reading->memory, &step->objects, definer->object);
}

static void read_real_path(reader *reading, const watch_event *event)
{
    const resident *entry = resident_at(reading, event->object);
    if (entry && *reading->first == '/')
        entry->object->path = reading->first;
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

/* Finds the two strings that follow the first `fixed` bytes of the event, if it has them. */
static bool find_text(reader *reading, const watch_event *event, size_t fixed)
{
    if (event->size < fixed)
        return false;
    const char *start = (const char *)event + fixed, *limit = (const char *)event + event->size;
    const char *end = memchr(start, 0, (size_t)(limit - start));
    reading->first = start;
    reading->second = end ? end + 1 : NULL;
    return end && memchr(end + 1, 0, (size_t)(limit - end - 1));
}

static void read_event(reader *reading, const watch_event *event)
{
    trace *traced = reading->trace;
    const uint32_t kind = event->kind;
    if (kind == WATCH_PROGRAM && find_text(reading, event, sizeof *event)) {
        traced->start_time = event->object;
        traced->directory = reading->second;
        traced->program = trace_absolute(reading->memory, reading->second, reading->first);
    } else if (kind == WATCH_MOUNTS && find_text(reading, event, sizeof *event)) {
        traced->mounts = reading->first;
        traced->has_same_root = event->object;
    } else if (kind == WATCH_REAL_PATH && find_text(reading, event, sizeof *event))
        read_real_path(reading, event);
    else if (kind == WATCH_EXECUTED && find_text(reading, event, sizeof *event))
        traced->executed = reading->first;
    else if (kind == WATCH_SETTING && find_text(reading, event, sizeof *event))
        VEC_PUSH(reading->memory, &traced->environment, reading->first);
    else if (kind == WATCH_REQUEST && find_text(reading, event, sizeof(watch_request)))
        read_request(reading, event);
    else if (kind == WATCH_OPEN && find_text(reading, event, sizeof(watch_open)))
        read_open(reading, event);
    else if (kind == WATCH_LOADED)
        reading->complete_steps = traced->steps.count;
    else if (kind == WATCH_GLOBAL || kind == WATCH_JOINED)
        read_global(reading, event);
    else if (kind == WATCH_SLOTS)
        read_slots(reading, event);
    else if (kind == WATCH_CALL && event->size >= sizeof(watch_call))
        read_call(reading, event);
    else if (kind == WATCH_RETURN)
        read_return(reading, event->object);
    else if (kind == WATCH_LOOKUP && event->size >= sizeof(watch_lookup))
        read_lookup(reading, (const watch_lookup *)event);
    else if (kind == WATCH_CLOSE || kind == WATCH_ABANDON)
        read_close(reading, event);
}

static void read_part(reader *reading, elf_span part)
{
    for (uint64_t at = 0; part.size - at >= sizeof(watch_event) && !reading->trace->gap;) {
        const watch_event *event = (const watch_event *)(part.bytes + at);
        if (event->size < sizeof *event || event->size % 8 || event->size > part.size - at)
            return;
        at += event->size;
        read_event(reading, event);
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
