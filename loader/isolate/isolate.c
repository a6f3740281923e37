#include "isolate/isolate.h"

#include "isolate/group.h"
#include "isolate/plan.h"
#include "isolate/unload.h"
#include "process/activity.h"
#include "rules/tls.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct attempt {
    arena *memory;
    const char *path;
    const isolate_policy *policy;
    load_record *record;
    self_model self;
    load_plan plan;
    vigil watch; /* over its constructors */
    map warned;
    mcaload_error *error;
} attempt;

static bool out_of_memory(const attempt *load)
{
    return load->memory->failed || (load->record && load->record->memory.failed);
}

static isolate_result give_up(const attempt *load, isolate_result result, const char *reason)
{
    error_write(load->error, "%s", out_of_memory(load) ? "out of memory" : reason);
    return out_of_memory(load) ? ISOLATE_NO_MEMORY : result;
}

static isolate_result go_on(const attempt *load)
{
    return out_of_memory(load) ? give_up(load, ISOLATE_NO_MEMORY, "") : ISOLATE_OPENED;
}

static void add_warning(attempt *load, const char *prefix, const concern *one)
{
    load_record *record = load->record;
    if (map_add(load->memory, &load->warned, one->key, strlen(one->key)))
        VEC_PUSH(&record->memory, &record->warnings,
                 text_format(&record->memory, "%s%s", prefix, concern_tell(load->memory, one)));
}

static bool is_left_to_loader(const concern *one)
{
    return one->weight == WEIGHT_ERROR && one->broken->loading.loader_decides;
}

static isolate_result accept_plan(attempt *load)
{
    const load_plan *plan = &load->plan;
    const verify_policy policy = load->policy->verify;
    VEC_EACH(one, &plan->found)
        if (one->weight == WEIGHT_FATAL ||
            (one->weight == WEIGHT_ERROR && policy == VERIFY_REFUSE && !is_left_to_loader(one)))
            return give_up(load, ISOLATE_REFUSED, plan->refusal);
    VEC_EACH(one, &plan->found) {
        if (one->weight == WEIGHT_NOTE)
            journal_say(load->policy->log, MCALOAD_LOG_INFO, "%s", concern_tell(load->memory, one));
        else if (policy != VERIFY_OFF && !is_left_to_loader(one))
            add_warning(load, "", one);
    }
    return go_on(load);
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
        journal_announce(load->policy->log, "opening %s by itself", first->items[opened]);
        if (!(handles[opened] = dlopen(first->items[opened], RTLD_NOW | RTLD_LOCAL)))
            break;
    }
    if (opened == first->count) {
        journal_announce(load->policy->log, "loading %s with RTLD_LOCAL", load->path);
        load->record->handle = dlopen(load->path, RTLD_NOW | RTLD_LOCAL);
    }
    const char *failure = load->record->handle ? NULL : live_error(load->memory);
    while (opened)
        live_close(handles[--opened]);
    return failure;
}

static const char *open_in_namespace(const attempt *load)
{
    const isolate_policy *policy = load->policy;
    const journal *log = policy->log;
    VEC_EACH(library, &load->plan.shares)
        journal_say(log, MCALOAD_LOG_DEBUG, "sharing %s", library->path);
    journal_announce(log, "loading %s in a namespace: %s", load->path, load->plan.reason);
    namespace_order order = {load->path, &load->plan.shares, NULL};
    const char *failure;
    if (load->plan.joins_owner)
        order.home = policy->owner->space.root;
    else if (policy->group &&
             !(order.home = group_found(&load->self.view, policy->group, &failure)))
        return failure;
    return namespace_open(&load->record->memory, &load->self.view, order, &load->record->space);
}

