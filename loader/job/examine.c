#include "job/examine.h"

#include "job/history.h"
#include "ldso/static_tls.h"
#include "model/runtime.h"
#include "rules/engine/pass.h"

/* A reference of a loaded object, and what is known of where it landed. */
typedef struct object_use {
    const replay_load *load;
    process_plugin *plugin;
    ldso_object *referrer;
    landing where;
} object_use;

/* A namespace has a pass for what it loaded, one for what it failed to, and one for the calls that
 * nothing defines. Kept apart, their cases are never gathered into one finding. */
typedef struct space_passes {
    rules_pass loaded, failed, unresolved;
    process failed_process, unresolved_process;
} space_passes;

typedef struct examiner {
    arena *memory;
    examination *result;
    replay *replay;
    why_search *why;
    const preset_list *presets;
    bool keeps_bindings;
    VEC(space_passes *) spaces;
    VEC(object_use) postponed; /* references that cannot be judged until the last load */
    map uncalled;           /* the names of lazy calls that were never made, and would go astray */
    map failures;           /* the replay_load of each ldso_load that failed */
    ldso_tls_room tls_room; /* after the dlopens so far; zero until it is first needed */
    ldso_scope tls_takers;  /* the objects that they put there */
} examiner;

static space_passes *passes_of(examiner *exam, replay_space *space)
{
    while (exam->spaces.count <= space->number) {
        space_passes *passes = ARENA_NEW(exam->memory, space_passes);
        if (!passes || !VEC_PUSH(exam->memory, &exam->spaces, passes))
            return NULL;
        process *model = &exam->replay->spaces.items[exam->spaces.count - 1]->model;
        passes->failed_process = passes->unresolved_process = *model;
        passes->loaded = rules_begin(model);
        passes->failed = rules_begin(&passes->failed_process);
        passes->unresolved = rules_begin(&passes->unresolved_process);
    }
    return exam->spaces.items[space->number];
}

static void judge(examiner *exam, rules_pass *pass, const object_use *use, const ldso_binding *link)
{
    rule_binding binding = rules_prepare(pass, use->plugin, use->load->load, link);
    binding.facts.observed = use->where.basis == LANDING_OBSERVED;
    *(binding.facts.observed ? &exam->result->observed : &exam->result->predicted) += 1;
    rules_apply_to_binding(pass, &binding);
    if (use->where.basis == LANDING_UNCALLED && link->landed.object != binding.facts.meant.object)
        map_add(exam->memory, &exam->uncalled, &link->query.name, sizeof link->query.name);
    why_add_binding(exam->why, link, binding.facts.observed);
    if (exam->keeps_bindings && binding.facts.landed.object)
        VEC_PUSH(exam->memory, &exam->result->bindings,
                 (history_binding){link->referrer, link->reference, binding.facts.landed,
                                   use->where.basis == LANDING_UNCALLED});
}

/* Judges a reference. Returns false if that must wait for a later load. */
static bool try_to_judge(examiner *exam, const object_use *use, bool last_chance)
{
    const landing *where = &use->where;
    space_passes *passes = exam->spaces.items[use->load->space->number];
    const bool real_only = where->call || where->reference->query.real_only;
    if (where->basis == LANDING_OBSERVED) {
        const replay_object *definer = &exam->replay->objects[where->definer];
        ldso_binding link = {use->referrer,
                             where->reference,
                             where->reference->query,
                             {definer->object, where->symbol}};
        link.query.real_only = real_only;
        if (definer->object && (!definer->load || definer->load->space == use->load->space))
            judge(exam, &passes->loaded, use, &link);
        return definer->object != NULL;
    }
    if (where->basis == LANDING_UNKNOWN)
        return true;
    const ldso_binding link =
        ldso_bind(use->load->load, use->referrer, where->reference, real_only);
    if (link.landed.object)
        judge(exam, &passes->loaded, use, &link);
    else if (last_chance && ldso_is_fatal(&link) && !exam->replay->has_blanks)
        judge(exam, &passes->unresolved, use, &link);
    return link.landed.object || where->basis != LANDING_UNCALLED;
}

