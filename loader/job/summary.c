#include "job/summary.h"

#include "base/words.h"
#include "job/diagnosis.h"

#include "probe/child.h"
#include "rules/engine/pass.h"

const char *job_ending_words(const job *the_job)
{
    arena *memory = the_job->memory;
    if (the_job->time_limit > 0)
        return text_format(memory, "had not ended after %g s", the_job->time_limit);
    if (the_job->outcome == JOB_RUNNING)
        return "is still running";
    if (the_job->outcome == JOB_TOLD_TO_END)
        return "was told to end, and is still running";
    return the_job->signal
               ? text_format(memory, "was killed by %s", child_signal_name(the_job->signal))
               : text_format(memory, "exited with status %d", the_job->status);
}

static const char *subject_words(const job *the_job, const char *action, const char *operand)
{
    arena *memory = the_job->memory;
    if (!text_equal(action, "pid") && !text_equal(action, "core"))
        return text_format(memory, "%s %s", operand, job_ending_words(the_job));
    const trace *traced = the_job->groups.items[0]->trace;
    if (text_equal(action, "pid"))
        return text_format(memory, "process %ld runs %s", traced->pid, traced->program);
    const replay_object *site = weigh_crash_site(the_job->groups.items[0]);
    return text_format(memory, "%s is of process %ld, %s%s%s%s%s", operand, traced->pid,
                       traced->program, traced->signal ? ", which got " : "",
                       traced->signal ? child_signal_name(traced->signal) : "", site ? " in " : "",
                       site ? path_name(site->traced->name) : "");
}

static const char *coverage_words(const job *the_job)
{
    arena *memory = the_job->memory;
    size_t files = 0, observed = 0, predicted = 0;
    map counted = {0};
    VEC_EACH(group, &the_job->groups) {
        observed += (*group)->examined->observed * (*group)->pids.count;
        predicted += (*group)->examined->predicted * (*group)->pids.count;
        VEC_EACH(object, &(*group)->trace->objects)
            files += map_add_string(memory, &counted, (*object)->name);
    }
    return text_format(
        memory, "%zu process%s%s, %s; %s observed, and %zu predicted", the_job->process_count,
        the_job->process_count == 1 ? "" : "es",
        the_job->ranks.count ? text_format(memory, " (%s)", ranks_phrase(memory, &the_job->ranks))
                             : "",
        words_count(memory, files, "file"), words_count(memory, observed, "binding"), predicted);
}

static void add_group(report_builder *builder, const job_group *group)
{
    arena *memory = builder->made.memory;
    const examination *examined = group->examined;
    report_group copy = {.program = group->trace->program,
                         .pids = {group->pids.items, group->pids.count, group->pids.count},
                         .ranks = {group->ranks.items, group->ranks.count, group->ranks.count},
                         .observed = examined->observed,
                         .predicted = examined->predicted};
    process model = {.memory = memory, .world = examined->replay.world};
    rules_pass pass = rules_begin(&model); /* only to spell paths */
    VEC_EACH(load, &examined->replay.loads) {
        VEC_EACH(object, &(*load)->added)
            VEC_PUSH(memory, &copy.files, (*object)->traced->name);
        /* The model's list has the files of a load that failed too. */
        VEC_EACH(object, &(*load)->load->added)
            builder_add_file(builder, &pass, *object,
                             (*load)->opener ? (*load)->opener->object : NULL);
    }
    for (size_t i = 0; i < group->trace->objects.count; i++)
        if (group->trace->objects.items[i]->is_loader && examined->replay.objects[i].object)
            builder_add_file(builder, &pass, examined->replay.objects[i].object, NULL);
    VEC_PUSH(memory, &builder->made.groups, copy);
}

static void conclude(const job *the_job, report *result)
{
    if (!job_has_failed(the_job) && the_job->outcome != JOB_TOLD_TO_END)
        return;
    if (!result->counts[MCALOAD_SEVERITY_ERROR] && !result->accepted)
        result->conclusion = result->counts[MCALOAD_SEVERITY_WARNING]
                                 ? "loading shows no certain cause of this failure, only suspects"
                                 : "loading shows no cause of this failure";
    result->offer =
        "to search for a change that makes the job succeed: mcaload --cure -- COMMAND...";
}

report job_summarise(job *the_job, const weighed_list *list, const char *action,
                     const char *operand, review_style style, rule_findings *findings)
{
    arena *memory = the_job->memory;
    report_builder builder = builder_begin(memory, action, style);
    report *result = &builder.made;
    *findings = diagnosis_add_findings(the_job, list, &builder);
    if (memory->failed)
        return *result;
    report_heading heading = {
        .line = text_format(memory, "mcaload: %s", subject_words(the_job, action, operand))};
    VEC_PUSH(memory, &heading.rows, (report_row){"seen", coverage_words(the_job)});
    string_vec inside = {0};
    VEC_EACH(group, &the_job->groups)
        if ((*group)->trace->mounts && !is_among(path_name((*group)->trace->program), &inside))
            VEC_PUSH(memory, &inside, path_name((*group)->trace->program));
    if (inside.count)
        VEC_PUSH(memory, &heading.rows,
                 (report_row){"inside",
                              text_format(memory, "%s ran in a container, whose paths are given",
                                          words_list(memory, &inside, 3))});
    VEC_PUSH(memory, &result->headings, heading);
    VEC_EACH(group, &the_job->groups)
        add_group(&builder, *group);
    result->signal = the_job->signal ? text_copy(memory, child_signal_name(the_job->signal)) : NULL;
    result->status =
        the_job->outcome <= JOB_TOLD_TO_END || the_job->time_limit > 0 ? -1 : the_job->status;
    result->why = the_job->why.answer;
    conclude(the_job, result);
    return builder_end(&builder);
}