static const char *open_as_planned(attempt *load)
{
    load->record->isolation = load->plan.isolation;
    load->record->was_loaded = load->plan.is_loaded;
    load->record->powers = load->plan.powers;
    arena_free(&load->watch.memory);
    vigil_begin(&load->watch, load->record, load->policy);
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

static void note_brought(load_record *record, const live_object *object)
{
    const elf_image *image = &object->file.elf.image;
    brought_object brought = {text_copy(&record->memory, object->path), object->file.elf.dynamic,
                              UINTPTR_MAX, 0};
    for (const Elf64_Phdr *at = image->segments; at < image->segments + image->segment_count;
         at++) {
        if (at->p_type != PT_LOAD)
            continue;
        if (brought.start == UINTPTR_MAX)
            brought.start = image->base + at->p_vaddr;
        brought.end = image->base + at->p_vaddr + at->p_memsz;
    }
    VEC_PUSH(&record->memory, &record->brought, brought);
}

static void note_image(load_record *record, const elf_image *image)
{
    Elf64_Phdr *segments = ARENA_ARRAY(&record->memory, Elf64_Phdr, image->segment_count);
    if (segments)
        memcpy(segments, image->segments, image->segment_count * sizeof *segments);
    record->image = *image;
    record->image.segments = segments;
}

static isolate_result weigh_bindings(attempt *load, process *whole, process_plugin *plugin)
{
    const isolate_policy *policy = load->policy;
    concerns found = {0};
    concerns_add(&found, whole, plugin, plugin->path);
    const concern *worst = concerns_worst(&found, WEIGHT_ERROR);
    if (worst && policy->verify == VERIFY_REFUSE)
        return give_up(load, ISOLATE_REFUSED,
                       text_format(load->memory,
                                   "after loading, %s; hide the symbol, or try %s=namespace",
                                   concern_tell(load->memory, worst), policy->parameter));
    VEC_EACH(one, &found)
        if (one->weight != WEIGHT_NOTE)
            add_warning(load, "after loading, ", one);
    const size_t count = plugin->bindings.count, files = plugin->load->added.count;
    journal_say(policy->log, MCALOAD_LOG_INFO, "checked %zu binding%s in %zu file%s", count,
                count == 1 ? "" : "s", files, files == 1 ? "" : "s");
    return go_on(load);
}

static void note_founders(load_record *record, const namespace_shares *shares)
{
    VEC_EACH(share, shares)
        VEC_PUSH(&record->memory, &record->shares,
                 (namespace_share){text_copy(&record->memory, share->name),
                                   text_copy(&record->memory, share->path), share->indirect});
    record->founders = &record->shares;
}

static process_plugin *observe_local(attempt *load, process *whole)
{
    const uintptr_t address = live_address_of(load->record->handle);
    census_wish wish = {0};
    VEC_PUSH(load->memory, &wish.addresses, address);
    self_widen(&load->self, &wish);
    const live_object *root = live_at(&load->self.view, address);
    return root ? self_observe(&load->self, whole, root, &load->plan.first) : NULL;
}

static process_plugin *observe_in_namespace(attempt *load, process *whole)
{
    load_record *record = load->record;
    self_model *self = &load->self;
    const namespace_shares *founders = load->plan.joins_owner ? load->policy->owner->founders
                                       : record->space.joined ? NULL
                                                              : &load->plan.shares;
    if (founders)
        note_founders(record, founders);
    self_enter(self, record->space.root, founders);
    const live_object *root = live_at(&self->inside, namespace_find(&record->space, load->path));
    process_plugin *plugin =
        root ? self_observe_inside(self, whole, root, &load->plan.shares) : NULL;
    if (!plugin)
        return NULL;
    namespace_expose(&record->memory, &plugin->load->added, &record->space);
    const link_object *hooking = hooks_find_library(&plugin->load->added, NULL);
    if (hooking)
        record_set_hooking(record, live_of(hooking));
    return plugin;
}

/* Starts from the process as it is now, and takes nothing over from the prediction. */
static isolate_result verify(attempt *load)
{
    load_record *record = load->record;
    if (load->policy->verify != VERIFY_OFF)
        journal_announce(load->policy->log, "verifying the bindings of %s", load->path);
    process whole;
    process_plugin *plugin =
        record->handle ? observe_local(load, &whole) : observe_in_namespace(load, &whole);
    if (!plugin)
        return give_up(load, ISOLATE_REFUSED,
                       "it cannot be read back from memory; build or copy the file again");
    note_image(record, &plugin->load->root->file->elf.image);
    VEC_EACH(object, &plugin->load->added)
        note_brought(record, live_of(*object));
    record->reason = text_printable(&record->memory, load->plan.reason);
    return load->policy->verify == VERIFY_OFF || load->plan.is_hosts
               ? go_on(load)
               : weigh_bindings(load, &whole, plugin);
}

/* Sets `twin` instead of loading, if another thread has just loaded the same. */
static isolate_result check_and_open(attempt *load, load_record **twin)
{
    load->plan = plan_choose(&load->self, load->path, load->policy);
    const elf_problem *trouble = load->self.world.trouble;
    if (trouble || out_of_memory(load))
        return give_up(load, ISOLATE_NOT_NOW,
                       trouble ? text_format(load->memory, "%s or a library that it needs %s; %s",
                                             load->path, trouble->cause, trouble->cure)
                               : "");
    const isolate_result result = accept_plan(load);
    const bool apart = load->plan.isolation == MCALOAD_ISOLATION_NAMESPACE;
    if (result != ISOLATE_OPENED || (apart && (*twin = record_find_or_claim(load->record))))
        return result;

    const char *failure = open_as_planned(load);
    if (failure && load->plan.fallback && !out_of_memory(load)) {
        journal_say(load->policy->log, MCALOAD_LOG_INFO, "doing without a namespace: %s", failure);
        load->plan = *load->plan.fallback;
        failure = accept_plan(load) == ISOLATE_OPENED ? open_as_planned(load) : "";
    }
    /* What the files do not explain lies in the state of the process, and that can change. */
    return failure ? give_up(load, load->plan.refusal ? ISOLATE_REFUSED : ISOLATE_NOT_NOW,
                             explain(load, failure))
                   : ISOLATE_OPENED;
}

static isolate_result load_anew(attempt *load, load_record **loaded)
{
    load_record *record = load->record;
    record->parameter = text_copy(&record->memory, load->policy->parameter);
    if (load->policy->owner)
        record->owner_key = text_copy(&record->memory, load->policy->owner->key);
    journal_announce(load->policy->log, "checking %s", load->path);
    activity_begin();
    isolate_result result =
        self_open(load->memory, records_brought, load->policy->owner, &load->self)
            ? check_and_open(load, loaded)
            : go_on(load);
    if (result == ISOLATE_OPENED && !*loaded)
        result = verify(load);
    self_close(&load->self);
    /* Even a file that is refused already may have taken a hook. */
    const isolate_result conduct =
        vigil_end(&load->watch, "its constructors", result == ISOLATE_OPENED ? load->error : NULL);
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
    if (policy->may_be_loaded)
        text_add(&key, " as a library");
    if (policy->group)
        text_add(&key, " in %s", policy->group);
    if (policy->owner)
        text_add(&key, " for (%s)", policy->owner->key);
    for (const char *const *name = policy->shared_libraries; name && *name; name++)
        text_add(&key, " %s", *name);
    return text_string(&key);
}

static isolate_result acquire(attempt *load, load_record **loaded)
{
    struct stat file;
    if (stat(load->path, &file) != 0)
        return give_up(
            load, ISOLATE_NOT_NOW,
            text_format(load->memory, "cannot open %s: %s", load->path, strerror(errno)));
    const char *key = key_of(load->memory, load->policy, &file);
    const char *verdict = record_verdict(key);
    if (verdict)
        return give_up(load, ISOLATE_REFUSED, verdict);
    if (!load->memory->failed && (*loaded = record_find(key))) {
        journal_announce(load->policy->log, "using %s, which is loaded already", load->path);
        return ISOLATE_OPENED;
    }
    load->record = load->memory->failed ? NULL : record_new(key, load->path);
    load->memory->failed |= !load->record;
    return load->record ? load_anew(load, loaded) : give_up(load, ISOLATE_NO_MEMORY, "");
}

const char *isolate_locate(arena *memory, const char *name, const char *caller)
{
    const char *path = name;
    if (!strchr(name, '/') || strchr(name, '$')) {
        self_model self;
        path = self_open(memory, records_brought, NULL, &self) ? self_locate(&self, name, caller)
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
    arena memory = {0};
    attempt load = {.memory = &memory, .path = path, .policy = policy, .error = error};
    load_record *record = NULL;
    const isolate_result result = acquire(&load, &record);
    arena_free(&memory);
    *file = (isolated_file){0};
    if (!record)
        return result;
    VEC_EACH(warning, &record->warnings)
        journal_say(policy->log, MCALOAD_LOG_WARNING, "%s", *warning);
    *file = (isolated_file){record->isolation, record->reason, &record->image, policy, record};
    return ISOLATE_OPENED;
}

void *isolate_find(const isolated_file *file, const char *symbol)
{
    const load_record *record = file->record;
    return live_symbol(record->handle ? record->handle : record->space.root, symbol, NULL);
}

void isolate_close(isolated_file *file)
{
    if (file->record)
        unload_user(file->record, file->policy);
    *file = (isolated_file){0};
}