static void examine_bindings(examiner *exam, const replay_load *load, process_plugin *plugin)
{
    VEC_EACH(added, &load->added) {
        arena scratch = {0};
        const landings list = landing_read(&scratch, &exam->replay->layout, (*added)->traced);
        VEC_EACH(where, &list) {
            const object_use use = {load, plugin, (*added)->object, *where};
            if (!try_to_judge(exam, &use, false))
                VEC_PUSH(exam->memory, &exam->postponed, use);
        }
        exam->memory->failed |= scratch.failed;
        arena_free(&scratch);
    }
}

static const char *path_of(const replay_load *load)
{
    return load->load->root    ? load->load->root->path
           : load->step->asked ? load->step->asked
                               : load->step->objects.items[0]->name;
}

static ldso_bindings find_unresolved(const examiner *exam, ldso_load *load, bool lazy_too)
{
    ldso_bindings bindings = exam->replay->has_blanks ? (ldso_bindings){0} : ldso_relocate(load);
    VEC_KEEP(link, &bindings, ldso_is_fatal(link) && (lazy_too || !ldso_is_lazy(link)));
    return bindings;
}

static ldso_tls_room *tls_room(examiner *exam)
{
    if (!exam->tls_room.size)
        exam->tls_room = ldso_tls_room_of(&exam->replay->spaces.items[0]->host);
    return &exam->tls_room;
}

/* Takes the static TLS of a dlopen that succeeded, and is not committed yet. */
static void take_tls(examiner *exam, ldso_load *load)
{
    ldso_tls_place(tls_room(exam), load);
    const ldso_tls_uses uses = ldso_tls_uses_of(load, ELF_USE_STATIC_TLS);
    VEC_EACH(use, &uses)
        if (!use->definer->resident)
            VEC_PUSH(exam->memory, &exam->tls_takers, use->definer);
}

/* Returns the unresolved references that made the load fail, or else sets another cause. ld.so
 * tells an auditor only that a load failed, so the cause is found in the files. */
static ldso_bindings find_cause(examiner *exam, process_plugin *plugin)
{
    ldso_bindings unresolved = find_unresolved(exam, plugin->load, false);
    if (unresolved.count)
        return unresolved;
    ldso_tls_room room = *tls_room(exam);
    plugin->seen.lacks_tls = exam->replay->has_blanks ? NULL : ldso_tls_place(&room, plugin->load);
    plugin->seen.tls_takers = exam->tls_takers;
    if (plugin->seen.lacks_tls)
        return unresolved;
    /* Then the program must have asked for RTLD_NOW. */
    unresolved = find_unresolved(exam, plugin->load, true);
    plugin->seen.failed_unexplained = !unresolved.count;
    plugin->seen.has_blanks = exam->replay->has_blanks;
    return unresolved;
}

/* Adds at least one case that says why the load failed. */
static void examine_failure(examiner *exam, replay_load *load, space_passes *passes)
{
    passes->failed_process.host_roots = load->space->model.host_roots;
    passes->failed_process.program = load->space->model.program;
    process_plugin *plugin = process_add_plugin(&passes->failed_process, path_of(load), load->load);
    if (!plugin)
        return;
    plugin->observed = true;
    plugin->seen.opener = load->opener ? load->opener->object : NULL;
    map_put(exam->memory, &exam->failures, &load->load, sizeof load->load, load);
    /* A name that dlopen was given is looked for as its caller would. */
    VEC_EACH(fault, &load->load->faults)
        if (!fault->requester && fault->kind == LDSO_MISSING_LIBRARY && load->opener)
            fault->requester = load->opener->object;
    const ldso_bindings unresolved =
        load->load->broken ? (ldso_bindings){0} : find_cause(exam, plugin);
    rules_apply_to_files(&passes->failed, plugin);
    VEC_EACH(link, &unresolved) {
        const rule_binding binding = rules_prepare(&passes->failed, plugin, load->load, link);
        rules_apply_to_binding(&passes->failed, &binding);
    }
}

/* Returns whether the program failed to start for want of a symbol. The files must show that: a
 * recording that merely ends before relocation was seen may be of a crash in a constructor. */
