#include "job/summary.h"

#include "base/words.h"
#include "job/diagnosis.h"
#include "job/weigh.h"
#include "probe/child.h"

static const char *tell_subject(const job *whole, job_subject subject)
{
    arena *memory = whole->memory;
    const char *operand = subject.operand;
    if (text_equal(subject.action, "run"))
        return text_format(
            memory, "%s %s", operand,
            whole->outcome == JOB_RUNNING ? "was told to end, and is still running"
            : subject.signal
                ? text_format(memory, "was killed by %s", child_signal_name(subject.signal))
                : text_format(memory, "exited with status %d", whole->status));
    const trace *seen = whole->groups.items[0]->seen;
    if (text_equal(subject.action, "pid"))
        return text_format(memory, "process %ld runs %s", seen->pid, seen->program);
    const replay_object *site = weigh_crash_site(whole->groups.items[0]);
    return text_format(memory, "%s is of process %ld, %s%s%s%s%s", operand, seen->pid,
                       seen->program, seen->signal ? ", which got " : "",
                       seen->signal ? child_signal_name(seen->signal) : "", site ? " in " : "",
                       site ? path_name(site->seen->name) : "");
}

static const char *tell_coverage(const job *whole)
{
    arena *memory = whole->memory;
    size_t files = 0, observed = 0, predicted = 0;
    map counted = {0};
    VEC_EACH(group, &whole->groups) {
        observed += (*group)->examined->observed * (*group)->pids.count;
        predicted += (*group)->examined->predicted * (*group)->pids.count;
        VEC_EACH(object, &(*group)->seen->objects)
            files += map_add(memory, &counted, (*object)->name, strlen((*object)->name));
    }
    return text_format(
        memory, "%zu process%s%s, %s; %s observed, and %zu predicted", whole->process_count,
        whole->process_count == 1 ? "" : "es",
        whole->ranks.count ? text_format(memory, " (%s)", ranks_phrase(memory, &whole->ranks)) : "",
        words_count(memory, files, "file"), words_count(memory, observed, "binding"), predicted);
}

static void add_group(report_builder *builder, const job_group *group)
{
    arena *memory = builder->made.memory;
    const examination *examined = group->examined;
    report_group copy = {.program = group->seen->program,
                         .pids = {group->pids.items, group->pids.count, group->pids.count},
                         .ranks = {group->ranks.items, group->ranks.count, group->ranks.count},
                         .observed = examined->observed,
                         .predicted = examined->predicted};
    rules_pass *pass = examine_begin_apart(examined->again.world, (process_observed){0});
    VEC_EACH(load, &examined->again.loads)
        VEC_EACH(object, &(*load)->added) {
            VEC_PUSH(memory, &copy.files, (*object)->seen->name);
            if (pass && (*object)->object)
                builder_add_file(builder, pass, (*object)->object,
                                 (*load)->opener ? (*load)->opener->object : NULL);
        }
    VEC_PUSH(memory, &builder->made.groups, copy);
}

report job_summarise(job *whole, job_subject subject, review_style style, rule_findings *every)
{
    arena *memory = whole->memory;
    report_builder builder = builder_begin(memory, subject.action, style);
    report *made = &builder.made;
    *every = diagnosis_add_findings(whole, &builder);
    if (memory->failed)
        return *made;
    report_heading heading = {.line =
                                  text_format(memory, "mcaload: %s", tell_subject(whole, subject))};
    VEC_PUSH(memory, &heading.rows, (report_row){"seen", tell_coverage(whole)});
    VEC_PUSH(memory, &made->headings, heading);
    VEC_EACH(group, &whole->groups)
        add_group(&builder, *group);
    const int signal = subject.signal || !whole->groups.count
                           ? subject.signal
                           : whole->groups.items[0]->seen->signal;
    made->signal = signal ? text_copy(memory, child_signal_name(signal)) : NULL;
    made->status = whole->outcome == JOB_RUNNING ? -1 : whole->status;
    made->why = whole->why.answer;
    return builder_end(&builder);
}
