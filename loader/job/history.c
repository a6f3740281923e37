#include "job/history.h"

#include "model/known.h"
#include "model/runtime.h"

enum {
    FEW_CALLS = 8, /* to other libraries than the C library, which a crash handler calls */
    LOWEST_MAPPING = 1 << 16 /* a jump below this is through a null pointer */
};

/* Whether the load shows that the process went on with its work. libc opens files for a crash
 * handler's backtrace, and to translate a message. */
static bool is_progress(const replay_load *load)
{
    return !load->failed && !(load->opener && runtime_is_libc(&load->opener->identity.file->elf)) &&
           !known_lists(KNOWN_REPORTER, path_name(load->load->root->path));
}

static void add_objects(process_history *history, const replay *replayed, size_t *places)
{
    VEC_EACH(slot, &replayed->loads) {
        const replay_load *load = *slot;
        history->last_load = is_progress(load) ? load->at : history->last_load;
        for (size_t i = 0; !load->failed && i < load->added.count; i++) {
            const replay_object *entry = load->added.items[i];
            if (VEC_PUSH(replayed->world->memory, &history->objects,
                         (history_object){.object = entry->object,
                                          .load = load->load,
                                          .is_opened =
                                              !load->is_start && entry->object == load->load->root,
                                          .opener = load->opener ? load->opener->object : NULL,
                                          .asked = load->step->asked,
                                          .loaded_at = load->at}))
                places[entry->traced->number] = history->objects.count;
        }
    }
}

/* `places` gives each traced object's place in the history, from 1. */
static history_object *item_of(const process_history *history, const size_t *places,
                               const trace_object *object)
{
    return places[object->number] ? &history->objects.items[places[object->number] - 1] : NULL;
}

static void add_step(process_history *history, const replay *replayed, const size_t *places,
                     size_t at)
{
    const trace_step *step = replayed->trace->steps.items[at - 1];
    history_object *item = NULL;
    for (size_t i = 0; step->kind != TRACE_LOAD && i < step->objects.count; i++) {
        if (!(item = item_of(history, places, step->objects.items[i])))
            continue;
        item->was_global |= step->kind == TRACE_GLOBAL;
        if (step->kind == TRACE_CLOSE) {
            item->closed_at = at;
            item->closed_with = replayed->objects[step->objects.items[0]->number].object;
            item->closed_with = item->closed_with ? item->closed_with : item->object;
        }
    }
    const history_object *asker =
        step->kind == TRACE_LOOKUP ? item_of(history, places, step->opener) : NULL;
    if (asker && (item || !step->objects.count))
        VEC_PUSH(replayed->world->memory, &history->lookups,
                 (history_lookup){step->asked, step->scope, asker, item, at});
}

static size_t find_last_work(const replay *replayed)
{
    const trace *traced = replayed->trace;
    size_t *calls = ARENA_ARRAY(replayed->world->memory, size_t, traced->steps.count + 1);
    if (!calls)
        return 0;
    VEC_EACH(object, &traced->objects)
        VEC_EACH(call, &(*object)->calls)
            if (call->after <= traced->steps.count &&
                !runtime_is_c(&replayed->objects[call->definer->number].identity.file->elf))
                calls[call->after]++;
    size_t at = traced->steps.count;
    for (size_t later = calls[at]; at && later <= FEW_CALLS; later += calls[at])
        at--;
    return at;
}

static bool awaits_constructors(const replay_load *load)
{
    VEC_EACH(entry, &load->added)
        if ((*entry)->traced->awaits_constructors)
            return true;
    return false;
}

/* Returns the dlopen that the process was in, or NULL. A recording shows which had not returned. Of
 * a process that was read, it is the last that has constructors left to run, or else the last. */
static const replay_load *find_open_call(const replay *replayed)
{
    const trace *traced = replayed->trace;
    const replay_load *last = NULL;
    for (size_t i = replayed->loads.count; i-- > 1;) {
        const replay_load *load = replayed->loads.items[i];
        if (traced->remote ? awaits_constructors(load)
                           : !load->step->returned && load->step->depth == traced->lock_depth)
            return load;
        last = last || !traced->remote ? last : load;
    }
    return last;
}

/* Constructors run in the order of relocation, and ld.so marks an object just before its turn. */
static const ldso_object *find_running(const replay_load *load)
{
    const ldso_object *running = NULL;
    VEC_EACH(object, &load->constructor_order)
        VEC_EACH(entry, &load->added)
            if ((*entry)->object == *object && !(*entry)->traced->awaits_constructors)
                running = *object;
    return running;
}

static history_stall find_stall(const process_history *history, const replay *replayed,
                                const size_t *places)
{
    const trace *traced = replayed->trace;
    history_stall stall = {.milliseconds = traced->stalled_ms};
    const replay_load *load =
        traced->lock_depth ? find_open_call(replayed) : replayed->loads.items[0];
    VEC_EACH(object, &traced->objects) {
        const history_object *item =
            traced->lock_depth && (*object)->is_closing ? item_of(history, places, *object) : NULL;
        if (item && !item->closed_at &&
            (!load || item->load == load->load || (traced->remote && !awaits_constructors(load))))
            stall = (history_stall){STALL_DLCLOSE, item->object, NULL, NULL, traced->stalled_ms};
    }
    if (stall.kind)
        return stall;
    if (!load) {
        /* A dlopen that is stuck before it has mapped anything is no load of the replay. */
        VEC_EACH(step, &traced->steps)
            if ((*step)->kind == TRACE_LOAD && (*step)->asked && !(*step)->returned &&
                !(*step)->objects.count)
                stall = (history_stall){STALL_DLOPEN, history->objects.items->object,
                                        (*step)->asked, NULL, traced->stalled_ms};
        return stall;
    }
    stall.root = load->load->root ? load->load->root : history->objects.items->object;
    stall.asked = load->step->asked;
    stall.running = find_running(load);
    stall.kind = !load->is_start                    ? STALL_DLOPEN
                 : stall.running && !traced->exited ? STALL_START
                                                    : STALL_NONE;
    return stall;
}

static bool died_where_nothing_is(const replay *replayed)
{
    const trace *traced = replayed->trace;
    char byte;
    return traced->remote && traced->instruction >= LOWEST_MAPPING &&
           !landing_map_find(&replayed->layout, traced->instruction) &&
           !remote_mapping_at(traced->remote, traced->instruction) &&
           !remote_read(traced->remote, traced->instruction, &byte, 1);
}

void history_complete(process_history *history, const replay *replayed)
{
    const trace *traced = replayed->trace;
    size_t *places = ARENA_ARRAY(replayed->world->memory, size_t, traced->objects.count);
    if (!places)
        return;
    history->environment = &traced->environment;
    add_objects(history, replayed, places);
    if (history->crashed || history->cut_short)
        history->last_work = find_last_work(replayed);
    for (size_t at = 1; at <= traced->steps.count; at++)
        add_step(history, replayed, places, at);
    if (history->crashed && died_where_nothing_is(replayed))
        history->unmapped_at = traced->instruction;
    if (traced->activity && history->objects.count && !history->crashed)
        history->stall = find_stall(history, replayed, places);
}
