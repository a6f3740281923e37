#include "job/job.h"

#include "base/file.h"
#include "job/likeness.h"
#include "job/trace/mount_table.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

/* Returns the machine of a process in a container that was recorded; NULL if memory ran out.
 * Containers with the same files get the same one, so that their processes can be one group. */
static const machine *container_of(job *the_job, const trace *traced)
{
    arena *memory = the_job->memory, scratch = {0};
    const char *image = trace_setting(&traced->environment, WATCH_IMAGE_VARIABLE);
    const char *table = text_format(&scratch, "%d %s\n%s", traced->has_same_root,
                                    image ? image : "", traced->mounts);
    machine *kept = map_get_string(&the_job->containers, table);
    if (!kept) {
        const machine seen = mount_table_machine(&scratch, traced, the_job->machine.real_root);
        text key = {.memory = &scratch};
        VEC_EACH(bind, &seen.binds) {
            text_add(&key, "%s", bind->source ? bind->source : "");
            text_append(&key, "", 1);
            text_append(&key, bind->target, strlen(bind->target) + 1);
        }
        bool fresh;
        kept =
            map_obtain(memory, &the_job->containers, key.bytes, key.length, sizeof *kept, &fresh);
        if (fresh)
            *kept = mount_table_machine(memory, traced, the_job->machine.real_root);
        map_put_string(memory, &the_job->containers, table, kept);
    }
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    return kept;
}

/* Under --run, the job's machine is only the image of containers whose own is out of reach. */
static machine machine_of(job *the_job, const trace *traced)
{
    const machine *container = traced->mounts ? container_of(the_job, traced) : NULL;
    return container ? *container
           : traced->remote && the_job->machine.root
               ? the_job->machine
               : (machine){.root = traced->root, .real_root = traced->root};
}

/* Returns a key that so far tells containers apart. */
static text begin_key(job *the_job, arena *memory, const trace *traced)
{
    text key = {.memory = memory};
    if (traced->mounts)
        text_add(&key, "%p\n", (const void *)container_of(the_job, traced));
    return key;
}

static ldso_world *world_for(job *the_job, const char *key, const trace *traced)
{
    bool fresh;
    ldso_world *world = map_obtain(the_job->memory, &the_job->world_by_key, key, strlen(key),
                                   sizeof *world, &fresh);
    if (!fresh)
        return world;
    if (!the_job->parsed)
        the_job->parsed = ARENA_NEW(the_job->memory, map);
    *world = (ldso_world){.memory = the_job->memory,
                          .parsed = the_job->parsed,
                          .arch = traced->arch,
                          .pins = the_job->pins,
                          .machine = machine_of(the_job, traced)};
    return VEC_PUSH(the_job->memory, &the_job->worlds, world) ? world : NULL;
}

void job_set_end(job *the_job, int wait_status)
{
    the_job->signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    the_job->status = the_job->signal ? JOB_KILLED + the_job->signal : WEXITSTATUS(wait_status);
    the_job->outcome = the_job->status ? JOB_FAILED : JOB_SUCCEEDED;
}

int job_fatal_signal(const job *the_job)
{
    return the_job->signal                ? the_job->signal
           : the_job->status > JOB_KILLED ? the_job->status - JOB_KILLED
                                          : 0;
}

bool job_has_crashed(const job *the_job)
{
    const int signal = job_fatal_signal(the_job);
    return signal == SIGILL || signal == SIGABRT || signal == SIGBUS || signal == SIGFPE ||
           signal == SIGSEGV;
}

static void add_member(job *the_job, job_group *group, const ledger_line *line, size_t number)
{
    VEC_PUSH(the_job->memory, &group->pids, line->pid);
    VEC_PUSH(the_job->memory, &group->numbers, number);
    group->start_time = MAX(line->start_time, group->start_time);
    group->dlopen_time = MAX(line->dlopen_time, group->dlopen_time);
    if (line->rank >= 0) {
        ranks_add(the_job->memory, &group->ranks, line->rank);
        ranks_add(the_job->memory, &the_job->ranks, line->rank);
    }
}