static bool failed_to_start(const examiner *exam, const replay_load *load)
{
    const char *binds_now = trace_setting(&exam->replay->trace->environment, "LD_BIND_NOW");
    return load->is_start && !exam->replay->trace->remote &&
           !load->step->objects.items[0]->relocated &&
           find_unresolved(exam, load->load, binds_now && *binds_now).count;
}

static bool may_have_died_in(const trace *traced, const trace_step *load)
{
    if (traced->remote || traced->exited || traced->gap || load->returned)
        return false;
    for (size_t i = traced->steps.count; traced->steps.items[--i] != load;)
        if (traced->steps.items[i]->kind == TRACE_CLOSE ||
            (traced->steps.items[i]->kind == TRACE_LOAD && traced->steps.items[i]->objects.count))
            return false;
    return true;
}

const host_preset *examine_preset_of(const examination *examined, const ldso_object *object)
{
    return map_get(&examined->presets, &object->file, sizeof object->file);
}

/* A real process shows how its host opens plugins, but not what the host means by that. */
static void recognise_plugin(examiner *exam, const replay_load *load)
{
    const ldso_object *root = load->is_start ? NULL : load->load->root;
    for (size_t i = 0; root && i < exam->presets->count; i++) {
        const host_preset *preset = exam->presets->items[i];
        const char *name = path_name(root->path);
        if (preset_matches(preset, name) &&
            preset_recognises(exam->memory, preset, root->path, root->file)) {
            load->space->model.habits.overrides_data |= preset->habits.overrides_data;
            map_put(exam->memory, &exam->result->presets, &root->file, sizeof root->file,
                    (void *)(uintptr_t)preset);
            return;
        }
    }
}

static void examine_load(examiner *exam, replay_load *load)
{
    space_passes *passes = passes_of(exam, load->space);
    const ldso_object *opener = load->opener ? load->opener->object : NULL;
    why_add_load(exam->why, load->load, (why_opening){opener, load->step->asked, load->is_start});
    load->failed = load->failed || failed_to_start(exam, load);
    recognise_plugin(exam, load);
    if (passes && load->failed && !load->is_blind)
        examine_failure(exam, load, passes);
    process_plugin *plugin =
        passes && !load->failed ? process_add_plugin(&load->space->model, path_of(load), load->load)
                                : NULL;
    if (!plugin)
        return;
    if (exam->replay->trace->activity)
        load->constructor_order = ldso_relocation_order(load->load);
    if (!load->is_start)
        take_tls(exam, load->load);
    plugin->observed = true;
    plugin->seen =
        (observed_load){.opener = opener,
                        .asked = load->step->asked,
                        .may_have_died = may_have_died_in(exam->replay->trace, load->step)};
    rules_apply_to_files(&passes->loaded, plugin);
    examine_bindings(exam, load, plugin);
}

static examine_basis basis_of(const examiner *exam, rule_finding *finding)
{
    /* Which files were loaded is always seen. */
    finding->observed |= !finding->rule->about_symbols;
    if (finding->observed)
        return BASIS_OBSERVED;
    VEC_EACH(the_case, &finding->cases)
        if (!map_get(&exam->uncalled, &the_case->subject, sizeof the_case->subject))
            return BASIS_INFERRED;
    return BASIS_UNCALLED;
}

static const replay_load *failure_of(const examiner *exam, const rule_finding *finding)
{
    const process_plugins *plugins = &finding->plugins;
    const ldso_load *latest = plugins->count ? plugins->items[plugins->count - 1]->load : NULL;
    return map_get(&exam->failures, &latest, sizeof latest);
}

/* Finishes a pass over a namespace, and keeps the findings that suit its basis. */
static void collect(examiner *exam, rules_pass *pass, examine_basis basis)
{
    if (basis != BASIS_OBSERVED && !pass->findings.count && !pass->pools.count)
        return;
    rules_finish(pass);
    VEC_EACH(slot, &pass->findings) {
        examine_finding found = {*slot, pass,
                                 basis == BASIS_OBSERVED ? basis_of(exam, *slot) : basis,
                                 failure_of(exam, *slot)};
        if (basis == BASIS_OBSERVED || (found.finding->rule->job.explains_failure &&
                                        (found.load || basis == BASIS_UNRESOLVED)))
            VEC_PUSH(exam->memory, &exam->result->findings, found);
    }
}

