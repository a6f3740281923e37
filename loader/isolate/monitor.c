#include "isolate/monitor.h"

#include "isolate/findings.h"
#include "isolate/unload.h"
#include "live/inherited.h"
#include "live/plugin.h"
#include "model/runtime.h"

#include <sys/stat.h>

static file_effects effects_of_import(const char *name)
{
    /* The starts of names: text is made writable, mapped over, or written through /proc. */
    static const char *const writers[] = {
        "mprotect", "pkey_mprotect", "mmap",   "mremap", "madvise",
        "syscall",  "open",          "__open", "fopen",  "dl"};
    if (text_equal(name, "dlopen") || text_equal(name, "dlmopen"))
        return MAY_DLOPEN | MAY_PATCH_TEXT;
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (text_starts(name, writers[i]))
            return MAY_PATCH_TEXT;
    return 0;
}

static file_effects effects_of_file(const elf_object *elf)
{
    if (runtime_is_c(elf) || runtime_is_sanitizer(elf))
        return 0;
    file_effects effects = 0;
    const size_t end = elf->hash.bloom ? elf->hash.first : elf->hash.end;
    for (size_t i = 1; i < end && i < elf->symbol_room; i++)
        if (elf->symbols[i].st_shndx == SHN_UNDEF)
            effects |= effects_of_import(elf_symbol_name(elf, &elf->symbols[i]));
    return effects;
}

file_effects monitor_effects_of(const ldso_scope *scope)
{
    file_effects effects = 0;
    for (size_t i = 0; i < scope->count && !(effects & MAY_DLOPEN); i++) {
        const ldso_object *object = scope->items[i];
        loaded_object *loaded = live_of(object) ? live_of(object)->loaded : NULL;
        if (loaded && !loaded->knows_effects) {
            loaded->effects = effects_of_file(&object->file->elf);
            loaded->knows_effects = true;
        }
        effects |= loaded ? loaded->effects : effects_of_file(&object->file->elf);
    }
    return effects;
}

