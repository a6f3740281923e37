#include "isolate/isolate.h"

#include "base/fork_gate.h"
#include "isolate/group.h"
#include "isolate/plan.h"
#include "isolate/unload.h"
#include "isolate/verify.h"
#include "live/activity.h"
#include "rules/tls.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_left_to_loader(const load_finding *one)
{
    return one->weight == WEIGHT_ERROR && one->rule->loading.loader_decides;
}

static isolate_result accept_plan(attempt *load)
{
    const load_plan *plan = &load->plan;
    const verify_policy policy = load->policy->verify;
    VEC_EACH(one, &plan->found)
        if (one->weight == WEIGHT_FATAL ||
            (one->weight == WEIGHT_ERROR && policy == VERIFY_REFUSE && !is_left_to_loader(one)))
            return attempt_give_up(load, ISOLATE_REFUSED, plan->refusal);
    VEC_EACH(one, &plan->found) {
        if (one->weight == WEIGHT_NOTE)
            logger_line(load->policy->log, MCALOAD_LOG_INFO, "%s",
                        load_finding_text(load->memory, one));
        else if (policy != VERIFY_OFF && !is_left_to_loader(one))
            attempt_add_warning(load, "", one);
    }
    return attempt_go_on(load);
}

/* Gives NULL, or why it failed. */
static const char *open_locally(const attempt *load)
{
    const string_vec *first = &load->plan.first;
    void **handles = ARENA_ARRAY(load->memory, void *, first->count);
    size_t opened = 0;
    if (!handles)
        return "";
    for (; opened < first->count; opened++) {
        logger_step(load->policy->log, "opening %s by itself", first->items[opened]);
        if (!(handles[opened] = gated_dlopen(first->items[opened], RTLD_NOW | RTLD_LOCAL)))
            break;
    }
    if (opened == first->count) {
        logger_step(load->policy->log, "loading %s with RTLD_LOCAL", load->path);
        load->record->handle =
            gated_dlopen(load->path, (load->plan.lazy ? RTLD_LAZY : RTLD_NOW) | RTLD_LOCAL);
    }
    const char *failure = load->record->handle ? NULL : live_error(load->memory);
    while (opened)
        live_close(handles[--opened]);
    return failure;
}

static const char *open_in_namespace(const attempt *load)
{
    const isolate_policy *policy = load->policy;
    const logger *log = policy->log;
    VEC_EACH(library, &load->plan.shares)
        logger_line(log, MCALOAD_LOG_DEBUG, "sharing %s", library->path);
    logger_step(log, "loading %s in a namespace: %s", load->path, load->plan.reason);
    namespace_order order = {load->path, &load->plan.shares, NULL};
    const char *failure;
    if (load->plan.home)
        order.home = load->plan.home->space.root;
    else if (policy->group &&
             !(order.home = group_found(&load->self.view, policy->group, &failure)))
        return failure;
    return namespace_open(&load->record->memory, &load->self.view, order, &load->record->space);
}

static isolate_result acquire_record(attempt request, load_entry **record);

/* Each library that a namespace is to share is a load of its own, on behalf of the file. */
static isolate_result open_shared_libraries(attempt *load)
{
    load_entry *record = load->record;
    isolate_policy policy = *load->policy;
    policy.isolation = WISH_LOCAL;
    policy.foreign = true;
    policy.group = NULL;
    policy.owner = record;
    const attempt request = {.policy = &policy, .is_dependency = true, .error = load->error};
    VEC_EACH(path, &load->plan.first) {
        if (!VEC_PUSH(&record->memory, &record->needs, NULL))
            return attempt_go_on(load);
        attempt library = request;
        library.path = *path;
        const isolate_result result =
            acquire_record(library, &record->needs.items[record->needs.count - 1]);
        record->needs.count -= result != ISOLATE_OPENED;
        if (result != ISOLATE_OPENED)
            return result;
    }
    self_widen(&load->self, &(scan_filter){.libraries = load->plan.first});
    return attempt_go_on(load);
}

