#include "job/weigh.h"

#include "job/failed_loads.h"

enum {
    MOST_SUSPECTS = 3 /* that stay warnings; a large process always has some more */
};

/* What the plainest findings of a job show. The others are weighed against that. */
typedef struct known_causes {
    bool fatal;     /* an error at the very end of a process */
    bool only_hung; /* no such error but a hang, which has a cause in its turn */
    bool misbound;  /* an error in what was bound */
} known_causes;

static void cap(rule_finding *finding, mcaload_severity most)
{
    if (finding->severity > most)
        finding->severity = most;
}

const replay_object *weigh_crash_site(const job_group *group)
{
    const replay *replayed = &group->examined->replay;
    const trace_object *site = group->trace->signal
                                   ? landing_map_find(&replayed->layout, group->trace->instruction)
                                   : NULL;
    return site ? &replayed->objects[site->number] : NULL;
}

static bool involves(const rule_finding *finding, const replay_object *site)
{
    VEC_EACH(the_case, &finding->cases)
        if (site && site->object &&
            (the_case->object == site->object || the_case->landed.object == site->object))
            return true;
    return false;
}

static rule_job_weight weight_of(const weighed *item)
{
    return item->found.finding->rule->job.weight;
}

static void weigh_failed_load(const job *the_job, weighed *item, bool misbound)
{
    const failed_load_weight weight =
        failed_load_weigh(the_job, item->group, &item->found, misbound);
    cap(item->found.finding, weight.most);
    item->suspicion |= weight.at_end ? SUSPECT_AT_THE_END : 0;
}

/* Had the call been made, ld.so would have ended the process there. */
static void weigh_unresolved(const job *the_job, weighed *item)
{
    const trace *traced = item->group->trace;
    if (traced->exited || traced->remote || the_job->outcome != JOB_FAILED)
        cap(item->found.finding, traced->exited ? MCALOAD_SEVERITY_NOTE : MCALOAD_SEVERITY_WARNING);
    else if (the_job->status != JOB_LOADER_FAILED)
        cap(item->found.finding, MCALOAD_SEVERITY_WARNING);
    else
        item->suspicion |= SUSPECT_AT_THE_END;
}

/* Two builds of a library may be loaded with no reference landing in the wrong one. */
static bool names_a_binding(const rule_finding *finding)
{
    VEC_EACH(the_case, &finding->cases)
        if (finding->rule->about_symbols && the_case->subject && the_case->landed.symbol)
            return true;
    return false;
}

/* Whether linking decided the finding, so that it is the same in any host and in any order. Whoever
 * built the files ran them so. */
static bool is_built_in(const rule_finding *finding)
{
    VEC_EACH(the_case, &finding->cases)
        if (!the_case->within_tree &&
            !(finding->rule->about_symbols &&
              (!the_case->plugin || process_is_start(the_case->plugin->load))))
            return false;
    return true;
}

static void weigh_bindings(weighed *item)
{
    rule_finding *finding = item->found.finding;
    const bool happened = item->found.basis != BASIS_UNCALLED, bound = names_a_binding(finding);
    if (!happened)
        cap(finding, MCALOAD_SEVERITY_WARNING);
    item->suspicion |=
        (happened ? SUSPECT_HAPPENED : 0) | (happened && bound ? SUSPECT_MISBOUND : 0) |
        (involves(finding, weigh_crash_site(item->group)) ? SUSPECT_AT_THE_CRASH : 0) |
        (bound && weight_of(item) == JOB_FIRST_SUSPECT ? SUSPECT_FIRST : 0);
}

static void weigh_history(const job *the_job, weighed *item)
{
    if (weight_of(item) == JOB_ENDS_IT && the_job->outcome != JOB_FAILED &&
        the_job->outcome != JOB_TOLD_TO_END)
        cap(item->found.finding, MCALOAD_SEVERITY_WARNING);
    item->suspicion |=
        SUSPECT_HAPPENED | (weight_of(item) == JOB_FIRST_SUSPECT ||
                                    item->found.finding->severity == MCALOAD_SEVERITY_ERROR
                                ? SUSPECT_FIRST
                                : 0);
    const process_history *history = &item->group->examined->history;
    VEC_EACH(the_case, &item->found.finding->cases)
        item->suspicion |= the_case->at_end ? SUSPECT_AT_THE_END : 0;
    const history_object *loaded = history_find(history, item->found.finding->cases.items->object);
    if (loaded && history->last_load > loaded->loaded_at)
        item->distance = history->last_load - loaded->loaded_at;
}

