#include "isolate/isolate.h"

#include "base/fork_gate.h"
#include "base/words.h"
#include "isolate/group.h"
#include "isolate/plan.h"
#include "isolate/readback.h"
#include "isolate/unload.h"
#include "live/activity.h"
#include "rules/tls.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_ATTEMPTS = 4
};

/* One try at loading a file: plan, open, verify. */
typedef struct attempt {
    arena *memory;
    const char *path;
    const isolate_policy *policy;
    load_entry *entry;
    self_model self;
    load_plan plan;
    monitor constructors;
    map warned;
    bool is_outdated; /* another namespace has a file of the plan, perhaps only since it was made */
    mcaload_error *error;
} attempt;

static bool is_out_of_memory(const attempt *load)
{
    return load->memory->failed || (load->entry && load->entry->memory.failed);
}

/* Writes the reason to the attempt's error and returns `result`, unless memory has run out. */
static isolate_result give_up(const attempt *load, isolate_result result, const char *reason)
{
    error_write(load->error, "%s", is_out_of_memory(load) ? "out of memory" : reason);
    return is_out_of_memory(load) ? ISOLATE_NO_MEMORY : result;
}

static isolate_result go_on(const attempt *load)
{
    return is_out_of_memory(load) ? give_up(load, ISOLATE_NO_MEMORY, "") : ISOLATE_OPENED;
}

/* Keeps the finding for the log of each user, unless it has been kept already. */
static void add_warning(attempt *load, const char *prefix, const load_finding *finding)
{
    arena *memory = &load->entry->memory;
    if (map_add_string(load->memory, &load->warned, finding->key))
        VEC_PUSH(memory, &load->entry->warnings,
                 text_format(memory, "%s%s", prefix, load_finding_text(load->memory, finding)));
}

static bool is_left_to_loader(const load_finding *finding)
{
    return finding->weight == WEIGHT_ERROR && finding->rule->loading.loader_decides;
}

static isolate_result accept_plan(attempt *load)
{
    const load_plan *plan = &load->plan;
    const verify_policy policy = load->policy->verify;
    VEC_EACH(finding, &plan->found)
        if (finding->weight == WEIGHT_FATAL ||
            (finding->weight == WEIGHT_ERROR && policy == VERIFY_REFUSE &&
             !is_left_to_loader(finding)))
            return give_up(load, ISOLATE_REFUSED, plan->refusal);
    VEC_EACH(finding, &plan->found) {
        if (finding->weight == WEIGHT_NOTE)
            logger_line(load->policy->log, MCALOAD_LOG_INFO, "%s",
                        load_finding_text(load->memory, finding));
        else if (policy != VERIFY_OFF && !is_left_to_loader(finding))
            add_warning(load, "", finding);
    }
    return go_on(load);
}

/* Returns NULL, or why dlopen failed. */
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
        load->entry->handle =
            gated_dlopen(load->path, (load->plan.lazy ? RTLD_LAZY : RTLD_NOW) | RTLD_LOCAL);
    }
    const char *failure = load->entry->handle ? NULL : live_error(load->memory);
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
    dlmopen_request request = {load->path, &load->plan.shares, NULL};
    const char *failure;
    if (load->plan.home)
        request.home = load->plan.home->space.root;
    else if (policy->group &&
             !(request.home = group_obtain(&load->self.view, policy->group, &failure)))
        return failure;
    return dlmopen_load(&load->entry->memory, &load->self.view, request, &load->entry->space);
}

/* Each library that a namespace is to share is a load of its own, on behalf of the file. */
static isolate_result open_shared_libraries(attempt *load)
{
    load_entry *entry = load->entry;
    isolate_policy policy = *load->policy;
    policy.isolation = REQUEST_LOCAL;
    policy.no_manifest = true;
    policy.group = NULL;
    policy.owner = entry;
    policy.is_dependency = true;
    VEC_EACH(path, &load->plan.first) {
        /* The room comes first, so that no library stays open if memory runs out. */
        if (!VEC_PUSH(&entry->memory, &entry->needs, NULL))
            return go_on(load);
        isolated_file library;
        const isolate_result result = isolate_open(*path, &policy, &library, load->error);
        entry->needs.items[entry->needs.count - 1] = library.entry;
        entry->needs.count -= result != ISOLATE_OPENED;
        if (result != ISOLATE_OPENED)
            return result;
    }
    self_widen(&load->self, &(scan_filter){.libraries = load->plan.first});
    return go_on(load);
}

