#include "isolate/unload.h"

#include "live/activity.h"
#include "rules/table.h"
#include "rules/unloading.h"

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

/* Compares addresses, since another thread may free the name that dladdr gives. */
static bool is_mapped(const brought_object *object)
{
    Dl_info where;
    return dladdr(object->dynamic, &where) &&
           object->start - (uintptr_t)where.dli_fbase < (uintptr_t)getpagesize();
}

static unloading_hold find_hold(self_model *self, const brought_object *brought,
                                const activity_mark *closed)
{
    const live_object *live = self_find_at(self, (uintptr_t)brought->dynamic);
    if (!live || !text_equal(live->path, brought->path))
        return (unloading_hold){0};
    if (live->from_start)
        return (unloading_hold){.cause = STAYS_FROM_START};
    const unloading_hold own = unloading_find_own_hold(&live->file.elf);
    if (own.cause == STAYS_NO_DELETE || own.cause == STAYS_UNIQUE)
        return own;
    self_read_start(self);
    self_widen(self, &(scan_filter){.everything = true});
    const ldso_space *space = self_main(self);
    if (!space)
        return (unloading_hold){0};
    const unloading_hold hold = unloading_find_hold(
        space, self_layout(self), ldso_scope_member(&space->objects, &live->file));
    if (hold.cause && hold.cause != STAYS_THREAD_DESTRUCTOR)
        return hold;
    /* The other causes are inferred from its being mapped, which another thread's load would
     * explain too. */
    if (!activity_alone_since(closed))
        return (unloading_hold){0};
    return hold.cause ? hold : (unloading_hold){.cause = STAYS_OPENED};
}

static void report_stay(const brought_object *brought, const isolate_policy *policy,
                        mcaload_log_level level, activity_mark *closed)
{
    if (level > policy->log->sink->most || !is_mapped(brought) ||
        registry_origin_of(brought->dynamic, NULL) != ORIGIN_HOST)
        return;
    closed->begun++; /* the view that follows */
    arena memory = {0};
    self_model self;
    const unloading_hold hold = self_open(&memory, registry_origin_of, NULL, &self)
                                    ? find_hold(&self, brought, closed)
                                    : (unloading_hold){0};
    const char *why = unloading_hold_text(&memory, hold);
    self_close(&self);
    if (hold.cause && !memory.failed)
        logger_line(
            policy->log, level, "%s stays mapped after dlclose: it %s%s [%s]", brought->path, why,
            hold.cause == STAYS_UNIQUE ? "; hide that, or compile with -fno-gnu-unique" : "",
            rules_for_event(EVENT_STAYS_MAPPED)->name);
    arena_free(&memory);
}

static void report_handlers(const load_entry *entry, const isolate_policy *policy)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0)
            continue;
        const uintptr_t handler = (uintptr_t)action.sa_handler;
        VEC_EACH(object, &entry->brought)
            if (handler >= object->start && handler < object->end && !is_mapped(object))
                logger_line(
                    policy->log, MCALOAD_LOG_WARNING,
                    "%s is unloaded but still handles signal %d, which would now crash the "
                    "process; link it with -z nodelete, or have it restore the handler [%s]",
                    object->path, number, rules_for_event(EVENT_DANGLING_HANDLER)->name);
    }
}

/* Returns true if something is certain to have stayed in the namespace. */
static bool close_namespace(load_entry *entry, const isolate_policy *policy)
{
    const activity_mark closed = activity_mark_now();
    dlmopen_close(&entry->space);
    VEC_EACH(object, &entry->brought) {
        if (!is_mapped(object) || registry_origin_of(object->dynamic, NULL) != ORIGIN_HOST)
            continue;
        /* Another member of the namespace may need it, or another thread may have loaded something
         * at that address. If not, the proxies are still there too, so what they point into stays
         * held. */
        if (entry->space.joined || !activity_alone_since(&closed))
            return false;
        logger_line(policy->log, MCALOAD_LOG_WARNING,
                    "%s stays mapped after dlclose, probably because it has opened itself; that "
                    "namespace is lost, and the component's next one will be kept for reuse [%s]",
                    object->path, rules_for_event(EVENT_STAYS_MAPPED)->name);
        return true;
    }
    dlmopen_release(&entry->space);
    return false;
}

static void close_locally(const load_entry *entry, const isolate_policy *policy)
{
    activity_mark closed = activity_mark_now();
    live_close(entry->handle);
    if (entry->was_loaded && policy->no_manifest)
        return;
    /* Libraries often outlive the component that brought them, and users can do little about it. */
    VEC_EACH(object, &entry->brought) {
        const bool matters =
            object == entry->brought.items && !entry->is_dependency && policy->verify != VERIFY_OFF;
        report_stay(object, policy, matters ? MCALOAD_LOG_WARNING : MCALOAD_LOG_INFO, &closed);
    }
}

void unload_entry(load_entry *entry, const isolate_policy *policy)
{
    const bool loaded = entry->handle || entry->space.root;
    if (loaded && registry_has_hooks(entry)) {
        registry_insert(entry, ENTRY_STUCK);
        return;
    }
    if (loaded)
        logger_step(policy->log, "unloading %s", entry->path);
    const bool stuck = entry->space.root && close_namespace(entry, policy);
    if (entry->handle)
        close_locally(entry, policy);
    if (loaded && policy->verify != VERIFY_OFF)
        report_handlers(entry, policy);
    if (stuck) {
        registry_insert(entry, ENTRY_STUCK);
        return;
    }
    for (size_t i = entry->needs.count; i-- > 0;)
        unload_user(entry->needs.items[i], policy);
    registry_free(entry);
}

void unload_release(load_entry *entry, const isolate_policy *policy, bool keep)
{
    activity_begin();
    if (registry_release(entry, keep))
        unload_entry(entry, policy);
    activity_end();
}

/* Returns why closing would leave something in the namespace, which would then be lost; or NULL. */
static const char *why_it_lasts(const live_view *inside)
{
    VEC_EACH(object, &inside->objects) {
        const unloading_hold hold = unloading_find_own_hold(&(*object)->file.elf);
        if (hold.cause)
            return text_format(inside->memory, "%s %s", path_name((*object)->path),
                               unloading_hold_text(inside->memory, hold));
    }
    bool opened = inside->has_unread;
    VEC_EACH(object, &inside->objects)
        opened |= !live_came_with(*object, inside->objects.items[0]);
    return opened ? "a library that it opened itself is still open" : NULL;
}

static const char *why_to_keep(arena *memory, load_entry *entry)
{
    if (registry_has_hooks(entry))
        return "it hooks the C library";
    if (!entry->space.root || entry->space.joined)
        return NULL;
    live_view inside = live_view_namespace(memory, entry->space.root);
    const char *lasts = why_it_lasts(&inside);
    live_view_close(&inside);
    return !lasts && registry_find(entry->key, ENTRY_STUCK) ? "its last one did not come back"
                                                            : lasts;
}

void unload_user(load_entry *entry, const isolate_policy *policy)
{
    arena memory = {0};
    const char *why = why_to_keep(&memory, entry);
    if (why)
        logger_line(policy->log, MCALOAD_LOG_INFO,
                    "%s stays mapped, and %s kept for its next use: %s [%s]", entry->path,
                    entry->handle ? "is" : "its namespace is", why,
                    rules_for_event(EVENT_STAYS_MAPPED)->name);
    arena_free(&memory);
    unload_release(entry, policy, why != NULL);
}