static job_group *add_group(job *the_job, const trace *traced)
{
    text key = begin_key(the_job, the_job->memory, traced);
    likeness_of_world(&key, traced);
    ldso_world *world = world_for(the_job, text_string(&key), traced);
    job_group *group = world ? ARENA_NEW(the_job->memory, job_group) : NULL;
    if (!group)
        return NULL;
    group->trace = traced;
    const int signal = job_fatal_signal(the_job);
    const examine_context context = {&the_job->presets,
                                     &the_job->why,
                                     the_job->outcome == JOB_SUCCEEDED,
                                     signal == SIGSEGV || signal == SIGBUS || signal == SIGILL,
                                     job_has_failed(the_job) &&
                                         the_job->status != JOB_LOADER_FAILED &&
                                         (!signal || signal == SIGABRT),
                                     the_job->keeps_bindings};
    group->examined = examine_trace(world, traced, &context);
    return group->examined && VEC_PUSH(the_job->memory, &the_job->groups, group) ? group : NULL;
}

void job_add_trace(job *the_job, const trace *traced)
{
    the_job->signal = traced->signal ? traced->signal : the_job->signal;
    job_group *group = add_group(the_job, traced);
    const ledger_line line = ledger_line_of(0, traced);
    the_job->process_count++;
    if (group)
        add_member(the_job, group, &line, the_job->process_count);
}

/* The state of reading a recording. */
typedef struct job_reader {
    job *the_job;
    const recording *recorded;
    const unseen_search *search;
    const stalls *stuck;
    process_observed observed;
    unseen_containers launched;
    const char *replaced; /* the command's last program, if it went on to one that was not seen */
    map groups, programs, gaps;
    map running;  /* by its id, the number of each process that may yet execute another program */
    map outlines; /* by the place of each entry */
} job_reader;

/* What stands for an entry, and for those that were folded into it, once its trace is gone. */
typedef struct outline {
    job_group *group; /* NULL if it loaded nothing */
    trace facts;      /* with no objects, steps or variables */
} outline;

static void note_gap(job_reader *reader, const char *program, unseen_reason reason, watch_gap gap)
{
    const char *key = text_format(reader->the_job->memory, "%d %d %s", reason, gap, program);
    if (gap && map_add_string(reader->the_job->memory, &reader->gaps, key))
        VEC_PUSH(reader->the_job->memory, &reader->observed.unseen,
                 (unseen_program){program, reason, gap, NULL});
}

static const trace *read_trace(const job_reader *reader, arena *memory,
                               const recording_entry *entry)
{
    trace *traced = recording_trace(memory, reader->recorded, entry);
    if (traced)
        stalls_mark(reader->stuck, traced);
    return traced;
}

static job_group *find_group(job_reader *reader, arena *scratch, const recording_entry *entry,
                             const trace *traced)
{
    job *the_job = reader->the_job;
    arena *memory = the_job->memory;
    text key = begin_key(the_job, scratch, traced);
    likeness_of_process(&key, traced);
    job_group *group = map_get(&reader->groups, key.bytes, key.length);
    if (!group) {
        const trace *kept = read_trace(reader, memory, entry);
        const char *program = !kept          ? ""
                              : kept->mounts ? kept->program
                                             : file_real_path(memory, kept->program);
        map_add_string(memory, &reader->programs, program);
        note_gap(reader, program, UNSEEN_IN_PART, traced->gap);
        note_gap(reader, program, UNSEEN_FORK, traced->forks_gap);
        if (kept && kept->steps.count && (group = add_group(the_job, kept)))
            map_put(memory, &reader->groups, key.bytes, key.length, group);
        if (group && group->examined->replay.out_of_reach)
            VEC_PUSH(memory, &reader->observed.unseen,
                     (unseen_program){.path = program,
                                      .reason = UNSEEN_OUT_OF_REACH,
                                      .detail = group->examined->replay.out_of_reach});
    }
    return group;
}