static const char *open_as_planned(attempt *load)
{
    load->record->isolation = load->plan.isolation;
    load->record->was_loaded = load->plan.is_loaded;
    load->record->powers = load->plan.powers;
    monitor_begin(&load->watch, load->record, load->policy);
    return load->plan.isolation == MCALOAD_ISOLATION_NAMESPACE ? open_in_namespace(load)
                                                               : open_locally(load);
}

/* The loader's own words for these two send people the wrong way. They are translated, so the
 * number of namespaces in use is taken as a sign too. */
static const char *explain(const attempt *load, const char *failure)
{
    text holders = {.memory = load->memory};
    const size_t held = groups_list(&holders, records_in_namespaces(&holders));
    if (load->plan.isolation == MCALOAD_ISOLATION_NAMESPACE &&
        (held >= NAMESPACE_COUNT || strstr(failure, "no more namespaces")))
        return text_format(
            load->memory,
            "it needs a namespace (%s), but all %d of glibc's namespaces are in "
            "use; release or exclude a component that has one. mcaload holds %zu: %s",
            load->plan.reason, NAMESPACE_COUNT, held, text_string(&holders));
    if (strstr(failure, "static TLS"))
        return tls_tell_failure(load->memory, failure);
    return load->plan.refusal ? load->plan.refusal : failure;
}

static isolate_result prepare_namespace(attempt *load, load_entry **twin)
{
    load_entry *record = load->record;
    VEC_EACH(file, &load->plan.sole)
        VEC_PUSH(&record->memory, &record->sole, *file);
    if (attempt_is_out_of_memory(load) || (*twin = record_find_or_claim(record)))
        return *twin ? ISOLATE_OPENED : attempt_go_on(load);
    if ((load->is_outdated = record_has_rival(record)))
        return attempt_give_up(
            load, ISOLATE_NOT_NOW,
            "it needs libraries that are in the namespaces of different components, and a second "
            "copy would have none of their state; put those components in one isolation group");
    return load->plan.first.count ? open_shared_libraries(load) : ISOLATE_OPENED;
}

/* Sets `twin` instead of loading, if another thread has just loaded the same. */
static isolate_result check_and_open(attempt *load, load_entry **twin)
{
    load->plan = plan_choose(&load->self, load->record, load->policy);
    const elf_defect *trouble = load->self.world.trouble;
    if (trouble || attempt_is_out_of_memory(load))
        return attempt_give_up(load, ISOLATE_NOT_NOW,
                               trouble ? text_format(load->memory,
                                                     "%s or a library that it needs %s; %s",
                                                     load->path, trouble->cause, trouble->cure)
                                       : "");
    isolate_result result = accept_plan(load);
    if (result == ISOLATE_OPENED && load->plan.isolation == MCALOAD_ISOLATION_NAMESPACE)
        result = prepare_namespace(load, twin);
    if (result != ISOLATE_OPENED || *twin)
        return result;

    const char *failure = open_as_planned(load);
    /* What the files do not explain lies in the state of the process, and that can change. */
    return failure ? attempt_give_up(load, load->plan.refusal ? ISOLATE_REFUSED : ISOLATE_NOT_NOW,
                                     explain(load, failure))
                   : ISOLATE_OPENED;
}

static isolate_result load_anew(attempt *load, load_entry **loaded)
{
    load_entry *record = load->record;
    record->is_dependency = load->is_dependency;
    record->parameter = text_copy(&record->memory, load->policy->parameter);
    if (load->policy->owner)
        record->owner_key = text_copy(&record->memory, load->policy->owner->key);
    logger_step(load->policy->log, "checking %s", load->path);
    activity_begin();
    isolate_result result =
        self_open(load->memory, records_find_origin, load->policy->owner, &load->self)
            ? check_and_open(load, loaded)
            : attempt_go_on(load);
    if (result == ISOLATE_OPENED && !*loaded)
        result = verify_load(load);
    self_close(&load->self);
    /* Even a file that is refused already may have taken a hook. */
    const isolate_result conduct = monitor_end(&load->watch, "its constructors",
                                               result == ISOLATE_OPENED ? load->error : NULL);
    if (result == ISOLATE_OPENED && !*loaded && (result = conduct) == ISOLATE_OPENED)
        record_publish(*loaded = record);
    if (*loaded != record)
        unload_record(record, load->policy);
    activity_end();
    return result;
}

