#include "job/weigh.h"

#include <signal.h>

enum {
    LOADER_FAILED = 127 /* the status with which ld.so ends a process */
};

/* Reasons to suspect a finding. A higher bit outweighs all lower ones. */
typedef enum suspicion_bit {
    ABOUT_THE_JOB = 1 << 0, /* and not about what mcaload could see of it */
    HAPPENED = 1 << 1,
    MISBOUND = 1 << 2,
    AT_THE_CRASH = 1 << 3,
    FIRST_SUSPECT = 1 << 4,
    AT_THE_END = 1 << 5
} suspicion_bit;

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

static bool was_last_load(const weighed *item)
{
    const replay *replayed = &item->group->examined->replay;
    for (size_t i = replayed->loads.count; i-- > 0 && replayed->loads.items[i]->failed;)
        if (replayed->loads.items[i] == item->found.load)
            return true;
    return false;
}

/* Returns whether the program only tried for a file, as one of several names or as an option. */
static bool was_optional(const weighed *item)
{
    return !item->found.load->step->objects.count &&
           item->found.finding->rule->job.weight == JOB_OFTEN_OPTIONAL;
}

static void weigh_failed_load(const job *the_job, weighed *item, bool other_cause)
{
    const bool at_start = item->found.load->is_start;
    const bool at_end = was_last_load(item);
    if (the_job->outcome == JOB_SUCCEEDED)
        cap(item->found.finding, at_start ? MCALOAD_SEVERITY_WARNING : MCALOAD_SEVERITY_NOTE);
    else if (was_optional(item) && (other_cause || !at_end))
        cap(item->found.finding, other_cause ? MCALOAD_SEVERITY_NOTE : MCALOAD_SEVERITY_WARNING);
    else if (!at_end && other_cause)
        cap(item->found.finding, MCALOAD_SEVERITY_WARNING);
    else if (at_end)
        item->suspicion |= AT_THE_END;
}

/* Had the call been made, ld.so would have ended the process there. */
static void weigh_unresolved(const job *the_job, weighed *item)
{
    const trace *traced = item->group->trace;
    if (traced->exited || traced->remote || the_job->outcome != JOB_FAILED)
        cap(item->found.finding, traced->exited ? MCALOAD_SEVERITY_NOTE : MCALOAD_SEVERITY_WARNING);
    else if (the_job->status != LOADER_FAILED)
        cap(item->found.finding, MCALOAD_SEVERITY_WARNING);
    else
        item->suspicion |= AT_THE_END;
}

/* A launcher or a shell passes the signal on as a status. */
static bool has_crashed(const job *the_job)
{
    static const int signals[] = {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (the_job->status == JOB_KILLED + signals[i])
            return true;
    return false;
}

static bool is_last_suspect(const rule_finding *finding)
{
    return finding->rule->job.weight == JOB_LAST_SUSPECT;
}

/* Another build of a library usually serves as well, so it is blamed only for want of a cause. */
static void weigh_last_suspect(const job *the_job, const weighed *item, bool other_cause)
{
    const bool went_wrong = the_job->outcome == JOB_FAILED || item->group->trace->signal;
    if (other_cause || !went_wrong)
        cap(item->found.finding, MCALOAD_SEVERITY_WARNING);
}

/* Two builds of a library may be loaded with no reference landing in the wrong one. */
static bool names_a_binding(const rule_finding *finding)
{
    VEC_EACH(the_case, &finding->cases)
        if (finding->rule->about_symbols && the_case->subject && the_case->landed.symbol)
            return true;
    return false;
}

/* Weighs a finding of a load that succeeded. Returns false if the finding is to be left out. */
static bool weigh_bindings(weighed *item)
{
    rule_finding *finding = item->found.finding;
    if (finding->rule->job.weight == JOB_LEFT_OUT)
        return false;
    if (item->found.basis == BASIS_UNCALLED)
        cap(finding, MCALOAD_SEVERITY_WARNING);
    const bool happened = item->found.basis != BASIS_UNCALLED, bound = names_a_binding(finding);
    item->suspicion |=
        (happened ? HAPPENED : 0) | (happened && bound ? MISBOUND : 0) |
        (involves(finding, weigh_crash_site(item->group)) ? AT_THE_CRASH : 0) |
        (bound && finding->rule->job.weight == JOB_FIRST_SUSPECT ? FIRST_SUSPECT : 0);
    return true;
}

static int compare_weighed(const void *a, const void *b)
{
    const weighed *left = a, *right = b;
    if (left->found.finding->severity != right->found.finding->severity)
        return (int)right->found.finding->severity - (int)left->found.finding->severity;
    if (left->suspicion != right->suspicion)
        return left->suspicion < right->suspicion ? 1 : -1;
    return (left->number > right->number) - (left->number < right->number);
}

weighed_list weigh_job(job *the_job)
{
    weighed_list list = {0};
    bool misbound = false;
    VEC_EACH(group, &the_job->groups)
        VEC_EACH(found, &(*group)->examined->findings) {
            weighed item = {*found, *group, found->basis == BASIS_COVERAGE ? 0 : ABOUT_THE_JOB,
                            list.count};
            const bool of_bindings = found->basis <= BASIS_UNCALLED;
            if (of_bindings ? weigh_bindings(&item)
                            : found->basis != BASIS_LAST_LOAD || has_crashed(the_job))
                VEC_PUSH(the_job->memory, &list, item);
            misbound |= of_bindings && !is_last_suspect(found->finding) &&
                        found->finding->severity == MCALOAD_SEVERITY_ERROR;
        }
    VEC_EACH(item, &list) {
        if (item->found.basis == BASIS_FAILED_LOAD)
            weigh_failed_load(the_job, item, misbound);
        else if (item->found.basis == BASIS_UNRESOLVED)
            weigh_unresolved(the_job, item);
        else if (is_last_suspect(item->found.finding))
            weigh_last_suspect(the_job, item, misbound);
    }
    VEC_EACH(found, &the_job->findings)
        VEC_PUSH(the_job->memory, &list, (weighed){*found, NULL, 0, list.count});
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