/* Lowers a finding that the job survived, or that has a plainer cause beside it. */
static void weigh_against(const job *the_job, const known_causes *known, const weighed *item)
{
    rule_finding *finding = item->found.finding;
    const bool needs_cause =
        (job_has_failed(the_job) || the_job->outcome == JOB_TOLD_TO_END) && !known->fatal;
    const bool may_hang =
        known->fatal && known->only_hung && (item->suspicion & SUSPECT_AT_THE_END);
    if (weight_of(item) == JOB_SUSPECT && !needs_cause && !may_hang)
        cap(finding, MCALOAD_SEVERITY_NOTE);
    if (item->found.basis > BASIS_UNCALLED)
        return;
    /* Another build of a library usually serves as well. */
    if (weight_of(item) == JOB_LAST_SUSPECT && (known->misbound || !needs_cause))
        cap(finding, MCALOAD_SEVERITY_WARNING);
    if ((the_job->outcome == JOB_SUCCEEDED || known->fatal) && is_built_in(finding))
        cap(finding, finding->severity == MCALOAD_SEVERITY_ERROR ? MCALOAD_SEVERITY_WARNING
                                                                 : MCALOAD_SEVERITY_NOTE);
}

static int compare_weighed(const void *a, const void *b)
{
    const weighed *left = a, *right = b;
    if (left->found.finding->severity != right->found.finding->severity)
        return (int)right->found.finding->severity - (int)left->found.finding->severity;
    if (left->suspicion != right->suspicion)
        return left->suspicion < right->suspicion ? 1 : -1;
    if (left->distance != right->distance)
        return left->distance < right->distance ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

/* Processes that differ often have the same suspects, so each group keeps its own likeliest. */
static void keep_likeliest_suspects(const weighed_list *list)
{
    VEC_EACH(item, list)
        if (weight_of(item) == JOB_SUSPECT &&
            item->found.finding->severity == MCALOAD_SEVERITY_WARNING &&
            ++item->group->examined->suspects > MOST_SUSPECTS)
            cap(item->found.finding, MCALOAD_SEVERITY_NOTE);
}

static weighed_list list_findings(job *the_job)
{
    weighed_list list = {0};
    VEC_EACH(group, &the_job->groups)
        VEC_EACH(found, &(*group)->examined->findings) {
            const weighed item = {*found, *group,
                                  found->basis == BASIS_COVERAGE ? 0 : SUSPECT_ABOUT_THE_JOB, 0,
                                  list.count};
            if (found->basis <= BASIS_UNCALLED
                    ? weight_of(&item) != JOB_LEFT_OUT
                    : found->basis != BASIS_LAST_LOAD || job_has_crashed(the_job))
                VEC_PUSH(the_job->memory, &list, item);
        }
    return list;
}

weighed_list weigh_job(job *the_job)
{
    weighed_list list = list_findings(the_job);
    known_causes known = {.only_hung = true};
    VEC_EACH(item, &list) {
        if (item->found.basis > BASIS_UNCALLED)
            continue;
        weigh_bindings(item);
        known.misbound |= weight_of(item) != JOB_LAST_SUSPECT &&
                          item->found.finding->severity == MCALOAD_SEVERITY_ERROR;
    }
    VEC_EACH(item, &list) {
        if (item->found.basis == BASIS_FAILED_LOAD)
            weigh_failed_load(the_job, item, known.misbound);
        else if (item->found.basis == BASIS_UNRESOLVED)
            weigh_unresolved(the_job, item);
        else if (item->found.basis == BASIS_HISTORY)
            weigh_history(the_job, item);
        const bool is_fatal = (item->suspicion & SUSPECT_AT_THE_END) &&
                              item->found.finding->severity == MCALOAD_SEVERITY_ERROR;
        known.fatal |= is_fatal;
        known.only_hung &= !is_fatal || weight_of(item) == JOB_ENDS_IT;
    }
    VEC_EACH(item, &list)
        weigh_against(the_job, &known, item);
    VEC_EACH(found, &the_job->findings)
        VEC_PUSH(the_job->memory, &list, (weighed){*found, NULL, 0, 0, list.count});
    VEC_SORT(&list, compare_weighed);
    keep_likeliest_suspects(&list);
    VEC_SORT(&list, compare_weighed);
    return list;
}

static mcaload_status judge_with_pins(void *subject, ldso_pins *pins, pins_findings *found,
                                      mcaload_error *error)
{
    const job *original = subject;
    job pinned = {.memory = original->memory,
                  .machine = original->machine,
                  .pins = pins,
                  .presets = original->presets,
                  .signal = original->signal,
                  .last_start = original->last_start,
                  .outcome = original->outcome,
                  .status = original->status};
    VEC_EACH(group, &original->groups)
        job_add_trace(&pinned, (*group)->trace);
    const weighed_list list = weigh_job(&pinned);
    VEC_EACH(item, &list)
        VEC_PUSH(pinned.memory, found, (pins_finding){item->found.pass, item->found.finding});
    return job_status(&pinned, error);
}

pins_proof weigh_begin_proof(job *the_job)
{
    pins_proof proof = {
        .draft.memory = the_job->memory, .judge = judge_with_pins, .subject = the_job};
    VEC_EACH(world, &the_job->worlds)
        VEC_PUSH(the_job->memory, &proof.worlds, *world);
    return proof;
}
