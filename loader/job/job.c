#include "job/job.h"

#include "base/file.h"
#include "base/hash.h"
#include "job/trace/rank.h"
#include "rules/engine/pass.h"

#include <string.h>

/* What decides which files a search finds, and what they bind to. */
static const char *setting_of(arena *memory, const trace *seen)
{
    static const char *const names[] = {"LD_LIBRARY_PATH", "GLIBC_TUNABLES", "MCALOAD_PINS",
                                        "LD_AUDIT"};
    text key = {.memory = memory};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = trace_setting(&seen->environment, names[i]);
        text_add(&key, "%s\n", value ? value : "");
    }
    if (trace_setting(&seen->environment, "LD_LIBRARY_PATH"))
        text_add(&key, "%s\n", seen->directory);
    VEC_EACH(object, &seen->objects)
        if ((*object)->is_loader)
            text_add(&key, "%s", (*object)->path);
    return text_string(&key);
}

static ldso_world *world_for(job *whole, const char *key, const trace *seen)
{
    ldso_world *world = map_get_string(&whole->world_by_key, key);
    if (world || !(world = ARENA_NEW(whole->memory, ldso_world)))
        return world;
    *world = (ldso_world){.memory = whole->memory,
                          .arch = seen->arch,
                          .pins = whole->pins,
                          .machine = whole->machine.root
                                         ? whole->machine
                                         : (machine){.root = seen->root, .real_root = seen->root}};
    map_put_string(whole->memory, &whole->world_by_key, key, world);
    return VEC_PUSH(whole->memory, &whole->worlds, world) ? world : NULL;
}

static void add_member(job *whole, job_group *group, const trace *seen)
{
    const long rank = trace_rank(&seen->environment);
    VEC_PUSH(whole->memory, &group->pids, seen->pid);
    if (rank >= 0) {
        ranks_add(whole->memory, &group->ranks, rank);
        ranks_add(whole->memory, &whole->ranks, rank);
    }
}

static job_group *add_group(job *whole, const trace *seen)
{
    ldso_world *world = world_for(whole, setting_of(whole->memory, seen), seen);
    job_group *group = world ? ARENA_NEW(whole->memory, job_group) : NULL;
    if (!group)
        return NULL;
    group->seen = seen;
    group->examined = examine_trace(world, seen, &whole->why);
    return group->examined && VEC_PUSH(whole->memory, &whole->groups, group) ? group : NULL;
}

void job_add_trace(job *whole, const trace *seen)
{
    job_group *group = add_group(whole, seen);
    whole->process_count++;
    if (group)
        add_member(whole, group, seen);
}

/* The same in any order, since threads bind as they come. */
static uint64_t digest_calls(const trace_object *object)
{
    uint64_t digest = 0;
    VEC_EACH(call, &object->calls)
        digest += hash_bytes((uint64_t[]){call->definer->number, call->symbol}, 2 * sizeof digest);
    return digest;
}

/* Equal for processes that differ only in their addresses. */
static text story_of(arena *memory, const trace *seen)
{
    text story = {.memory = memory};
    text_add(&story, "%s %s %d %d %d", setting_of(memory, seen), seen->program, seen->exited,
             seen->gap, seen->forks_gap);
    VEC_EACH(slot, &seen->objects) {
        const trace_object *one = *slot;
        const uint64_t facts[] = {one->identity.size, one->identity.time, one->relocated,
                                  digest_calls(one)};
        text_append(&story, one->name, strlen(one->name) + 1);
        text_append(&story, (const char *)facts, sizeof facts);
    }
    VEC_EACH(slot, &seen->steps) {
        const trace_step *step = *slot;
        text_add(&story, "\n%d %d %d %d %zu %s:", step->kind, step->used, step->deepbind,
                 step->abandoned, step->opener ? step->opener->number : 0,
                 step->asked ? step->asked : "");
        VEC_EACH(object, &step->objects)
            text_append(&story, (const char *)&(*object)->number, sizeof(size_t));
    }
    return story;
}

