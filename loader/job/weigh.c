#include "job/weigh.h"

#include <signal.h>

enum {
    LOADER_FAILED = 127 /* the status with which ld.so ends a process */
};

typedef enum suspicion_bit {
    ABOUT_THE_JOB = 1 << 0, /* and not about what could be seen of it */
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
    const replay *again = &group->examined->again;
    const trace_object *site =
        group->seen->signal ? landing_map_find(&again->layout, group->seen->instruction) : NULL;
    return site ? &again->objects[site->number] : NULL;
}

static bool involves(const rule_finding *finding, const replay_object *site)
{
    VEC_EACH(one, &finding->cases)
        if (site && site->object &&
            (one->object == site->object || one->landed.object == site->object))
            return true;
    return false;
}

static bool was_last_load(const weighed *one)
{
    const replay *again = &one->group->examined->again;
    for (size_t i = again->loads.count; i-- > 0 && again->loads.items[i]->failed;)
        if (again->loads.items[i] == one->found.load)
            return true;
    return false;
}

/* A program that tries several names, or looks for something optional, asks for what is not there.
 */
static bool was_probe(const weighed *one)
{
    return !one->found.load->step->objects.count &&
           one->found.finding->rule->job.weight == JOB_OFTEN_OPTIONAL;
}

static void weigh_failed_load(const job *whole, weighed *one, bool other_cause)
{
    const bool at_start = one->found.load == one->group->examined->again.loads.items[0];
    const bool at_end = was_last_load(one);
    if (whole->outcome == JOB_SUCCEEDED)
        cap(one->found.finding, at_start ? MCALOAD_SEVERITY_WARNING : MCALOAD_SEVERITY_NOTE);
    else if (was_probe(one) && (other_cause || !at_end))
        cap(one->found.finding, other_cause ? MCALOAD_SEVERITY_NOTE : MCALOAD_SEVERITY_WARNING);
    else if (!at_end && other_cause)
        cap(one->found.finding, MCALOAD_SEVERITY_WARNING);
    else if (at_end)
        one->suspicion |= AT_THE_END;
}

/* Had the call been made, ld.so would have ended the process there. */
static void weigh_unresolved(const job *whole, weighed *one)
{
    const trace *seen = one->group->seen;
    if (seen->exited || seen->memory || whole->outcome != JOB_FAILED)
        cap(one->found.finding, seen->exited ? MCALOAD_SEVERITY_NOTE : MCALOAD_SEVERITY_WARNING);
    else if (whole->status != LOADER_FAILED)
        cap(one->found.finding, MCALOAD_SEVERITY_WARNING);
    else
        one->suspicion |= AT_THE_END;
}

/* A launcher or a shell passes the signal on as a status. */
static bool has_crashed(const job *whole)
{
    static const int signals[] = {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (whole->status == JOB_KILLED + signals[i])
            return true;
    return false;
}

static bool is_last_suspect(const rule_finding *finding)
{
    return finding->rule->job.weight == JOB_LAST_SUSPECT;
}

/* Another build of a library usually serves as well, so it is blamed only for want of a cause. */
static void weigh_last_suspect(const job *whole, const weighed *one, bool other_cause)
{
    const bool went_wrong = whole->outcome == JOB_FAILED || one->group->seen->signal;
    if (other_cause || !went_wrong)
        cap(one->found.finding, MCALOAD_SEVERITY_WARNING);
}

/* Two builds of a library may be loaded with no reference landing in the wrong one. */
static bool names_a_binding(const rule_finding *finding)
{
    VEC_EACH(one, &finding->cases)
        if (finding->rule->about_symbols && one->subject && one->landed.symbol)
            return true;
    return false;
}

/* False if it is to be left out. */
static bool weigh_bindings(weighed *one)
{
    rule_finding *finding = one->found.finding;
    if (finding->rule->job.weight == JOB_LEFT_OUT)
        return false;
    if (one->found.basis == BASIS_UNCALLED)
        cap(finding, MCALOAD_SEVERITY_WARNING);
    const bool happened = one->found.basis != BASIS_UNCALLED, bound = names_a_binding(finding);
    one->suspicion |= (happened ? HAPPENED : 0) | (happened && bound ? MISBOUND : 0) |
                      (involves(finding, weigh_crash_site(one->group)) ? AT_THE_CRASH : 0) |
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

weighed_list weigh_job(job *whole)
{
    weighed_list all = {0};
    bool misbound = false;
    VEC_EACH(group, &whole->groups)
        VEC_EACH(found, &(*group)->examined->findings) {
            weighed one = {*found, *group, found->basis == BASIS_COVERAGE ? 0 : ABOUT_THE_JOB,
                           all.count};
            const bool of_bindings = found->basis <= BASIS_UNCALLED;
            if (of_bindings ? weigh_bindings(&one)
                            : found->basis != BASIS_LAST_LOAD || has_crashed(whole))
                VEC_PUSH(whole->memory, &all, one);
            misbound |= of_bindings && !is_last_suspect(found->finding) &&
                        found->finding->severity == MCALOAD_SEVERITY_ERROR;
        }
    VEC_EACH(one, &all) {
        if (one->found.basis == BASIS_FAILED_LOAD)
            weigh_failed_load(whole, one, misbound);
        else if (one->found.basis == BASIS_UNRESOLVED)
            weigh_unresolved(whole, one);
        else if (is_last_suspect(one->found.finding))
            weigh_last_suspect(whole, one, misbound);
    }
    VEC_EACH(found, &whole->findings)
        VEC_PUSH(whole->memory, &all, (weighed){*found, NULL, 0, all.count});
    VEC_SORT(&all, compare_weighed);
    return all;
}
