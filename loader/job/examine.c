#include "job/examine.h"

#include "job/failure.h"
#include "model/runtime.h"
#include "rules/engine/pass.h"

/* A binding that cannot be judged until the last load. */
typedef struct postponed {
    const replay_load *load;
    process_plugin *plugin;
    ldso_object *referrer;
    landing where;
} postponed;

/* A namespace has a pass for what it loaded, one for what it failed to, and one for the calls that
 * nothing defines. Kept apart, their cases are never gathered into one finding. */
typedef struct space_passes {
    rules_pass loaded, failed, unresolved;
    process failed_process, unresolved_process;
} space_passes;

typedef struct examiner {
    arena *memory;
    examination *result;
    replay *again;
    why_search *why;
    VEC(space_passes *) spaces;
    VEC(postponed) later;
    map uncalled; /* the names of lazy calls that were never made, and would go astray */
    map failures; /* the replay_load of each ldso_load that failed */
    failure_tls tls;
} examiner;

static space_passes *passes_of(examiner *work, replay_space *space)
{
    while (work->spaces.count <= space->number) {
        space_passes *passes = ARENA_NEW(work->memory, space_passes);
        if (!passes || !VEC_PUSH(work->memory, &work->spaces, passes))
            return NULL;
        process *model = &work->again->spaces.items[work->spaces.count - 1]->model;
        passes->failed_process = passes->unresolved_process = *model;
        passes->loaded = rules_begin(model);
        passes->failed = rules_begin(&passes->failed_process);
        passes->unresolved = rules_begin(&passes->unresolved_process);
    }
    return work->spaces.items[space->number];
}

static void judge(examiner *work, rules_pass *pass, const postponed *one, const ldso_binding *link)
{
    rule_binding binding = rules_prepare(pass, one->plugin, one->load->load, link);
    binding.facts.observed = one->where.basis == LANDING_OBSERVED;
    *(binding.facts.observed ? &work->result->observed : &work->result->predicted) += 1;
    rules_apply_to_binding(pass, &binding);
    if (one->where.basis == LANDING_UNCALLED && link->landed.object != binding.facts.meant.object)
        map_add(work->memory, &work->uncalled, &link->query.name, sizeof link->query.name);
    why_add_binding(work->why, link, binding.facts.observed);
}

/* False if it must wait for a later load. */
static bool try_landing(examiner *work, const postponed *one, bool last_chance)
{
    const landing *where = &one->where;
    space_passes *passes = work->spaces.items[one->load->space->number];
    const bool real_only = where->call || where->reference->query.real_only;
    if (where->basis == LANDING_OBSERVED) {
        const replay_object *definer = &work->again->objects[where->definer];
        ldso_binding link = {one->referrer,
                             where->reference,
                             where->reference->query,
                             {definer->object, where->symbol}};
        link.query.real_only = real_only;
        if (definer->object && (!definer->load || definer->load->space == one->load->space))
            judge(work, &passes->loaded, one, &link);
        return definer->object != NULL;
    }
    if (where->basis == LANDING_UNKNOWN)
        return true;
    const ldso_binding link =
        ldso_bind(one->load->load, one->referrer, where->reference, real_only);
    if (link.landed.object)
        judge(work, &passes->loaded, one, &link);
    else if (last_chance && ldso_is_fatal(&link) && !work->again->has_blanks)
        judge(work, &passes->unresolved, one, &link);
    return link.landed.object || where->basis != LANDING_UNCALLED;
}

static void examine_bindings(examiner *work, const replay_load *load, process_plugin *plugin)
{
    VEC_EACH(known, &load->added) {
        arena scratch = {0};
        const landings all = landing_read(&scratch, &work->again->layout, (*known)->seen);
        VEC_EACH(where, &all) {
            const postponed one = {load, plugin, (*known)->object, *where};
            if (!try_landing(work, &one, false))
                VEC_PUSH(work->memory, &work->later, one);
        }
        work->memory->failed |= scratch.failed;
        arena_free(&scratch);
    }
}

static const char *path_of(const replay_load *load)
{
    return load->load->root    ? load->load->root->path
           : load->step->asked ? load->step->asked
                               : load->step->objects.items[0]->name;
}

/* True if the load did fail, and the files show why. A recording that merely ends before an object
 * was seen relocated may be of a crash in a constructor. */
static bool examine_failure(examiner *work, replay_load *load, space_passes *passes)
{
    const trace_objects *objects = &load->step->objects;
    const bool stillborn = load == work->again->loads.items[0] && !work->again->seen->memory &&
                           !objects->items[0]->relocated && !work->again->has_blanks;
    if (!load->failed && !(stillborn && failure_is_certain(load->load)))
        return false;
    load->failed = true;
    passes->failed_process.host_roots = load->space->model.host_roots;
    passes->failed_process.program = load->space->model.program;
    process_plugin *plugin = process_add_plugin(&passes->failed_process, path_of(load), load->load);
    if (plugin) {
        map_put(work->memory, &work->failures, &load->load, sizeof load->load, load);
        failure_explain(&passes->failed, work->again, &work->tls, load, plugin);
    }
    return true;
}

static bool may_have_died_in(const trace *seen, const trace_step *load)
{
    if (seen->memory || seen->exited || seen->gap || load->used)
        return false;
    for (size_t i = seen->steps.count; seen->steps.items[--i] != load;)
        if (seen->steps.items[i]->kind == TRACE_CLOSE ||
            (seen->steps.items[i]->kind == TRACE_LOAD && seen->steps.items[i]->objects.count))
            return false;
    return true;
}

