#include "job/diagnosis.h"

#include "base/spelling.h"

#include "rules/engine/phrase.h"

/* A finding, and all the processes that have it. */
typedef struct merged {
    const weighed *first;
    rank_set ranks;
    string_vec programs;
    size_t processes;
    map counted; /* the programs and processes */
} merged;

const char *diagnosis_exclusion(const job_group *group, const ldso_object *plugin)
{
    arena *memory = group->examined->replay.world->memory;
    const host_preset *preset = examine_preset_of(group->examined, plugin);
    const preset_names names = preset && preset->variable_prefix
                                   ? preset_names_of(memory, preset, path_name(plugin->path))
                                   : (preset_names){0};
    if (!names.name || !is_name(names.name, "_-") || !is_name(names.framework, "_-"))
        return NULL;
    return text_format(memory, "exclude %s in the list %s%s, as with %s%s=^%s", names.name,
                       preset->mca_prefix, names.framework, preset->mca_prefix, names.framework,
                       names.name);
}

static const char *default_avoid(const weighed *item)
{
    const examine_finding *found = &item->found;
    const rules_pass *pass = found->pass;
    const rule_finding *finding = found->finding;
    const rule_case *the_case = finding->cases.items;
    const ldso_object *definer = finding->rule->about_symbols ? the_case->landed.object : NULL;
    if ((found->basis == BASIS_FAILED_LOAD || found->basis == BASIS_UNRESOLVED) && definer &&
        definer->sibling)
        return SAY("have %s opened with RTLD_GLOBAL first, or add it to LD_PRELOAD",
                   process_name_of(definer));
    if (found->basis == BASIS_FAILED_LOAD)
        return finding->severity == MCALOAD_SEVERITY_NOTE
                   ? "nothing is needed, if the job can do without it"
               : the_case->fault && the_case->fault->kind == LDSO_MISSING_LIBRARY &&
                       !strchr(the_case->subject, '/')
                   ? SAY("add the directory that has %s to LD_LIBRARY_PATH", the_case->subject)
                   : "only by the fix, or by doing without what failed to load";
    const ldso_object *root = the_case->landed.object && the_case->landed.object->sibling
                                  ? the_case->landed.object
                                  : NULL;
    while (root && root->loader)
        root = root->loader;
    root = root || !the_case->plugin ? root : the_case->plugin->load->root;
    if (!root || root == pass->process->program)
        return RULE_ONLY_BY_FIX;
    const char *exclusion = item->group ? diagnosis_exclusion(item->group, root) : NULL;
    return exclusion ? exclusion : SAY("keep %s out of the job", process_name_of(root));
}

static const char *merge_key(const rules_pass *pass, const rule_finding *finding)
{
    text key = {.memory = pass->memory};
    text_add(&key, "%s %d %d", builder_key_of(pass, finding), finding->severity,
             finding->cases.items->kind);
    VEC_EACH(file, &finding->files)
        text_add(&key, "\n%s", *file);
    return text_string(&key);
}

static void add_group(arena *memory, merged *merge, const job_group *group)
{
    ranks_merge(memory, &merge->ranks, &group->ranks);
    phrase_add_distinct(memory, &merge->counted, &merge->programs,
                        path_name(group->trace->program));
    VEC_EACH(number, &group->numbers)
        merge->processes += map_add(memory, &merge->counted, number, sizeof *number);
}

static const char *where(const rules_pass *pass, const merged *merge)
{
    const char *programs = phrase_list(pass, &merge->programs, 3);
    if (merge->ranks.count)
        return SAY("%s of %s", ranks_phrase(pass->memory, &merge->ranks), programs);
    return merge->processes > 1
               ? SAY("%zu processes of %s", merge->processes, programs)
               : SAY("%s (process %ld)", programs, merge->first->group->trace->pid);
}