/* /proc/self/task has a link for each thread, besides the usual two. */
static bool is_single_threaded(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

static process_snapshot take_snapshot(arena *memory, file_effects effects)
{
    process_snapshot snapshot = {.loaded = scan_mark_now(),
                                 .single_threaded = (effects & MAY_DLOPEN) && is_single_threaded()};
    if (effects & MAY_PATCH_TEXT)
        snapshot.text = patches_find(memory);
    return snapshot;
}

typedef struct judgement {
    const monitor_span *span;
    arena *memory;
    process_snapshot after;
    process_hooks hooks;
    patch_list lost; /* others' hooks, as they were */
    self_model self;
    load_findings found;
} judgement;

/* Finds the hooks that the file has added or overwritten; what it does to its own is ignored.
 * Unless it is `certain` that only the file has run, a hook that is gone was more likely removed by
 * its owner. */
static void compare_text(judgement *state)
{
    const patch_list *before = &state->span->before.text, *after = &state->after.text;
    arena *memory = state->memory;
    load_entry *entry = state->span->entry;
    if (!before->known || !after->known || before->patches.count + after->patches.count == 0)
        return;
    const patch_list own = registry_get_hooks(entry, memory);
    VEC_EACH(older, &before->patches) {
        if (patches_find_overlap(&own, older))
            continue;
        const patch *newer = patches_find_overlap(after, older);
        VEC_PUSH(memory, &state->hooks.taken, patch_name(memory, older));
        const bool lost = newer ? !patch_equal(older, newer) : state->span->certain;
        if (lost && VEC_PUSH(memory, &state->lost.patches, *older))
            VEC_PUSH(memory, &state->hooks.overwritten, patch_name(memory, older));
    }
    VEC_EACH(newer, &after->patches) {
        if (patches_find_overlap(before, newer) || patches_find_overlap(&own, newer))
            continue;
        registry_add_hook(entry, newer);
        VEC_PUSH(memory, &state->hooks.added, patch_name(memory, newer));
    }
}

static process_plugin *observe(judgement *state, process *model, const live_object *root)
{
    if (state->span->entry->handle)
        return self_observe(&state->self, model, root, &(string_vec){0});
    return self_observe_inside(&state->self, model, root, &(namespace_shares){0});
}

static bool names_file(const live_view *view, const load_entry *entry, const char *path)
{
    const char *name = path_name(path), *ending = strstr(name, ".so");
    const size_t length = ending ? (size_t)(ending - name) + strlen(".so") : strlen(name);
    VEC_EACH(brought, &entry->brought) {
        const live_object *object = live_at(view, (uintptr_t)brought->dynamic);
        if (object && elf_image_holds_text(&object->file.elf.image, name, length))
            return true;
    }
    return false;
}

/* Returns whether the component is to blame for a dlopen, whose caller ld.so does not note. Where
 * another thread may have made it, the component must name the file, or be linked by it. */
static bool is_to_blame(const judgement *state, const ldso_load *opened)
{
    const monitor_span *span = state->span;
    if (!span->entry->handle || !span->certain || span->before.single_threaded)
        return true;
    VEC_EACH(object, &opened->scope)
        if (registry_find_brought(span->entry, (*object)->file->elf.dynamic))
            return true;
    return names_file(&state->self.view, span->entry, opened->root->path);
}

static void judge_opened(judgement *state, const live_object *root)
{
    process model;
    process_plugin *plugin = observe(state, &model, root);
    if (!plugin)
        return;
    inherited_find_rivals(plugin->load);
    process_hooks hooks = load_findings_known_hooks(state->memory, plugin);
    hooks.taken = state->hooks.taken;
    model.hooks = &hooks;
    const size_t old_count = state->found.count;
    load_findings_add(&state->found, &model, plugin,
                      (load_subject){.path = state->span->entry->path, .no_manifest = true});
    for (size_t i = old_count; i < state->found.count; i++) {
        load_finding *finding = &state->found.items[i];
        if (finding->weight < WEIGHT_ERROR)
            continue;
        if (is_to_blame(state, plugin->load))
            break;
        finding->weight = WEIGHT_WARNING;
    }
    const ldso_object *hooking = hooks_find_library(&plugin->load->added, NULL);
    if (hooking && !state->span->entry->handle)
        registry_set_hooking(state->span->entry, live_of(hooking));
}

/* Judges each file that was opened since the snapshot, other than through mcaload. */
static void judge_all_opened(judgement *state, const live_view *view)
{
    const load_entry *entry = state->span->entry;
    const live_objects objects = view->objects;
    const unsigned long long loads = state->after.loaded.loads - state->span->before.loaded.loads;
    for (size_t i = 0; i < objects.count; i++) {
        const live_object *object = objects.items[i];
        const void *dynamic = object->file.elf.dynamic;
        if ((entry->handle ? object->recent : objects.count - i <= loads) && !object->needed_by &&
            !registry_find_brought(entry, dynamic) &&
            registry_origin_of(dynamic, NULL) == ORIGIN_HOST)
            judge_opened(state, object);
    }
}

static void judge_text(judgement *state, const live_view *view, uintptr_t address)
{
    const live_object *root = live_at(view, address);
    process model;
    process_plugin *plugin = root ? observe(state, &model, root) : NULL;
    if (!plugin)
        return;
    process_hooks hooks = {
        .overwritten = state->hooks.overwritten, .added = state->hooks.added, .switched_off = true};
    VEC_EACH(object, &view->objects)
        hooks.ucx_is_loaded |= hooks_are_placed_by(&(*object)->file.elf);
    load_findings findings = {0};
    model.hooks = &hooks;
    load_findings_add(&findings, &model, plugin,
                      (load_subject){.path = plugin->path, .no_manifest = true});
    VEC_EACH(finding, &findings)
        if (finding->rule->loading.about_hooks)
            VEC_PUSH(state->memory, &state->found, *finding);
}

static void judge_changes(judgement *state)
{
    const monitor_span *span = state->span;
    const load_entry *entry = span->entry;
    const bool opened =
        (entry->effects & MAY_DLOPEN) && state->after.loaded.loads != span->before.loaded.loads;
    const bool patched = state->hooks.overwritten.count || state->hooks.added.count;
    self_model *self = &state->self;
    if (!(opened || patched) || !self_open(state->memory, registry_origin_of, entry, self))
        return;
    self_read_start(self);
    const uintptr_t address = (uintptr_t)entry->brought.items[0].dynamic;
    scan_filter filter = {.since = opened ? &span->before.loaded : NULL};
    if (patched)
        VEC_PUSH(state->memory, &filter.symbols, elf_name_hash(known_first(KNOWN_HOOKER)->names));
    if (entry->handle && VEC_PUSH(state->memory, &filter.addresses, address))
        self_widen(self, &filter);
    else if (!entry->handle)
        self_enter(self, entry->space.root, entry->global_shares);
    const live_view *view = entry->handle ? &self->view : &self->inside;
    if (patched)
        judge_text(state, view, address);
    if (opened)
        judge_all_opened(state, view);
}

static const char *describe_finding(const judgement *state, const load_finding *finding)
{
    const char *where =
        finding->rule->loading.about_hooks ? "" : "in a file that it opened itself, ";
    return text_format(state->memory, "after %s, %s%s", state->span->step, where,
                       load_finding_text(state->memory, finding));
}

static const char *way_out(const judgement *state, const rule *row)
{
    if (row->loading.cure)
        return row->loading.cure;
    const char *cure = row->about_symbols ? "hide the symbol" : "use one copy";
    if (!state->span->entry->handle)
        return text_format(state->memory, "%s, or accept this with mcaload_verify=warn", cure);
    return text_format(state->memory, "%s, or try %s=namespace", cure,
                       state->span->entry->parameter);
}

static void log_findings(const judgement *state)
{
    const monitor_span *span = state->span;
    VEC_EACH(finding, &state->found)
        if (registry_warn_once(span->entry, finding->key))
            logger_line(span->policy->log,
                        finding->weight == WEIGHT_NOTE ? MCALOAD_LOG_INFO : MCALOAD_LOG_WARNING,
                        "%s", describe_finding(state, finding));
    if ((span->entry->effects & MAY_PATCH_TEXT) && !state->after.text.known &&
        registry_warn_once(span->entry, "text"))
        logger_line(span->policy->log, MCALOAD_LOG_INFO,
                    "cannot look for hooks, since the C library's file cannot be read or has been "
                    "replaced");
}

/* A hook that is not given back leads into the file, which must then stay. */
static void settle_lost_hooks(const judgement *state, bool give_back)
{
    VEC_EACH(older, &state->lost.patches) {
        const patch *newer = patches_find_overlap(&state->after.text, older);
        if ((!give_back || !patch_restore(older, newer)) && newer)
            registry_add_hook(state->span->entry, newer);
    }
}

/* Judges one file, which answers only for the time since it was loaded. Logs the findings and
 * returns NULL, or returns why the file is refused. */
static const char *judge_file(arena *memory, monitor_span span, load_entry *entry)
{
    if (!entry->effects)
        return NULL;
    const process_snapshot last = registry_get_snapshot(entry, memory);
    if (!span.certain || last.loaded.loads > span.before.loaded.loads)
        span.before = last;
    span.entry = entry;
    const load_entry *refused = registry_find(entry->key, ENTRY_REFUSED);
    judgement state = {
        .span = &span, .memory = memory, .after = take_snapshot(memory, entry->effects)};

    compare_text(&state);
    judge_changes(&state);
    const load_finding *worst = load_findings_worst(&state.found, WEIGHT_ERROR);
    const char *refusal = refused ? refused->reason : NULL;
    if (worst && span.policy->verify == VERIFY_REFUSE)
        refusal = text_format(memory, "%s; %s", describe_finding(&state, worst),
                              way_out(&state, worst->rule));
    self_close(&state.self);
    settle_lost_hooks(&state, refusal && span.certain);
    if (refusal && span.certain && !refused && !memory->failed)
        registry_add_refusal(entry, refusal);
    if (refusal || memory->failed)
        return refusal;
    log_findings(&state);
    if (!span.certain || span.is_first)
        registry_set_snapshot(entry, state.after);
    return NULL;
}

/* The libraries that were opened for a file run when it does. They come first, so that each is
 * blamed for its own doing. */
static isolate_result judge_all(arena *memory, const monitor_span *span, mcaload_error *error)
{
    const load_entries libraries =
        span->is_first ? (load_entries){0} : registry_use_owned(memory, span->entry);
    const char *refusal = NULL;
    VEC_EACH(library, &libraries) {
        const char *reason = judge_file(memory, *span, *library);
        refusal = refusal ? refusal : reason;
        unload_release(*library, span->policy, false);
    }
    const char *own = judge_file(memory, *span, span->entry);
    if (!memory->failed && !refusal && !own)
        return ISOLATE_OPENED;
    error_write(error, "%s", memory->failed ? "out of memory" : refusal ? refusal : own);
    return memory->failed ? ISOLATE_NO_MEMORY : ISOLATE_REFUSED;
}

static bool is_watched(const load_entry *entry, const isolate_policy *policy)
{
    return entry && policy->verify != VERIFY_OFF;
}

void monitor_begin(monitor *state, load_entry *entry, const isolate_policy *policy)
{
    *state = (monitor){.memory = loaded_scratch()};
    if (!is_watched(entry, policy))
        return;
    state->span = (monitor_span){
        .entry = entry, .policy = policy, .is_first = !entry->brought.count, .certain = true};
    const file_effects effects = registry_join_effects(entry);
    if (effects)
        state->span.before = take_snapshot(&state->memory, effects);
}

isolate_result monitor_end(monitor *state, const char *step, mcaload_error *error)
{
    const load_entry *entry = state->span.entry;
    state->span.step = step;
    const isolate_result result = entry && entry->brought.count
                                      ? judge_all(&state->memory, &state->span, error)
                                      : ISOLATE_OPENED;
    arena_free(&state->memory);
    return result;
}

isolate_result monitor_catch_up(load_entry *entry, const isolate_policy *policy,
                                mcaload_error *error)
{
    arena memory = {0};
    const monitor_span span = {.entry = entry, .policy = policy, .step = "calls into it"};
    const isolate_result result =
        is_watched(entry, policy) ? judge_all(&memory, &span, error) : ISOLATE_OPENED;
    arena_free(&memory);
    return result;
}
