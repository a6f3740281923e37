#include "runtime/unload.h"

#include "check/rules.h"
#include "runtime/slots.h"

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

static const char *who_holds(arena *memory, const live_object *holder, const live_object *object)
{
    const char *name = *holder->path ? path_name(holder->path) : "the program";
    VEC_EACH(dependency, &holder->elf.dependencies)
        if (text_equal(dependency->name, object->elf.soname) ||
            text_equal(path_name(dependency->name), path_name(object->path)))
            return text_format(memory, "%s needs it", name);
    live_slot slot;
    for (size_t cursor = 0; slot_next(&holder->elf, &cursor, &slot);)
        if (elf_image_holds(&object->elf.image, slot.address))
            return text_format(memory, "%s is bound to its %s", name,
                               elf_symbol_name(&holder->elf, slot.symbol));
    return NULL;
}

/* NULL if nothing that can be seen from outside the loader explains it. */
static const char *why_it_stays(const live_view *view, const live_object *object)
{
    const char *unique = unique_symbol_of(&object->elf), *held = NULL;
    if (object->from_start)
        return "it was loaded when the process started";
    if (object->elf.no_delete)
        return "it is linked with -z nodelete";
    if (unique)
        return text_format(view->memory,
                           "it defines the unique symbol %s; hide that, or compile with "
                           "-fno-gnu-unique",
                           unique);
    /* What came with it may be there only because it is, so the others are asked first. */
    VEC_EACH(other, &view->objects)
        if (!held && !live_came_with(*other, object))
            held = who_holds(view->memory, *other, object);
    if (!held && has_thread_destructors(&object->elf))
        return "a thread_local destructor of its has probably not run yet";
    VEC_EACH(other, &view->objects)
        if (!held && *other != object && live_came_with(*other, object))
            held = who_holds(view->memory, *other, object);
    return held;
}

static void report_stay(const brought_object *brought, const load_request *request,
                        mcaload_log_level level, size_t views_before)
{
    if (level > request->log->most || !is_mapped(brought) || residents_brought(brought->dynamic))
        return;
    const bool alone = is_alone(views_before);
    arena memory = {0};
    live_view view = live_view_main(&memory);
    const live_object *object = live_at(&view, (uintptr_t)brought->dynamic);
    if (object && !text_equal(object->path, brought->path))
        object = NULL;
    const char *why = object ? why_it_stays(&view, object) : NULL;
    if (object && !why && alone)
        why = "something else has opened it with dlopen, or looked into it with dlsym";
    live_view_close(&view);
    if (why && !memory.failed)
        LOAD_LOG(request, level, "%s stays mapped after dlclose: %s [%s]", brought->path, why,
                 check_rule_name(RULE_NEVER_UNLOADS));
    arena_free(&memory);
}

static void report_handlers(const resident *record, const load_request *request)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0)
            continue;
        const uintptr_t handler = (uintptr_t)action.sa_handler;
        VEC_EACH(object, &record->brought)
            if (handler >= object->start && handler < object->end && !is_mapped(object))
                LOAD_LOG(request, MCALOAD_LOG_WARNING,
                         "%s is unloaded but still handles signal %d, which would now crash "
                         "the process; link it with -z nodelete, or have it restore the handler "
                         "[%s]",
                         object->path, number, check_rule_name(RULE_SIGNAL_HANDLER));
    }
}

/* True if something is certain to have stayed in it. */
static bool close_namespace(resident *record, const load_request *request)
{
    const size_t views = live_views_taken();
    namespace_close(&record->space);
    VEC_EACH(object, &record->brought) {
        if (!is_mapped(object) || residents_brought(object->dynamic))
            continue;
        /* Another thread may have loaded something at that address. If not, the proxies are still
         * there too, so what they point into stays held. */
        if (!is_alone(views))
            return false;
        LOAD_LOG(request, MCALOAD_LOG_WARNING,
                 "%s stays mapped after dlclose, probably because it has opened itself; that "
                 "namespace is lost, and the component's next one will be kept for reuse [%s]",
                 object->path, check_rule_name(RULE_NEVER_UNLOADS));
        return true;
    }
    namespace_let_go(&record->space);
    return false;
}

static void close_locally(const resident *record, const load_request *request)
{
    const size_t views = live_views_taken();
    live_close(record->handle);
    /* Libraries often outlive the component that brought them, and users can do little about it. */
    VEC_EACH(object, &record->brought) {
        const bool matters = object == record->brought.items && request->verify != VERIFY_OFF;
        report_stay(object, request, matters ? MCALOAD_LOG_WARNING : MCALOAD_LOG_INFO, views);
    }
}

static void close_record(resident *record, const load_request *request)
{
    const bool loaded = record->handle || record->space.root;
    if (loaded)
        LOAD_LOG(request, MCALOAD_LOG_INFO, "unloading %s", record->path);
    const bool stuck = record->space.root && close_namespace(record, request);
    if (record->handle)
        close_locally(record, request);
    if (loaded && request->verify != VERIFY_OFF)
        report_handlers(record, request);
    if (stuck)
        resident_mark_stuck(record);
    else
        resident_free(record);
}

void unload_record(resident *record, const load_request *request)
{
    unloads_under_way++;
    close_record(record, request);
    unloads_under_way--;
}

static const char *why_to_keep(arena *memory, const resident *record)
{
    if (!record->space.root)
        return NULL;
    live_view inside = live_view_namespace(memory, record->space.root);
    const char *lasts = namespace_lasts(&inside);
    live_view_close(&inside);
    return !lasts && resident_was_stuck(record->key) ? "its last one did not come back" : lasts;
}

void unload_user(resident *record, const load_request *request)
{
    arena memory = {0};
    const char *why = why_to_keep(&memory, record);
    if (why)
        LOAD_LOG(request, MCALOAD_LOG_INFO,
                 "%s stays mapped, and its namespace is kept for its next use: %s [%s]",
                 record->path, why, check_rule_name(RULE_NEVER_UNLOADS));
    arena_free(&memory);
    unloads_under_way++;
    if (resident_release(record, why != NULL))
        close_record(record, request);
    unloads_under_way--;
}
