#include "isolate/unload.h"

#include "live/activity.h"
#include "live/self.h"
#include "rules/table.h"
#include "rules/unloading.h"

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

/* By address, since another thread may free the name that dladdr gives. */
static bool is_mapped(const brought_object *object)
{
    Dl_info where;
    return dladdr(object->dynamic, &where) &&
           object->start - (uintptr_t)where.dli_fbase < (uintptr_t)getpagesize();
}

static unloading_hold find_hold(self_model *self, const brought_object *brought,
                                const activity_mark *closed)
{
    scan_filter wish = {0};
    VEC_PUSH(self->world.memory, &wish.addresses, (uintptr_t)brought->dynamic);
    self_widen(self, &wish);
    const live_object *live = live_at(&self->view, (uintptr_t)brought->dynamic);
    if (!live || !text_equal(live->path, brought->path))
        return (unloading_hold){0};
    if (live->from_start)
        return (unloading_hold){.cause = STAYS_FROM_START};
    const unloading_hold own = unloading_find_own_hold(&live->file.elf);
    if (own.cause == STAYS_NO_DELETE || own.cause == STAYS_UNIQUE)
        return own;
    self_widen(self, &(scan_filter){.everything = true});
    const ldso_space *space = self_main(self);
    if (!space)
        return (unloading_hold){0};
    const unloading_hold hold = unloading_find_hold(
        space, self_layout(self), ldso_scope_member(&space->objects, &live->file));
    if (hold.cause && hold.cause != STAYS_THREAD_DESTRUCTOR)
        return hold;
    /* The rest is inferred from its being there, which another thread's load would explain too. */
    if (!activity_alone_since(closed))
        return (unloading_hold){0};
    return hold.cause ? hold : (unloading_hold){.cause = STAYS_OPENED};
}

static void report_stay(const brought_object *brought, const isolate_policy *policy,
                        mcaload_log_level level, activity_mark *closed)
{
    if (level > policy->log->sink->most || !is_mapped(brought) || records_brought(brought->dynamic))
        return;
    closed->begun++; /* the view that follows */
    arena memory = {0};
    self_model self;
    const unloading_hold hold = self_open(&memory, records_find_origin, NULL, &self)
                                    ? find_hold(&self, brought, closed)
                                    : (unloading_hold){0};
    const char *why = unloading_tell_hold(&memory, hold);
    self_close(&self);
    if (hold.cause && !memory.failed)
        logger_line(
            policy->log, level, "%s stays mapped after dlclose: it %s%s [%s]", brought->path, why,
            hold.cause == STAYS_UNIQUE ? "; hide that, or compile with -fno-gnu-unique" : "",
            rules_for_event(EVENT_STAYS_MAPPED)->name);
    arena_free(&memory);
}

static void report_handlers(const load_entry *record, const isolate_policy *policy)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0)
            continue;
        const uintptr_t handler = (uintptr_t)action.sa_handler;
        VEC_EACH(object, &record->brought)
            if (handler >= object->start && handler < object->end && !is_mapped(object))
                logger_line(
                    policy->log, MCALOAD_LOG_WARNING,
                    "%s is unloaded but still handles signal %d, which would now crash the "
                    "process; link it with -z nodelete, or have it restore the handler [%s]",
                    object->path, number, rules_for_event(EVENT_DANGLING_HANDLER)->name);
    }
}

/* True if something is certain to have stayed in it. */
static bool close_namespace(load_entry *record, const isolate_policy *policy)
{
    const activity_mark closed = activity_mark_now();
    namespace_close(&record->space);
    VEC_EACH(object, &record->brought) {
        if (!is_mapped(object) || records_brought(object->dynamic))
            continue;
        /* Another member of the namespace may need it, or another thread may have loaded something
         * at that address. If not, the proxies are still there too, so what they point into stays
         * held. */
        if (record->space.joined || !activity_alone_since(&closed))
            return false;
        logger_line(policy->log, MCALOAD_LOG_WARNING,
                    "%s stays mapped after dlclose, probably because it has opened itself; that "
                    "namespace is lost, and the component's next one will be kept for reuse [%s]",
                    object->path, rules_for_event(EVENT_STAYS_MAPPED)->name);
        return true;
    }
    namespace_let_go(&record->space);
    return false;
}

static void close_locally(const load_entry *record, const isolate_policy *policy)
{
    activity_mark closed = activity_mark_now();
    live_close(record->handle);
    if (record->was_loaded && policy->foreign)
        return;
    /* Libraries often outlive the component that brought them, and users can do little about it. */
    VEC_EACH(object, &record->brought) {
        const bool matters = object == record->brought.items && !record->is_dependency &&
                             policy->verify != VERIFY_OFF;
        report_stay(object, policy, matters ? MCALOAD_LOG_WARNING : MCALOAD_LOG_INFO, &closed);
    }
}

void unload_record(load_entry *record, const isolate_policy *policy)
{
    const bool loaded = record->handle || record->space.root;
    if (loaded && record_has_hooks(record)) {
        record_mark_stuck(record);
        return;
    }
    if (loaded)
        logger_step(policy->log, "unloading %s", record->path);
    const bool stuck = record->space.root && close_namespace(record, policy);
    if (record->handle)
        close_locally(record, policy);
    if (loaded && policy->verify != VERIFY_OFF)
        report_handlers(record, policy);
    if (stuck) {
        record_mark_stuck(record);
        return;
    }
    for (size_t i = record->needs.count; i-- > 0;)
        unload_user(record->needs.items[i], policy);
    record_free(record);
}

void unload_release(load_entry *record, const isolate_policy *policy, bool keep)
{
    activity_begin();
    if (record_release(record, keep))
        unload_record(record, policy);
    activity_end();
}

/* Why closing would leave something in it, so that it could never be used again; or NULL. */
static const char *why_it_lasts(const live_view *inside)
{
    VEC_EACH(object, &inside->objects) {
        const unloading_hold hold = unloading_find_own_hold(&(*object)->file.elf);
        if (hold.cause)
            return text_format(inside->memory, "%s %s", path_name((*object)->path),
                               unloading_tell_hold(inside->memory, hold));
    }
    bool opened = inside->unlisted;
    VEC_EACH(object, &inside->objects)
        opened |= !live_came_with(*object, inside->objects.items[0]);
    return opened ? "a library that it opened itself is still open" : NULL;
}

static const char *why_to_keep(arena *memory, load_entry *record)
{
    if (record_has_hooks(record))
        return "it hooks the C library";
    if (!record->space.root || record->space.joined)
        return NULL;
    live_view inside = live_view_namespace(memory, record->space.root);
    const char *lasts = why_it_lasts(&inside);
    live_view_close(&inside);
    return !lasts && record_was_stuck(record->key) ? "its last one did not come back" : lasts;
}

void unload_user(load_entry *record, const isolate_policy *policy)
{
    arena memory = {0};
    const char *why = why_to_keep(&memory, record);
    if (why)
        logger_line(policy->log, MCALOAD_LOG_INFO,
                    "%s stays mapped, and %s kept for its next use: %s [%s]", record->path,
                    record->handle ? "is" : "its namespace is", why,
                    rules_for_event(EVENT_STAYS_MAPPED)->name);
    arena_free(&memory);
    unload_release(record, policy, why != NULL);
}
