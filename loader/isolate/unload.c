#include "isolate/unload.h"

#include "process/self.h"
#include "rules/constructors.h"
#include "rules/unloading.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_size_t unloads_under_way;

/* Whether no other load or unload can be what holds an object. A check holds every object for a
 * moment, and a record that is on its way out still has its handle. */
static bool is_alone(size_t views_before)
{
    return unloads_under_way == 1 && live_views_are_quiet(views_before);
}

/* By address, since another thread may free the name that dladdr gives. */
static bool is_mapped(const brought_object *object)
{
    Dl_info where;
    return dladdr(object->dynamic, &where) &&
           object->start - (uintptr_t)where.dli_fbase < (uintptr_t)getpagesize();
}

/* `alone` says that no other load or unload can be the cause. */
static unloading_hold find_hold(self_model *self, const brought_object *brought, bool alone)
{
    census_wish wish = {0};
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
    self_widen(self, &(census_wish){.everything = true});
    const link_space *space = self_main(self);
    if (!space)
        return (unloading_hold){0};
    const unloading_hold hold = unloading_find_hold(
        space, self_layout(self), link_scope_member(&space->objects, &live->file));
    return hold.cause || !alone ? hold : (unloading_hold){.cause = STAYS_OPENED};
}

static void report_stay(const brought_object *brought, const isolate_policy *policy,
                        mcaload_log_level level, size_t views_before)
{
    if (level > policy->log->sink->most || !is_mapped(brought) ||
        records_brought(brought->dynamic, NULL))
        return;
    const bool alone = is_alone(views_before);
    arena memory = {0};
    self_model self;
    const unloading_hold hold = self_open(&memory, records_brought, NULL, &self)
                                    ? find_hold(&self, brought, alone)
                                    : (unloading_hold){0};
    const char *why = unloading_tell_hold(&memory, hold);
    self_close(&self);
    if (hold.cause && !memory.failed)
        journal_say(
            policy->log, level, "%s stays mapped after dlclose: it %s%s [%s]", brought->path, why,
            hold.cause == STAYS_UNIQUE ? "; hide that, or compile with -fno-gnu-unique" : "",
            rule_never_unloads.name);
    arena_free(&memory);
}

static void report_handlers(const load_record *record, const isolate_policy *policy)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0)
            continue;
        const uintptr_t handler = (uintptr_t)action.sa_handler;
        VEC_EACH(object, &record->brought)
            if (handler >= object->start && handler < object->end && !is_mapped(object))
                journal_say(
                    policy->log, MCALOAD_LOG_WARNING,
                    "%s is unloaded but still handles signal %d, which would now crash the "
                    "process; link it with -z nodelete, or have it restore the handler [%s]",
                    object->path, number, rule_signal_handler.name);
    }
}

/* True if something is certain to have stayed in it. */
static bool close_namespace(load_record *record, const isolate_policy *policy)
{
    const size_t views = live_views_taken();
    namespace_close(&record->space);
    VEC_EACH(object, &record->brought) {
        if (!is_mapped(object) || records_brought(object->dynamic, NULL))
            continue;
        /* Another member of the namespace may need it, or another thread may have loaded something
         * at that address. If not, the proxies are still there too, so what they point into stays
         * held. */
        if (record->space.joined || !is_alone(views))
            return false;
        journal_say(policy->log, MCALOAD_LOG_WARNING,
                    "%s stays mapped after dlclose, probably because it has opened itself; that "
                    "namespace is lost, and the component's next one will be kept for reuse [%s]",
                    object->path, rule_never_unloads.name);
        return true;
    }
    namespace_let_go(&record->space);
    return false;
}

static void close_locally(const load_record *record, const isolate_policy *policy)
{
    const size_t views = live_views_taken();
    live_close(record->handle);
    if (record->was_loaded && policy->may_be_loaded)
        return;
    /* Libraries often outlive the component that brought them, and users can do little about it. */
    VEC_EACH(object, &record->brought) {
        const bool matters = object == record->brought.items && policy->verify != VERIFY_OFF;
        report_stay(object, policy, matters ? MCALOAD_LOG_WARNING : MCALOAD_LOG_INFO, views);
    }
}

static void close_record(load_record *record, const isolate_policy *policy)
{
    const bool loaded = record->handle || record->space.root;
    if (loaded && record_has_hooks(record)) {
        record_mark_stuck(record);
        return;
    }
    if (loaded)
        journal_announce(policy->log, "unloading %s", record->path);
    const bool stuck = record->space.root && close_namespace(record, policy);
    if (record->handle)
        close_locally(record, policy);
    if (loaded && policy->verify != VERIFY_OFF)
        report_handlers(record, policy);
    if (stuck)
        record_mark_stuck(record);
    else
        record_free(record);
}

void unload_record(load_record *record, const isolate_policy *policy)
{
    unloads_under_way++;
    close_record(record, policy);
    unloads_under_way--;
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

static const char *why_to_keep(arena *memory, load_record *record)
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

void unload_user(load_record *record, const isolate_policy *policy)
{
    arena memory = {0};
    const char *why = why_to_keep(&memory, record);
    if (why)
        journal_say(policy->log, MCALOAD_LOG_INFO,
                    "%s stays mapped, and %s kept for its next use: %s [%s]", record->path,
                    record->handle ? "is" : "its namespace is", why, rule_never_unloads.name);
    arena_free(&memory);
    unloads_under_way++;
    if (record_release(record, why != NULL))
        close_record(record, policy);
    unloads_under_way--;
}
