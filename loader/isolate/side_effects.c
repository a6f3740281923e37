#include "isolate/side_effects.h"

#include "isolate/findings.h"
#include "live/self.h"

#include <string.h>
#include <sys/stat.h>

/* The directory has a link for each thread, besides the usual two. */
static bool is_single_threaded(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

process_look side_effects_snapshot(arena *memory, file_powers powers)
{
    process_look look = {.loaded = scan_mark_now(),
                         .single_threaded = powers.opens_files && is_single_threaded()};
    if (powers.writes_text)
        look.text = patches_find(memory);
    return look;
}

typedef struct inquiry {
    const side_effects_span *span;
    arena *memory;
    process_look after;
    process_hooks hooks;
    patch_list lost; /* others' hooks, as they were */
    self_model self;
    load_findings found;
    string_vec misbound; /* files that were at fault before, and that it may have opened again */
} inquiry;

/* What the file does to a hook of its own is its own affair. Unless it is `certain` that only the
 * file has run, a hook that is gone was more likely taken out by its owner. */
static void compare_text(inquiry *state)
{
    const patch_list *before = &state->span->before.text, *after = &state->after.text;
    arena *memory = state->memory;
    load_entry *record = state->span->record;
    if (!before->known || !after->known || before->all.count + after->all.count == 0)
        return;
    const patch_list own = record_hooks(record, memory);
    VEC_EACH(older, &before->all) {
        if (patches_find_overlap(&own, older))
            continue;
        const patch *newer = patches_find_overlap(after, older);
        VEC_PUSH(memory, &state->hooks.taken, patch_name(memory, older));
        const bool lost = newer ? !patch_equal(older, newer) : state->span->certain;
        if (lost && VEC_PUSH(memory, &state->lost.all, *older))
            VEC_PUSH(memory, &state->hooks.overwritten, patch_name(memory, older));
    }
    VEC_EACH(newer, &after->all) {
        if (patches_find_overlap(before, newer) || patches_find_overlap(&own, newer))
            continue;
        record_add_hook(record, newer);
        VEC_PUSH(memory, &state->hooks.added, patch_name(memory, newer));
    }
}

static process_plugin *observe(inquiry *state, process *model, const live_object *root)
{
    if (state->span->record->handle)
        return self_observe(&state->self, model, root, &(string_vec){0});
    return self_observe_inside(&state->self, model, root, &(namespace_shares){0});
}

static bool names_file(const live_view *view, const load_entry *record, const char *path)
{
    const char *name = path_name(path), *ending = strstr(name, ".so");
    const size_t length = ending ? (size_t)(ending - name) + strlen(".so") : strlen(name);
    VEC_EACH(brought, &record->brought) {
        const live_object *object = live_at(view, (uintptr_t)brought->dynamic);
        if (object && elf_image_holds_text(&object->file.elf.image, name, length))
            return true;
    }
    return false;
}

/* Nothing records who called dlopen. Where another thread of the host may have, a file is held
 * against the component only if the component names it, or it links one of the component's files.
 */
static bool is_its_doing(const inquiry *state, const ldso_load *opened)
{
    const side_effects_span *span = state->span;
    if (!span->record->handle || !span->certain || span->before.single_threaded)
        return true;
    VEC_EACH(object, &opened->scope)
        if (record_brought(span->record, (*object)->file->elf.dynamic))
            return true;
    return names_file(&state->self.view, span->record, opened->root->path);
}

static void judge_opened(inquiry *state, const live_object *root)
{
    process model;
    process_plugin *plugin = observe(state, &model, root);
    if (!plugin)
        return;
    self_find_rivals(&state->self, plugin);
    process_hooks hooks = load_findings_know_hooks(state->memory, plugin);
    hooks.taken = state->hooks.taken;
    model.hooks = &hooks;
    const size_t known = state->found.count;
    load_findings_add(&state->found, &model, plugin,
                      (load_subject){.path = state->span->record->path, .foreign = true});
    for (size_t i = known; i < state->found.count; i++) {
        load_finding *one = &state->found.items[i];
        if (one->weight < WEIGHT_ERROR)
            continue;
        if (is_its_doing(state, plugin->load)) {
            records_add_misbound(root->path);
            break;
        }
        one->weight = WEIGHT_WARNING;
    }
    const ldso_object *hooking = hooks_find_library(&plugin->load->added, NULL);
    if (hooking && !state->span->record->handle)
        record_set_hooking(state->span->record, live_of(hooking));
}

/* Judges whatever came in the meantime, other than through mcaload. */
static void judge_all_opened(inquiry *state, const live_view *view)
{
    const load_entry *record = state->span->record;
    const live_objects objects = view->objects;
    const unsigned long long loads = state->after.loaded.loads - state->span->before.loaded.loads;
    for (size_t i = 0; i < objects.count; i++) {
        const live_object *object = objects.items[i];
        const void *dynamic = object->file.elf.dynamic;
        if ((record->handle ? object->recent : objects.count - i <= loads) && !object->needed_by &&
            !record_brought(record, dynamic) && !records_brought(dynamic))
            judge_opened(state, object);
    }
}

/* Opening a file that is loaded leaves no trace, so to hold its name counts as opening it. */
static void judge_misbound(inquiry *state, const live_view *view)
{
    const load_entry *record = state->span->record;
    VEC_EACH(path, &state->misbound) {
        const live_object *object = live_named(view, *path);
        if (object && !record_brought(record, object->file.elf.dynamic) &&
            names_file(view, record, *path))
            judge_opened(state, object);
    }
}

static bool has_ucx(const live_view *view)
{
    VEC_EACH(object, &view->objects)
        if (hooks_are_placed_by(&(*object)->file.elf))
            return true;
    return false;
}

static void judge_text(inquiry *state, const live_view *view, uintptr_t address)
{
    const live_object *root = live_at(view, address);
    process model;
    process_plugin *plugin = root ? observe(state, &model, root) : NULL;
    if (!plugin)
        return;
    const process_hooks hooks = {.overwritten = state->hooks.overwritten,
                                 .added = state->hooks.added,
                                 .ucx_is_loaded = has_ucx(view),
                                 .switched_off = true};
    load_findings all = {0};
    model.hooks = &hooks;
    load_findings_add(&all, &model, plugin, (load_subject){.path = plugin->path, .foreign = true});
    VEC_EACH(one, &all)
        if (one->rule->loading.about_hooks)
            VEC_PUSH(state->memory, &state->found, *one);
}

static void inquire(inquiry *state)
{
    const side_effects_span *span = state->span;
    const load_entry *record = span->record;
    const bool opened =
        record->powers.opens_files && state->after.loaded.loads != span->before.loaded.loads;
    const bool patched = state->hooks.overwritten.count || state->hooks.added.count;
    self_model *self = &state->self;
    if (!(opened || patched || state->misbound.count) ||
        !self_open(state->memory, records_find_origin, record, self))
        return;
    const uintptr_t address = (uintptr_t)record->brought.items[0].dynamic;
    scan_filter wish = {.since = opened ? &span->before.loaded : NULL,
                        .libraries = state->misbound};
    if (patched)
        VEC_PUSH(state->memory, &wish.symbols, elf_name_hash(known_first(KNOWN_HOOKER)->names));
    if (record->handle && VEC_PUSH(state->memory, &wish.addresses, address))
        self_widen(self, &wish);
    else if (!record->handle)
        self_enter(self, record->space.root, record->founders);
    const live_view *view = record->handle ? &self->view : &self->inside;
    if (patched)
        judge_text(state, view, address);
    if (opened)
        judge_all_opened(state, view);
    judge_misbound(state, view);
}

static const char *tell(const inquiry *state, const load_finding *one)
{
    return text_format(state->memory, "after %s, %s%s", state->span->step,
                       one->rule->loading.about_hooks ? "" : "in a file that it opened itself, ",
                       load_finding_text(state->memory, one));
}

static const char *way_out(const inquiry *state, const rule *broken)
{
    if (broken->loading.cure)
        return broken->loading.cure;
    const char *cure = broken->about_symbols ? "hide the symbol" : "use one copy";
    if (!state->span->record->handle)
        return text_format(state->memory, "%s, or accept this with mcaload_verify=warn", cure);
    return text_format(state->memory, "%s, or try %s=namespace", cure,
                       state->span->record->parameter);
}

static void log_findings(const inquiry *state)
{
    const side_effects_span *span = state->span;
    VEC_EACH(one, &state->found)
        if (record_is_news(span->record, one->key))
            logger_line(span->policy->log,
                        one->weight == WEIGHT_NOTE ? MCALOAD_LOG_INFO : MCALOAD_LOG_WARNING, "%s",
                        tell(state, one));
    if (span->record->powers.writes_text && !state->after.text.known &&
        record_is_news(span->record, "text"))
        logger_line(span->policy->log, MCALOAD_LOG_INFO,
                    "cannot look for hooks, since the C library's file cannot be read or has been "
                    "replaced");
}

/* A hook that is not given back leads into the file, which must then stay. */
static void settle_lost_hooks(const inquiry *state, bool give_back)
{
    VEC_EACH(older, &state->lost.all) {
        const patch *newer = patches_find_overlap(&state->after.text, older);
        if ((!give_back || !patch_restore(older, newer)) && newer)
            record_add_hook(state->span->record, newer);
    }
}

isolate_result side_effects_judge(arena *memory, const side_effects_span *span,
                                  mcaload_error *error)
{
    const bool certain = span->certain;
    load_entry *record = span->record;
    const char *verdict = record_verdict(record->key);
    inquiry state = {
        .span = span, .memory = memory, .after = side_effects_snapshot(memory, record->powers)};
    if (record->powers.opens_files && (span->is_first || !certain))
        state.misbound = records_list_misbound(memory);
    compare_text(&state);
    inquire(&state);
    const load_finding *worst = span->policy->verify == VERIFY_REFUSE
                                    ? load_findings_worst(&state.found, WEIGHT_ERROR)
                                    : NULL;
    const char *refusal =
        worst ? text_format(memory, "%s; %s", tell(&state, worst), way_out(&state, worst->rule))
              : verdict;
    self_close(&state.self);
    settle_lost_hooks(&state, refusal && certain);
    if (memory->failed) {
        error_write(error, "out of memory");
        return ISOLATE_NO_MEMORY;
    }
    if (refusal) {
        error_write(error, "%s", refusal);
        if (certain && !verdict)
            record_condemn(record, refusal);
        return ISOLATE_REFUSED;
    }
    log_findings(&state);
    if (!certain || span->is_first)
        record_set_look(record, &state.after);
    return ISOLATE_OPENED;
}