static const char *observed_part(const rules_pass *pass, const rule_finding *finding)
{
    size_t observed = 0;
    VEC_EACH(the_case, &finding->cases)
        observed += the_case->observed;
    return finding->rule->about_symbols && observed < finding->cases.count
               ? SAY(", for %zu of %zu references; the rest are predicted", observed,
                     finding->cases.count)
               : "";
}

static const char *failure_words(const job *the_job, const rules_pass *pass, const merged *merge)
{
    const replay_load *load = merge->first->found.load;
    const ldso_object *root = load->load->root;
    if (load->is_start)
        return SAY("observed in %s, which could not start", where(pass, merge));
    return SAY("observed in %s: dlopen of %s failed%s", where(pass, merge),
               path_name(root                ? root->path
                         : load->step->asked ? load->step->asked
                                             : "it"),
               the_job->outcome == JOB_SUCCEEDED ? ", and the job succeeded without it" : "");
}

static const char *when_words(const job *the_job, const rules_pass *pass, const merged *merge)
{
    const examine_finding *found = &merge->first->found;
    if (!merge->first->group)
        return "observed in this job";
    switch (found->basis) {
    case BASIS_INFERRED:
        return SAY("predicted from what was loaded in %s", where(pass, merge));
    case BASIS_UNCALLED:
        return SAY("predicted for %s: the calls are bound lazily, and none was made",
                   where(pass, merge));
    case BASIS_UNRESOLVED:
        return SAY("predicted for %s: the first such call ends it with status 127%s",
                   where(pass, merge),
                   found->finding->severity == MCALOAD_SEVERITY_ERROR ? ", as this job ended" : "");
    case BASIS_FAILED_LOAD:
        return failure_words(the_job, pass, merge);
    default:
        return SAY("observed in %s%s", where(pass, merge), observed_part(pass, found->finding));
    }
}

static bool was_made_global(const trace *traced, const trace_object *object)
{
    VEC_EACH(step, &traced->steps)
        for (size_t i = 0; (*step)->kind == TRACE_GLOBAL && i < (*step)->objects.count; i++)
            if ((*step)->objects.items[i] == object)
                return true;
    return false;
}

bool diagnosis_has_returned(const job *the_job, const trace *traced, const trace_step *load)
{
    if (load->returned || (traced->exited && !the_job->status))
        return true;
    for (size_t i = traced->steps.count; traced->steps.items[--i] != load;)
        if (load->opener && traced->steps.items[i]->opener == load->opener)
            return true;
    return false;
}

static const char *mode_words(const job *the_job, const trace *traced, const trace_step *load)
{
    if (was_made_global(traced, load->objects.items[0]))
        return ", RTLD_GLOBAL";
    if (traced->remote)
        return ", not in the global scope";
    return diagnosis_has_returned(the_job, traced, load) ? ", RTLD_LOCAL" : "";
}

/* Adds a row on the dlopen that brought the object, unless `described` holds that load. */
static void add_opening_row(const job *the_job, const weighed *item, map *described,
                            const ldso_object *object)
{
    const rules_pass *pass = item->found.pass;
    const replay *replayed = &item->group->examined->replay;
    const replay_object *entry = object ? replay_object_of(replayed, object) : NULL;
    const replay_load *load = entry ? entry->load : NULL;
    if (!load || load->failed || load->is_start ||
        !map_add(pass->memory, described, &load, sizeof load))
        return;
    const bool global = was_made_global(replayed->trace, load->step->objects.items[0]);
    text row = {.memory = pass->memory};
    text_add(&row, "%s", process_name_of(load->load->root));
    if (load->opener)
        text_add(&row, ", by %s", path_name(load->opener->traced->name));
    if (!load->first)
        text_add(&row, "%s", mode_words(the_job, replayed->trace, load->step));
    text_add(&row, "%s%s", load->load->deepbind ? ", RTLD_DEEPBIND" : "",
             load->space->number ? ", in a namespace" : "");
    if (!load->first && !global && was_made_global(replayed->trace, entry->traced))
        text_add(&row, "; %s was made global later", process_name_of(object));
    phrase_add_row(pass, item->found.finding, "opened", "%s", text_string(&row));
}

