#include "job/record/gather.h"

#include "base/hash.h"
#include "base/words.h"
#include "job/diagnosis.h"
#include "job/launch/origin.h"
#include "job/record/builds.h"
#include "job/record/inventory.h"
#include "job/record/settings.h"
#include "job/trace/rank.h"
#include "ldso/system.h"

#include <inttypes.h>
#include <sys/utsname.h>

enum {
    MOST_RELEASE_BYTES = 1 << 16
};

static const char *name_system(arena *memory, const machine *on)
{
    static const char key[] = "PRETTY_NAME=";
    const file_content release = machine_read_text(
        memory, on, machine_path(memory, on, "/etc/os-release"), MOST_RELEASE_BYTES);
    const string_vec lines = words_split(memory, release.bytes, "\n");
    VEC_EACH(line, &lines) {
        if (!text_starts(*line, key))
            continue;
        const char *value = *line + strlen(key) + ((*line)[strlen(key)] == '"');
        return text_slice(memory, value, strcspn(value, "\""));
    }
    return NULL;
}

/* Describes the machine by the files of its first process. */
static void add_machine(record *made, ldso_world *world, const gather_subject *subject)
{
    VEC_EACH(file, &world->files) {
        const bool is_first_libc =
            !(*file)->defect.kind && runtime_is_libc(&(*file)->elf) && !made->facts[RECORD_GLIBC];
        const int minor = is_first_libc ? ldso_system_release_of(&(*file)->elf.image) : 0;
        if (minor)
            made->facts[RECORD_GLIBC] = text_format(world->memory, "2.%d", minor);
    }
    if (subject->host || world->machine.root)
        made->facts[RECORD_SYSTEM] = name_system(world->memory, &world->machine);
    const string_vec *levels = &ldso_system_processor(world)->levels;
    made->facts[RECORD_PROCESSOR] =
        subject->host && levels->count ? levels->items[0] : world->arch->name;
}

static record begin(const report *shown, const gather_subject *subject)
{
    arena *memory = shown->memory;
    record made = {.shown = *shown, .facts[RECORD_HOST] = subject->host, .rank = subject->rank};
    struct utsname kernel;
    if (subject->host && uname(&kernel) == 0)
        made.facts[RECORD_KERNEL] = text_copy(memory, kernel.release);
    if (made.rank == RECORD_NONE)
        return made;
    made.rank_count = trace_rank_count(&subject->environment, made.rank);
    const char *id = origin_launch(memory, &subject->environment);
    if (id)
        made.job = text_format(memory, "%016" PRIx64, hash_fnv(HASH_FNV_START, id, strlen(id)));
    return made;
}

static const char *describe_stall(arena *memory, const history_stall *stall)
{
    if (!stall->kind)
        return NULL;
    if (stall->running)
        return text_format(memory, "a constructor of %s", process_name_of(stall->running));
    return text_format(memory, "%s of %s", stall->kind == STALL_DLCLOSE ? "dlclose" : "dlopen",
                       stall->asked ? path_name(stall->asked) : process_name_of(stall->root));
}

/* Returns the headline of a finding that says why the load failed, or NULL. */
static const char *explain_failure(const examination *examined, const replay_load *load)
{
    VEC_EACH(found, &examined->findings)
        for (size_t i = 0; found->load && i < found->finding->plugins.count; i++)
            if (found->finding->plugins.items[i]->load == load->load)
                return found->finding->headline;
    return NULL;
}

/* Returns the mode of the load's files that were never global. */
static record_mode mode_of(const job *the_job, const trace *traced, const replay_load *load)
{
    return load->failed          ? RECORD_FAILED
           : load->is_start      ? RECORD_START
           : load->space->number ? RECORD_NAMESPACE
           : traced->remote || diagnosis_has_returned(the_job, traced, load->step) ? RECORD_LOCAL
                                                                                   : RECORD_UNKNOWN;
}

static void add_loaded(inventory *list, const examination *examined, const replay_object *entry,
                       inventory_arrival arrival)
{
    const history_object *item = history_find(&examined->history, entry->object);
    if (item && item->was_global &&
        (arrival.mode == RECORD_LOCAL || arrival.mode == RECORD_UNKNOWN))
        arrival.mode = RECORD_GLOBAL;
    record_file *file = entry->ours ? NULL : inventory_add_file(list, entry->object, &arrival);
    /* A file that has gone is known by what the process itself showed. */
    if (file && identity_is_blank(&entry->identity)) {
        file->build = builds_name_id(list->pass.memory, entry->traced->identity.build_id);
        file->size = (long)entry->traced->identity.size;
    }
}

static void add_load(inventory *list, const job *the_job, const examination *examined,
                     const replay_load *load)
{
    const replay *replayed = &examined->replay;
    const inventory_arrival arrival = {load->load, !load->is_start,
                                       load->opener ? load->opener->object : NULL,
                                       load->step->asked, mode_of(the_job, replayed->trace, load)};
    if (load->failed)
        inventory_add_failure(list, &arrival, explain_failure(examined, load));
    VEC_EACH(entry, &load->added)
        add_loaded(list, examined, *entry, arrival);
    for (size_t i = 0; load->is_start && i < replayed->trace->objects.count; i++)
        if (replayed->objects[i].traced->is_loader && replayed->objects[i].object)
            add_loaded(list, examined, &replayed->objects[i],
                       (inventory_arrival){.load = load->load, .mode = RECORD_START});
}