static void examine_load(examiner *work, replay_load *load)
{
    space_passes *passes = passes_of(work, load->space);
    const ldso_object *opener = load->opener ? load->opener->object : NULL;
    why_add_load(work->why, load->load,
                 (why_opening){opener, load->step->asked, load == work->again->loads.items[0]});
    if (!passes || examine_failure(work, load, passes))
        return;
    process_plugin *plugin = process_add_plugin(&load->space->model, path_of(load), load->load);
    if (!plugin)
        return;
    if (load != work->again->loads.items[0])
        failure_take_tls(&work->tls, work->again, load);
    plugin->observed = true;
    plugin->seen =
        (observed_load){.opener = opener,
                        .asked = load->step->asked,
                        .may_have_died = may_have_died_in(work->again->seen, load->step)};
    rules_apply_to_files(&passes->loaded, plugin);
    examine_bindings(work, load, plugin);
}

static examine_basis basis_of(const examiner *work, rule_finding *finding)
{
    /* Which files were loaded is always seen. */
    finding->observed |= !finding->rule->about_symbols;
    if (finding->observed)
        return BASIS_OBSERVED;
    VEC_EACH(one, &finding->cases)
        if (!map_get(&work->uncalled, &one->subject, sizeof one->subject))
            return BASIS_INFERRED;
    return BASIS_UNCALLED;
}

static const replay_load *failure_of(const examiner *work, const rule_finding *finding)
{
    const process_plugins *plugins = &finding->plugins;
    const ldso_load *latest = plugins->count ? plugins->items[plugins->count - 1]->load : NULL;
    return map_get(&work->failures, &latest, sizeof latest);
}

static void collect(examiner *work, rules_pass *pass, examine_basis basis)
{
    if (basis != BASIS_OBSERVED && !pass->process->observed && !pass->findings.count &&
        !pass->pools.count)
        return;
    rules_finish(pass);
    VEC_EACH(slot, &pass->findings) {
        examine_finding one = {*slot, pass, basis == BASIS_OBSERVED ? basis_of(work, *slot) : basis,
                               failure_of(work, *slot)};
        if (basis == BASIS_OBSERVED || basis >= BASIS_LAST_LOAD ||
            (one.finding->rule->job.explains_failure && (one.load || basis == BASIS_UNRESOLVED)))
            VEC_PUSH(work->memory, &work->result->findings, one);
    }
}

rules_pass *examine_begin_apart(ldso_world *world, process_observed observed)
{
    struct apart {
        rules_pass pass;
        process model;
        ldso_space host;
        process_observed observed;
    } *all = ARENA_NEW(world->memory, struct apart);
    if (!all)
        return NULL;
    all->host.world = world;
    all->observed = observed;
    all->model = (process){.memory = world->memory,
                           .world = world,
                           .host = &all->host,
                           .mode = MCALOAD_MODE_LOCAL,
                           .observed = &all->observed};
    all->pass = rules_begin(&all->model);
    return &all->pass;
}

static void examine_identities(examiner *work)
{
    process_observed observed = {0};
    for (size_t i = 0; i < work->again->seen->objects.count; i++) {
        const replay_object *object = &work->again->objects[i];
        if (!object->ours && object->identity.doubt)
            VEC_PUSH(work->memory, &observed.changed,
                     (observed_file){object->seen->name, object->seen->identity.build_id,
                                     object->identity});
    }
    rules_pass *pass =
        observed.changed.count ? examine_begin_apart(work->again->world, observed) : NULL;
    if (pass)
        collect(work, pass, BASIS_COVERAGE);
}

static void examine_last_load(examiner *work)
{
    const replay_load *last = work->again->loads.count > 1
                                  ? work->again->loads.items[work->again->loads.count - 1]
                                  : NULL;
    if (!last || last->failed || !may_have_died_in(work->again->seen, last->step))
        return;
    /* libc opens libgcc_s for a crash handler's backtrace, and looks up names unaudited. */
    if (last->opener && runtime_is_libc(&last->opener->identity.file->elf))
        return;
    rules_pass *pass =
        examine_begin_apart(work->again->world, (process_observed){.last_load = last->load->root});
    if (pass)
        collect(work, pass, BASIS_LAST_LOAD);
}

examination *examine_trace(ldso_world *world, const trace *seen, why_search *why)
{
    arena *memory = world->memory;
    examination *result = ARENA_NEW(memory, examination);
    if (!result || !replay_begin(world, seen, &result->again))
        return NULL;
    examiner work = {.memory = memory, .result = result, .again = &result->again, .why = why};
    for (replay_load *load; (load = replay_next(work.again));)
        examine_load(&work, load);
    for (size_t i = 0; i < work.spaces.count; i++)
        work.spaces.items[i]->unresolved_process = work.again->spaces.items[i]->model;
    VEC_EACH(one, &work.later)
        try_landing(&work, one, true);
    VEC_EACH(passes, &work.spaces) {
        collect(&work, &(*passes)->loaded, BASIS_OBSERVED);
        collect(&work, &(*passes)->failed, BASIS_FAILED_LOAD);
        collect(&work, &(*passes)->unresolved, BASIS_UNRESOLVED);
    }
    examine_last_load(&work);
    examine_identities(&work);
    return memory->failed ? NULL : result;
}