typedef struct intake {
    job *whole;
    const record *recorded;
    process_observed observed;
    map stories, programs, pids, gaps;
} intake;

static void note_gap(intake *work, const char *program, unseen_reason reason, watch_gap gap)
{
    const char *key = text_format(work->whole->memory, "%d %d %s", reason, gap, program);
    if (gap && map_add_string(work->whole->memory, &work->gaps, key))
        VEC_PUSH(work->whole->memory, &work->observed.unseen,
                 (unseen_program){program, reason, gap});
}

static void take_in(intake *work, arena *scratch, const recording_entry *entry, const trace *seen)
{
    job *whole = work->whole;
    arena *memory = whole->memory;
    const text story = story_of(scratch, seen);
    job_group *group = map_get(&work->stories, story.bytes, story.length);
    whole->process_count += map_add(memory, &work->pids, &seen->pid, sizeof seen->pid);
    if (!group) {
        const trace *kept = recording_trace(memory, work->recorded, entry);
        const char *program = file_real_path(memory, kept ? kept->program : "");
        map_put_string(memory, &work->programs, program, work);
        note_gap(work, program, UNSEEN_IN_PART, seen->gap);
        note_gap(work, program, UNSEEN_FORK, seen->forks_gap);
        if (kept && kept->steps.count && (group = add_group(whole, kept)))
            map_put(memory, &work->stories, story.bytes, story.length, group);
    }
    if (group)
        add_member(whole, group, seen);
}

static void list_ranks(const job *whole, process_observed *observed)
{
    VEC_EACH(group, &whole->groups) {
        observed_ranks loaded = {.program = (*group)->seen->program, .ranks = &(*group)->ranks};
        if (whole->ranks.count < 2 || !loaded.ranks->count)
            continue;
        VEC_EACH(object, &(*group)->seen->objects)
            VEC_PUSH(
                whole->memory, &loaded.files,
                (observed_file){.path = (*object)->name, .build_id = (*object)->identity.build_id});
        VEC_PUSH(whole->memory, &observed->ranks, loaded);
    }
}

void job_add_recording(job *whole, record *recorded, unseen_search *search)
{
    ldso_world *world = world_for(whole, "", &(trace){.arch = elf_arch_native()});
    intake work = {.whole = whole, .recorded = recorded};
    const recording_entries entries = recording_list(whole->memory, recorded);
    const char *executor = NULL;
    VEC_EACH(entry, &entries) {
        arena scratch = {0};
        const trace *seen = recording_trace(&scratch, recorded, entry);
        if (seen)
            take_in(&work, &scratch, entry, seen);
        if (seen && seen->pid == search->pid)
            executor =
                unseen_was_replaced(search, seen) ? text_copy(whole->memory, seen->program) : NULL;
        whole->memory->failed |= scratch.failed;
        arena_free(&scratch);
    }
    if (!unseen_list(search, &work.programs, &work.observed.unseen) && executor)
        VEC_PUSH(whole->memory, &work.observed.unseen,
                 (unseen_program){.path = executor, .reason = UNSEEN_BEHIND});
    if (recorded->overflowed && search->programs.count)
        note_gap(&work, search->programs.items[0], UNSEEN_IN_PART, WATCH_NO_ROOM);
    list_ranks(whole, &work.observed);
    rules_pass *pass = world ? examine_begin_apart(world, work.observed) : NULL;
    if (!pass)
        return;
    rules_finish(pass);
    VEC_EACH(finding, &pass->findings)
        VEC_PUSH(whole->memory, &whole->findings,
                 (examine_finding){*finding, pass, BASIS_COVERAGE, NULL});
}

mcaload_status job_status(const job *whole, mcaload_error *error)
{
    if (whole->memory->failed)
        return FAIL_MEMORY(error);
    VEC_EACH(world, &whole->worlds)
        if ((*world)->trouble)
            return FAIL(error, MCALOAD_ERR_SYSTEM, "a file %s; %s", (*world)->trouble->cause,
                        (*world)->trouble->cure);
    return MCALOAD_OK;
}