static record_process list_group(const job *the_job, const job_group *group, map *builds)
{
    const examination *examined = group->examined;
    const replay *replayed = &examined->replay;
    inventory list = inventory_begin(&replayed->spaces.items[0]->model, builds);
    list.made.program = group->trace->program;
    list.made.stuck = describe_stall(the_job->memory, &examined->history.stall);
    list.made.settings = settings_select(the_job->memory, &group->trace->environment);
    VEC_EACH(load, &replayed->loads)
        add_load(&list, the_job, examined, *load);
    VEC_EACH(binding, &examined->bindings) {
        const replay_object *user = replay_object_of(replayed, binding->referrer);
        if (user && user->load)
            inventory_add_binding(&list, &user->load->space->model, binding->referrer,
                                  &binding->reference->query, binding->landed);
    }
    return inventory_end(&list);
}

record gather_job(const job *the_job, const report *shown, const gather_subject *subject)
{
    gather_subject own = *subject;
    /* A job that has ranks of its own is not one of them. */
    own.rank = the_job->ranks.count > 1 ? RECORD_NONE : own.rank;
    record made = begin(shown, &own);
    made.end = job_has_failed(the_job)               ? RECORD_ENDED_BADLY
               : the_job->outcome == JOB_SUCCEEDED   ? RECORD_SUCCEEDED
               : the_job->outcome == JOB_TOLD_TO_END ? RECORD_TOLD_TO_END
                                                     : RECORD_RUNNING;
    map builds = {0};
    VEC_EACH(group, &the_job->groups) {
        if (!(*group)->examined->replay.spaces.count)
            continue;
        if (!made.processes.count)
            add_machine(&made, (*group)->examined->replay.world, subject);
        VEC_PUSH(the_job->memory, &made.processes, list_group(the_job, *group, &builds));
    }
    return made;
}

/* Adds the bindings of the load's files that no earlier load has. */
static void predict_bindings(inventory *list, const ldso_load *load, map *bound)
{
    VEC_EACH(object, &load->added) {
        const ldso_file *file = (*object)->file;
        if (!map_add(list->pass.memory, bound, &file, sizeof file))
            continue;
        VEC_EACH(reference, &file->references) {
            const ldso_binding link = ldso_bind(load, *object, reference, true);
            const ldso_definition landed = ldso_behind_program(load->space, link.landed);
            if (landed.object)
                inventory_add_binding(list, list->pass.process, *object, &reference->query, landed);
        }
    }
}

static record_process list_target(check_target *target, const gather_subject *subject, map *builds)
{
    static const record_mode modes[] = {[MCALOAD_MODE_GLOBAL] = RECORD_GLOBAL,
                                        [MCALOAD_MODE_LOCAL] = RECORD_LOCAL,
                                        [MCALOAD_MODE_NAMESPACE] = RECORD_NAMESPACE};
    process *model = &target->files.model;
    const char *program = target->part->program;
    inventory list = inventory_begin(model, builds);
    list.made.program = machine_inner_path(
        &target->world->machine,
        ldso_real_path(target->world, program ? program : target->part->directories.items[0]));
    string_vec environment = {0};
    VEC_EACH(variable, &subject->environment)
        VEC_PUSH(target->memory, &environment, *variable);
    VEC_EACH(variable, &target->world->machine.variables)
        VEC_PUSH(target->memory, &environment, *variable);
    list.made.settings = settings_select(target->memory, &environment);
    VEC_KEEP(each, &list.made.settings, target_variable(target, each->name));
    const ldso_load host = {
        .space = model->host, .added = model->host->objects, .scope = model->host->objects};
    VEC_EACH(object, &host.added)
        inventory_add_file(&list, *object,
                           &(inventory_arrival){.load = &host, .mode = RECORD_START});
    VEC_EACH(slot, &model->plugins) {
        const process_plugin *plugin = *slot;
        const inventory_arrival arrival = {plugin->load, !program, NULL,
                                           program ? NULL
                                                   : path_explicit(target->memory, plugin->path),
                                           !process_can_load(plugin) ? RECORD_FAILED
                                           : program                 ? RECORD_START
                                                                     : modes[model->mode]};
        if (arrival.mode == RECORD_FAILED)
            inventory_add_failure(&list, &arrival, NULL);
        VEC_EACH(object, &plugin->load->added)
            inventory_add_file(&list, *object, &arrival);
    }
    map bound = {0};
    predict_bindings(&list, &host, &bound);
    VEC_EACH(plugin, &model->plugins)
        if (process_can_load(*plugin))
            predict_bindings(&list, (*plugin)->load, &bound);
    return inventory_end(&list);
}

record gather_check(const check_targets *checked, const report *shown,
                    const gather_subject *subject)
{
    record made = begin(shown, subject);
    made.end = shown->failed ? RECORD_ENDED_BADLY : RECORD_SUCCEEDED;
    add_machine(&made, checked->targets.items[0]->world, subject);
    map builds = {0};
    VEC_EACH(target, &checked->targets)
        VEC_PUSH(checked->memory, &made.processes, list_target(*target, subject, &builds));
    return made;
}