static const char *open_as_planned(attempt *load)
{
    load->entry->isolation = load->plan.isolation;
    load->entry->was_loaded = load->plan.is_loaded;
    load->entry->effects = load->plan.effects;
    monitor_begin(&load->constructors, load->entry, load->policy);
    return load->plan.isolation == MCALOAD_ISOLATION_NAMESPACE ? open_in_namespace(load)
                                                               : open_locally(load);
}

/* Rewords ld.so's misleading messages for running out of namespaces or static TLS. Those may be
 * translated, so the number of namespaces in use is taken as a sign too. */
static const char *explain(const attempt *load, const char *failure)
{
    string_vec holders = {0};
    registry_list_namespaces(load->memory, &holders);
    group_list(load->memory, &holders);
    if (load->plan.isolation == MCALOAD_ISOLATION_NAMESPACE &&
        (holders.count >= DLMOPEN_LIMIT || strstr(failure, "no more namespaces")))
        return text_format(
            load->memory,
            "it needs a namespace (%s), but all %d of glibc's namespaces are in "
            "use; release or exclude a component that has one. mcaload holds %zu: %s",
            load->plan.reason, DLMOPEN_LIMIT, holders.count,
            words_join(load->memory, &holders, ", "));
    if (strstr(failure, "static TLS"))
        return tls_failure_text(load->memory, failure);
    return load->plan.refusal ? load->plan.refusal : failure;
}

static isolate_result prepare_namespace(attempt *load, load_entry **existing)
{
    load_entry *entry = load->entry;
    VEC_EACH(file, &load->plan.exclusive)
        VEC_PUSH(&entry->memory, &entry->exclusive, *file);
    if (is_out_of_memory(load) || (*existing = registry_find_or_claim(entry)))
        return *existing ? ISOLATE_OPENED : go_on(load);
    if ((load->is_outdated = registry_has_conflict(entry)))
        return give_up(
            load, ISOLATE_NOT_NOW,
            "it needs libraries that are in the namespaces of different components, and a second "
            "copy would have none of their state; put those components in one isolation group");
    return load->plan.first.count ? open_shared_libraries(load) : ISOLATE_OPENED;
}

/* Sets `existing` instead of loading, if another thread has just published the same key. */
static isolate_result check_and_open(attempt *load, load_entry **existing)
{
    load->plan = plan_choose(&load->self, load->entry, load->policy);
    const elf_defect *defect = load->self.world.late_defect;
    if (defect)
        return give_up(load, ISOLATE_NOT_NOW,
                       text_format(load->memory, "%s or a library that it needs %s; %s", load->path,
                                   defect->cause, defect->cure));
    isolate_result result = is_out_of_memory(load) ? go_on(load) : accept_plan(load);
    if (result == ISOLATE_OPENED && load->plan.isolation == MCALOAD_ISOLATION_NAMESPACE)
        result = prepare_namespace(load, existing);
    if (result != ISOLATE_OPENED || *existing)
        return result;

    const char *failure = open_as_planned(load);
    /* What the files do not explain lies in the state of the process, and that can change. */
    return failure ? give_up(load, load->plan.refusal ? ISOLATE_REFUSED : ISOLATE_NOT_NOW,
                             explain(load, failure))
                   : ISOLATE_OPENED;
}

/* Applies the rules to the bindings that ld.so really made. */
static isolate_result verify_load(attempt *load)
{
    const isolate_policy *policy = load->policy;
    if (policy->verify != VERIFY_OFF)
        logger_step(policy->log, "verifying the bindings of %s", load->path);
    process model;
    process_plugin *plugin = readback_load(&load->self, load->entry, &load->plan, &model);
    if (!plugin)
        return give_up(load, ISOLATE_REFUSED,
                       "it cannot be read back from memory; build or copy the file again");
    if (policy->verify == VERIFY_OFF || load->plan.is_hosts)
        return go_on(load);
    load_findings found = {0};
    load_findings_add(&found, &model, plugin,
                      (load_subject){.path = plugin->path,
                                     .no_manifest = policy->no_manifest,
                                     .tree_was_judged = true});
    const load_finding *worst = load_findings_worst(&found, WEIGHT_ERROR);
    if (worst && policy->verify == VERIFY_REFUSE)
        return give_up(load, ISOLATE_REFUSED,
                       text_format(load->memory,
                                   "after loading, %s; hide the symbol, or try %s=namespace",
                                   load_finding_text(load->memory, worst), policy->parameter));
    VEC_EACH(finding, &found)
        if (finding->weight != WEIGHT_NOTE)
            add_warning(load, "after loading, ", finding);
    const size_t count = load->self.checked, files = plugin->load->added.count;
    logger_line(policy->log, MCALOAD_LOG_INFO, "checked %zu binding%s in %zu file%s", count,
                count == 1 ? "" : "s", files, files == 1 ? "" : "s");
    return go_on(load);
}