static const char *key_of(arena *memory, const isolate_policy *policy, const struct stat *file)
{
    text key = {.memory = memory};
    text_add(&key, "%jx %jx %jx.%lx %d %d", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino,
             (uintmax_t)file->st_mtim.tv_sec, (unsigned long)file->st_mtim.tv_nsec,
             (int)policy->isolation, (int)policy->verify);
    if (policy->foreign)
        text_add(&key, " as a library");
    if (policy->group)
        text_add(&key, " in %s", policy->group);
    if (policy->owner)
        text_add(&key, " for (%s)", policy->owner->key);
    for (const char *const *name = policy->shared_libraries; name && *name; name++)
        text_add(&key, " %s", *name);
    return text_string(&key);
}

static isolate_result acquire(attempt *load, load_entry **loaded)
{
    struct stat file;
    if (stat(load->path, &file) != 0)
        return attempt_give_up(
            load, ISOLATE_NOT_NOW,
            text_format(load->memory, "cannot open %s: %s", load->path, strerror(errno)));
    const char *key = key_of(load->memory, load->policy, &file);
    const char *verdict = record_verdict(key);
    if (verdict)
        return attempt_give_up(load, ISOLATE_REFUSED, verdict);
    if (!load->memory->failed && (*loaded = record_find(key))) {
        logger_step(load->policy->log, "using %s, which is loaded already", load->path);
        return ISOLATE_OPENED;
    }
    load->record = load->memory->failed ? NULL : record_new(key, load->path);
    load->memory->failed |= !load->record;
    return load->record ? load_anew(load, loaded) : attempt_give_up(load, ISOLATE_NO_MEMORY, "");
}

const char *isolate_locate(arena *memory, const char *name, const char *caller)
{
    const char *path = name;
    if (!strchr(name, '/') || strchr(name, '$')) {
        self_model self;
        path = self_open(memory, records_find_origin, NULL, &self)
                   ? self_locate(&self, name, caller)
                   : NULL;
        self_close(&self);
    }
    /* ld.so knows a loaded file by its name, which would mean another after chdir. */
    char here[PATH_MAX];
    return path && *path != '/' && getcwd(here, sizeof here) ? path_join(memory, here, path) : path;
}

/* Plans again if another thread has meanwhile put one of the files into a namespace. */
static isolate_result acquire_record(attempt request, load_entry **record)
{
    enum {
        MOST_PLANS = 4
    };
    isolate_result result;
    attempt load;
    *record = NULL;
    for (int plans = 0; plans == 0 || (load.is_outdated && plans < MOST_PLANS); plans++) {
        arena memory = {0};
        load = request;
        load.memory = &memory;
        result = acquire(&load, record);
        arena_free(&memory);
    }
    for (size_t i = 0; *record && i < (*record)->warnings.count; i++)
        logger_line(request.policy->log, MCALOAD_LOG_WARNING, "%s", (*record)->warnings.items[i]);
    return result;
}

isolate_result isolate_open(const char *path, const isolate_policy *policy, isolated_file *file,
                            mcaload_error *error)
{
    load_entry *record;
    const isolate_result result =
        acquire_record((attempt){.path = path, .policy = policy, .error = error}, &record);
    *file = (isolated_file){0};
    if (!record)
        return result;
    *file = (isolated_file){record->isolation, record->reason, &record->image, policy, record};
    return ISOLATE_OPENED;
}

void *isolate_find(const isolated_file *file, const char *symbol)
{
    const load_entry *record = file->record;
    return live_symbol(record->handle ? record->handle : record->space.root, symbol, NULL);
}

void isolate_close(isolated_file *file)
{
    if (file->record)
        unload_user(file->record, file->policy);
    *file = (isolated_file){0};
}
