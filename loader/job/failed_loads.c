#include "job/failed_loads.h"

#include "model/known.h"
#include "model/runtime.h"

/* What the job did after a process's last dlopen. Only the command's own exit status can be seen.
 */
typedef enum aftermath {
    NOTHING_FOLLOWED,
    PROGRAMS_FOLLOWED, /* which may only have cleaned up */
    WORK_FOLLOWED      /* the program that gave the job's status, or one that opened plugins */
} aftermath;

static aftermath find_aftermath(const job *the_job, const job_group *group)
{
    aftermath found = NOTHING_FOLLOWED;
    if (!group->dlopen_time)
        return found;
    VEC_EACH(other, &the_job->groups) {
        if ((*other)->start_time <= group->dlopen_time ||
            ((*other)->ranks.count && group->ranks.count))
            continue;
        if ((*other)->examined->history.last_load > 1)
            return WORK_FOLLOWED;
        found = PROGRAMS_FOLLOWED;
    }
    return the_job->last_start > group->dlopen_time ? WORK_FOLLOWED : found;
}

static bool is_or_is_related(const replay_object *object, const replay_object *other)
{
    return object && other &&
           (object == other ||
            known_are_relatives(&object->identity.file->elf, &other->identity.file->elf));
}

/* Whether the library whose dlopen failed then ended the process itself. It may have loaded more of
 * its own family first, as MKL does. */
static bool opener_ended_it(const job_group *group, const examine_finding *found)
{
    const replay_load *load = found->load;
    const examination *examined = group->examined;
    const replay *replayed = &examined->replay;
    VEC_EACH(later, &examined->history.objects)
        if (later->loaded_at > load->at && later->loaded_at <= examined->history.last_load &&
            !is_or_is_related(load->opener, replay_object_of(replayed, later->object)))
            return false;
    for (size_t i = 1; i < replayed->trace->objects.count; i++)
        VEC_EACH(call, &replayed->objects[i].traced->calls) {
            const elf_object *callee = &replayed->objects[call->definer->number].identity.file->elf;
            if (call->after >= load->at && call->symbol < callee->symbol_room &&
                known_lists(KNOWN_EXIT, elf_symbol_name(callee, &callee->symbols[call->symbol])) &&
                is_or_is_related(load->opener, &replayed->objects[i]))
                return true;
        }
    return false;
}

/* Returns whether the program only tried for a file, as one of several names or as an option. */
static bool was_optional(const examine_finding *found)
{
    return !found->load->step->objects.count &&
           found->finding->rule->job.weight == JOB_OFTEN_OPTIONAL &&
           found->finding->cases.items->verdict != VERDICT_CERTAIN;
}

/* Whether the process gave up when the load failed: it crashed or could tell why, and made no new
 * call but to its language's runtime. */
static bool gave_up_at(const job *the_job, const job_group *group, const examine_finding *found)
{
    const replay_load *load = found->load;
    const replay *replayed = &group->examined->replay;
    VEC_EACH(object, &replayed->trace->objects)
        VEC_EACH(call, &(*object)->calls) {
            const elf_object *callee = &replayed->objects[call->definer->number].identity.file->elf;
            if (call->after >= load->at && call->definer != *object && !runtime_is_c(callee) &&
                !runtime_is_cxx(callee) && !runtime_is_loader(callee) && !callee->program)
                return false;
        }
    return job_has_crashed(the_job) ||
           (load->opener && elf_imports(&load->opener->identity.file->elf, "dlerror"));
}

failed_load_weight failed_load_weigh(const job *the_job, const job_group *group,
                                     const examine_finding *found, bool misbound)
{
    const replay_load *load = found->load;
    if (the_job->outcome == JOB_SUCCEEDED)
        return (failed_load_weight){
            load->is_start ? MCALOAD_SEVERITY_WARNING : MCALOAD_SEVERITY_NOTE, false};
    if (load->is_start || (the_job->outcome == JOB_FAILED && opener_ended_it(group, found)))
        return (failed_load_weight){MCALOAD_SEVERITY_ERROR, true};
    const aftermath after = find_aftermath(the_job, group);
    const bool at_end = load->at >= group->examined->history.last_load && after != WORK_FOLLOWED;
    if (!was_optional(found))
        return (failed_load_weight){at_end ? MCALOAD_SEVERITY_ERROR : MCALOAD_SEVERITY_WARNING,
                                    at_end};
    if (misbound || !at_end)
        return (failed_load_weight){MCALOAD_SEVERITY_NOTE, at_end};
    return (failed_load_weight){!after && gave_up_at(the_job, group, found)
                                    ? MCALOAD_SEVERITY_ERROR
                                    : MCALOAD_SEVERITY_WARNING,
                                !after};
}