/* Blames -z now for a failed load, if RTLD_LAZY would otherwise have put the failure off. */
static void blame_eager_binding(const weighed *item)
{
    rule_finding *finding = item->found.finding;
    const rules_pass *pass = item->found.pass;
    VEC_EACH(the_case, &finding->cases) {
        bool only_called = false;
        VEC_EACH(reference, &the_case->object->file->references)
            only_called |=
                reference->query.name == the_case->subject && reference->uses == ELF_USE_CALL;
        if (!only_called || !the_case->object->file->elf.bind_now)
            return;
    }
    const char *file = pick_file(finding->cases.items);
    phrase_add_row(pass, finding, "cause",
                   "%s is linked with -z now, so even RTLD_LAZY binds its calls at once", file);
    finding->fix = SAY("if this program never makes the call, link %s with -z lazy; else link it "
                       "with the library that defines it",
                       file);
}

static void add_circumstances(const job *the_job, const merged *merge)
{
    const weighed *item = merge->first;
    rule_finding *finding = item->found.finding;
    const rule_case *example = finding->cases.items;
    map described = {0};
    if (item->group && item->found.basis != BASIS_COVERAGE) {
        add_opening_row(the_job, item, &described, example->landed.object);
        add_opening_row(the_job, item, &described, example->meant.object);
        add_opening_row(the_job, item, &described, example->object);
    }
    if (item->found.basis == BASIS_FAILED_LOAD && finding->rule->about_symbols &&
        !finding->cause_is_known)
        blame_eager_binding(item);
    finding->when = when_words(the_job, item->found.pass, merge);
}

/* Says what connects the first finding with the job's failure. */
static void add_tie(const weighed *item)
{
    const unsigned suspicion = item->suspicion;
    const char *tie = suspicion & SUSPECT_AT_THE_END
                          ? "the process loaded nothing more after this, and the job failed"
                      : suspicion & SUSPECT_AT_THE_CRASH ? "the process died in one of these files"
                      : suspicion & SUSPECT_MISBOUND
                          ? "the process ran with these bindings until the job failed"
                          : "only that the job failed; the process went on after this";
    const bool is_plain =
        item->found.basis == BASIS_UNRESOLVED || (item->found.load && item->found.load->is_start);
    if ((suspicion & SUSPECT_ABOUT_THE_JOB) && !is_plain)
        phrase_add_row(item->found.pass, item->found.finding, "tie", "%s", tie);
}

rule_findings diagnosis_add_findings(job *the_job, const weighed_list *list,
                                     report_builder *builder)
{
    arena *memory = the_job->memory;
    rule_findings findings = {0};
    VEC(merged *) distinct = {0};
    map by_key = {0};
    VEC_EACH(item, list) {
        rule_finding *finding = item->found.finding;
        VEC_PUSH(memory, &findings, finding);
        if (!review_finding(item->found.pass, &builder->style, finding) || memory->failed) {
            builder->made.accepted++;
            continue;
        }
        const char *key = merge_key(item->found.pass, finding);
        bool fresh;
        merged *merge = map_obtain(memory, &by_key, key, strlen(key), sizeof *merge, &fresh);
        if (fresh && VEC_PUSH(memory, &distinct, merge))
            merge->first = item;
        if (merge && item->group)
            add_group(memory, merge, item->group);
    }
    for (size_t i = 0; i < distinct.count && !memory->failed; i++) {
        const examine_finding *found = &distinct.items[i]->first->found;
        if (!found->finding->avoid)
            found->finding->avoid = default_avoid(distinct.items[i]->first);
        add_circumstances(the_job, distinct.items[i]);
        if (!i && job_has_failed(the_job) && found->finding->severity > MCALOAD_SEVERITY_NOTE)
            add_tie(distinct.items[i]->first);
        builder_add_finding(builder, found->pass, found->finding);
    }
    return findings;
}