static isolate_result load_anew(attempt *load, load_entry **loaded)
{
    load_entry *entry = load->entry;
    entry->is_dependency = load->policy->is_dependency;
    entry->parameter = text_copy(&entry->memory, load->policy->parameter);
    if (load->policy->owner)
        entry->owner_key = text_copy(&entry->memory, load->policy->owner->key);
    logger_step(load->policy->log, "checking %s", load->path);
    activity_begin();
    isolate_result result =
        self_open(load->memory, registry_origin_of, load->policy->owner, &load->self)
            ? check_and_open(load, loaded)
            : go_on(load);
    if (result == ISOLATE_OPENED && !*loaded)
        result = verify_load(load);
    self_close(&load->self);
    /* Even a file that is refused already may have taken a hook. */
    const isolate_result monitored = monitor_end(&load->constructors, "its constructors",
                                                 result == ISOLATE_OPENED ? load->error : NULL);
    if (result == ISOLATE_OPENED && !*loaded && (result = monitored) == ISOLATE_OPENED)
        registry_insert(*loaded = entry, ENTRY_PUBLISHED);
    if (*loaded != entry)
        unload_entry(entry, load->policy);
    activity_end();
    return result;
}

static const char *key_of(arena *memory, const isolate_policy *policy, const struct stat *file)
{
    text key = {.memory = memory};
    text_add(&key, "%jx %jx %jx.%lx %d %d", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino,
             (uintmax_t)file->st_mtim.tv_sec, (unsigned long)file->st_mtim.tv_nsec,
             (int)policy->isolation, (int)policy->verify);
    if (policy->no_manifest)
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
        return give_up(
            load, ISOLATE_NOT_NOW,
            text_format(load->memory, "cannot open %s: %s", load->path, strerror(errno)));
    const char *key = key_of(load->memory, load->policy, &file);
    const load_entry *refused = registry_find(key, ENTRY_REFUSED);
    if (refused)
        return give_up(load, ISOLATE_REFUSED, refused->reason);
    if (!load->memory->failed && (*loaded = registry_find(key, ENTRY_PUBLISHED))) {
        logger_step(load->policy->log, "using %s, which is loaded already", load->path);
        return ISOLATE_OPENED;
    }
    load->entry = load->memory->failed ? NULL : registry_new(key, load->path);
    load->memory->failed |= !load->entry;
    return load->entry ? load_anew(load, loaded) : go_on(load);
}

const char *isolate_locate(arena *memory, const char *name, const char *caller)
{
    const char *path = name;
    if (isolate_is_searched_for(name)) {
        self_model self;
        path = self_open(memory, registry_origin_of, NULL, &self) ? self_locate(&self, name, caller)
                                                                  : NULL;
        self_close(&self);
    }
    /* ld.so knows a loaded file by its name, which would mean another after chdir. */
    char here[PATH_MAX];
    return path && *path != '/' && getcwd(here, sizeof here) ? path_join(memory, here, path) : path;
}

isolate_result isolate_open(const char *path, const isolate_policy *policy, isolated_file *file,
                            mcaload_error *error)
{
    isolate_result result;
    load_entry *entry = NULL;
    /* Plan again if another thread has meanwhile put one of the files into a namespace. */
    for (int attempts = 1;; attempts++) {
        arena memory = loaded_scratch();
        attempt load = {.memory = &memory, .path = path, .policy = policy, .error = error};
        result = acquire(&load, &entry);
        arena_free(&memory);
        if (!load.is_outdated || attempts == MOST_ATTEMPTS)
            break;
    }
    *file = (isolated_file){0};
    if (!entry)
        return result;
    VEC_EACH(warning, &entry->warnings)
        logger_line(policy->log, MCALOAD_LOG_WARNING, "%s", *warning);
    *file = (isolated_file){entry->isolation, entry->reason, &entry->image, policy, entry};
    return ISOLATE_OPENED;
}

void *isolate_find(const isolated_file *file, const char *symbol)
{
    const load_entry *entry = file->entry;
    return live_symbol(entry->handle ? entry->handle : entry->space.root, symbol, NULL);
}

void isolate_close(isolated_file *file)
{
    if (file->entry)
        unload_user(file->entry, file->policy);
    *file = (isolated_file){0};
}