void examine_facts(ldso_world *world, process_observed facts, examine_basis basis,
                   examine_findings *findings)
{
    struct {
        rules_pass pass;
        process model;
        ldso_space host;
        process_observed observed;
    } *apart = arena_alloc(world->memory, 1, sizeof *apart);
    if (!apart)
        return;
    apart->host.world = world;
    apart->observed = facts;
    apart->model = (process){.memory = world->memory,
                             .world = world,
                             .host = &apart->host,
                             .mode = MCALOAD_MODE_LOCAL,
                             .observed = &apart->observed};
    apart->pass = rules_begin(&apart->model);
    rules_finish(&apart->pass);
    VEC_EACH(finding, &apart->pass.findings)
        VEC_PUSH(world->memory, findings, (examine_finding){*finding, &apart->pass, basis, NULL});
}

static void examine_identities(examiner *exam)
{
    process_observed observed = {0};
    for (size_t i = 0; i < exam->replay->trace->objects.count; i++) {
        const replay_object *object = &exam->replay->objects[i];
        if (!object->ours && object->identity.doubt &&
            object->identity.doubt != IDENTITY_OUT_OF_REACH)
            VEC_PUSH(exam->memory, &observed.changed,
                     (observed_file){object->traced->name, object->traced->identity.build_id,
                                     object->identity});
    }
    if (observed.changed.count)
        examine_facts(exam->replay->world, observed, BASIS_COVERAGE, &exam->result->findings);
}

static void examine_last_load(examiner *exam)
{
    const size_t count = exam->replay->loads.count;
    const replay_load *last = count > 1 ? exam->replay->loads.items[count - 1] : NULL;
    if (!last || last->failed || !may_have_died_in(exam->replay->trace, last->step))
        return;
    /* libc opens libgcc_s for a crash handler's backtrace, and looks up names unaudited. */
    if (last->opener && runtime_is_libc(&last->opener->identity.file->elf))
        return;
    examine_facts(exam->replay->world, (process_observed){.last_load = last->load->root},
                  BASIS_LAST_LOAD, &exam->result->findings);
}

examination *examine_trace(ldso_world *world, const trace *traced, const examine_context *context)
{
    arena *memory = world->memory;
    examination *result = ARENA_NEW(memory, examination);
    if (!result || !replay_begin(world, traced, &result->replay))
        return NULL;
    examiner exam = {.memory = memory,
                     .result = result,
                     .replay = &result->replay,
                     .why = context->why,
                     .presets = context->presets,
                     .keeps_bindings = context->keeps_bindings || !context->succeeded};
    result->history.succeeded = context->succeeded;
    result->history.crashed = context->crashed && !traced->exited;
    result->history.cut_short =
        context->gave_status && !traced->exited && !traced->gap && !traced->activity;
    for (replay_load *load; (load = replay_next(exam.replay));)
        examine_load(&exam, load);
    for (size_t i = 0; i < exam.spaces.count; i++)
        exam.spaces.items[i]->unresolved_process = exam.replay->spaces.items[i]->model;
    VEC_EACH(use, &exam.postponed)
        try_to_judge(&exam, use, true);
    VEC_EACH(passes, &exam.spaces) {
        collect(&exam, &(*passes)->loaded, BASIS_OBSERVED);
        collect(&exam, &(*passes)->failed, BASIS_FAILED_LOAD);
        collect(&exam, &(*passes)->unresolved, BASIS_UNRESOLVED);
    }
    if (!context->succeeded)
        result->history.bindings = result->bindings;
    history_complete(&result->history, exam.replay);
    examine_facts(world, (process_observed){.history = &result->history}, BASIS_HISTORY,
                  &result->findings);
    examine_last_load(&exam);
    examine_identities(&exam);
    return memory->failed ? NULL : result;
}