static void add_line(job_reader *reader, const outline *like, const ledger_line *line)
{
    job *the_job = reader->the_job;
    size_t *number = map_obtain(the_job->memory, &reader->running, &line->pid, sizeof line->pid,
                                sizeof *number, NULL);
    if (!number || !like)
        return;
    *number = *number ? *number : ++the_job->process_count;
    if (like->group)
        add_member(the_job, like->group, line, *number);
    *number = like->facts.exited ? 0 : *number;
    unseen_count_containers(the_job->memory, &reader->launched, &like->facts);
    if (line->pid == reader->search->pid) {
        the_job->last_start = line->start_time;
        reader->replaced =
            unseen_was_replaced(reader->search, &like->facts) ? like->facts.program : NULL;
    }
}

static void add_entry(job_reader *reader, const recording_entry *entry)
{
    arena *memory = reader->the_job->memory, scratch = {0};
    const trace *traced = read_trace(reader, &scratch, entry);
    outline *own = traced ? map_obtain(memory, &reader->outlines, &entry->first,
                                       sizeof entry->first, sizeof *own, NULL)
                          : NULL;
    if (own) {
        const ledger_line line = ledger_line_of(entry->first, traced);
        own->group = find_group(reader, &scratch, entry, traced);
        own->facts =
            (trace){.program = text_copy(memory, traced->program),
                    .executed = traced->executed ? text_copy(memory, traced->executed) : NULL,
                    .mounts = traced->mounts ? "" : NULL,
                    .exited = traced->exited,
                    .shed = traced->shed,
                    .gap = traced->gap};
        add_line(reader, own, &line);
    }
    memory->failed |= scratch.failed;
    arena_free(&scratch);
}

static int compare_places(const void *a, const void *b)
{
    const ledger_line *left = a, *right = b;
    return (left->place > right->place) - (left->place < right->place);
}

/* Takes the processes in the order in which they started, folded or not. */
static void add_processes(job_reader *reader, const recording_listing *listing, ledger *book)
{
    VEC_SORT(&book->folded, compare_places);
    size_t next = 0;
    VEC_EACH(line, &book->folded) {
        while (next < listing->entries.count && listing->entries.items[next].first < line->place)
            add_entry(reader, &listing->entries.items[next++]);
        add_line(reader, map_get(&reader->outlines, &line->like->place, sizeof line->place), line);
    }
    while (next < listing->entries.count)
        add_entry(reader, &listing->entries.items[next++]);
}

static void list_ranks(const job *the_job, process_observed *observed)
{
    VEC_EACH(group, &the_job->groups) {
        observed_ranks loaded = {.program = (*group)->trace->program, .ranks = &(*group)->ranks};
        if (the_job->ranks.count < 2 || !loaded.ranks->count)
            continue;
        VEC_EACH(object, &(*group)->trace->objects)
            VEC_PUSH(
                the_job->memory, &loaded.files,
                (observed_file){.path = (*object)->name, .build_id = (*object)->identity.build_id});
        VEC_PUSH(the_job->memory, &observed->ranks, loaded);
    }
}

void job_add_recording(job *the_job, recording *recorded, ledger *book, unseen_search *search,
                       const stalls *stuck)
{
    ldso_world *world = world_for(the_job, "", &(trace){.arch = elf_arch_native()});
    job_reader reader = {
        .the_job = the_job, .recorded = recorded, .search = search, .stuck = stuck};
    const recording_listing listing = recording_list(the_job->memory, recorded);
    add_processes(&reader, &listing, book);
    if (!unseen_list(search, &reader.programs, &reader.launched, &reader.observed.unseen) &&
        reader.replaced)
        VEC_PUSH(the_job->memory, &reader.observed.unseen,
                 (unseen_program){.path = reader.replaced, .reason = UNSEEN_BEHIND});
    if (recorded->overflowed && search->programs.count)
        note_gap(&reader, search->programs.items[0], UNSEEN_IN_PART, WATCH_NO_ROOM);
    list_ranks(the_job, &reader.observed);
    if (world)
        examine_facts(world, reader.observed, BASIS_COVERAGE, &the_job->findings);
}

mcaload_status job_status(const job *the_job, mcaload_error *error)
{
    mcaload_status status = the_job->memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
    for (size_t i = 0; !status && i < the_job->worlds.count; i++)
        status = ldso_status(the_job->worlds.items[i], error);
    return status;
}
