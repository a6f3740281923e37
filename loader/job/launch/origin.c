#include "job/launch/origin.h"

#include "audit/watch/rank_variables.h"
#include "base/procfs.h"
#include "job/trace/rank.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_ANCESTORS = 64,
    ORIGIN_LINES = 5
};

static const char *const rank_variables[] = {WATCH_RANK_VARIABLES};

/* The nearest ancestor that does not have mcaload's rank variables. */
typedef struct launcher {
    long pid;
    string_vec environment; /* empty if it is hidden, as that of slurmstepd is */
    bool is_slurm;
} launcher;

static bool agree_on(const char *name, const string_vec *a, const string_vec *b)
{
    return text_equal(trace_setting(a, name), trace_setting(b, name));
}

static bool have_same_rank(const string_vec *a, const string_vec *b)
{
    for (size_t i = 0; i < COUNT_OF(rank_variables); i++)
        if (!agree_on(rank_variables[i], a, b))
            return false;
    return true;
}

static launcher find_launcher(arena *memory, const string_vec *own)
{
    const char *task = trace_setting(own, "SLURM_TASK_PID");
    launcher found = {.pid = procfs_self(), .environment = *own};
    for (int i = 0; i < MOST_ANCESTORS && found.pid && have_same_rank(own, &found.environment);
         i++) {
        found.is_slurm = task && strtol(task, NULL, 10) == found.pid;
        found.pid = procfs_read_status(found.pid).parent;
        found.environment =
            procfs_split_environment(memory, procfs_read(memory, found.pid, "environ"));
    }
    return found;
}

/* Returns the rank by the variables that the launcher added or changed, or -1. */
static long rank_from(arena *memory, const launcher *found, const string_vec *own)
{
    string_vec added = {0};
    for (size_t i = 0; i < COUNT_OF(rank_variables); i++) {
        const char *name = rank_variables[i], *value = trace_setting(own, name);
        if (value && (found->is_slurm ? text_equal(name, "SLURM_PROCID")
                                      : !agree_on(name, own, &found->environment)))
            VEC_PUSH(memory, &added, text_format(memory, "%s=%s", name, value));
    }
    return trace_rank(&added);
}

static const char *value_of(const string_vec *environment, const char *name)
{
    const char *value = trace_setting(environment, name);
    return value ? value : "";
}

/* Each world that MPI_Comm_spawn adds has a namespace of its own. Open MPI 5 numbers them after an
 * '@', and Open MPI 4 in the low 16 bits. */
static const char *pmix_job(arena *memory, const string_vec *environment)
{
    const char *space = value_of(environment, "PMIX_NAMESPACE");
    if (*space && !space[strspn(space, "0123456789")])
        return text_format(memory, "%llu", strtoull(space, NULL, 10) >> 16);
    return text_slice(memory, space, strcspn(space, "@"));
}

const char *origin_launch(arena *memory, const string_vec *environment)
{
    const char *const ids[] = {pmix_job(memory, environment), value_of(environment, "FLUX_JOB_ID"),
                               value_of(environment, "PALS_APID")};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (*ids[i])
            return ids[i];
    const char *allocation = value_of(environment, "SLURM_JOB_ID");
    return *allocation
               ? TEXT_CONCAT(memory, allocation, ".", value_of(environment, "SLURM_STEP_ID"))
               : NULL;
}

string_vec origin_environment(arena *memory)
{
    string_vec own = {0};
    for (char **variable = environ; *variable; variable++)
        VEC_PUSH(memory, &own, *variable);
    return own;
}

static const char *name_process(arena *memory, long pid)
{
    return text_format(memory, "%ld@%llu", pid, procfs_read_status(pid).start_time);
}

/* Hydra gives a job no id, and may start a proxy for each world. */
static const char *name_launcher(arena *memory, const launcher *found)
{
    const bool has_id = getenv("SLURM_STEP_ID") || getenv("PMIX_NAMESPACE") ||
                        getenv("FLUX_JOB_ID") || getenv("PALS_APID");
    if (has_id && !getenv("MPI_LOCALRANKID"))
        return "";
    const bool is_proxy = text_starts(procfs_read(memory, found->pid, "comm").bytes, "hydra_pmi");
    return name_process(memory, is_proxy ? procfs_read_status(found->pid).parent : found->pid);
}

origin origin_find(arena *memory)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const string_vec own = origin_environment(memory);
    const long apparent = trace_rank(&own);
    origin self = {apparent, apparent, "", "", text_copy(memory, host), ""};
    if (self.rank < 0)
        return self;
    const launcher found = find_launcher(memory, &own);
    const long rank = rank_from(memory, &found, &own);
    self.rank = rank < 0 ? self.rank : rank;
    self.job = text_format(memory, "%s %s %s %s %s", value_of(&own, "SLURM_JOB_ID"),
                           value_of(&own, "SLURM_STEP_ID"), pmix_job(memory, &own),
                           value_of(&own, "FLUX_JOB_ID"), value_of(&own, "PALS_APID"));
    self.member = text_format(memory, "%s %s", value_of(&own, "PMIX_NAMESPACE"),
                              getenv("PMI_SPAWNED") ? name_process(memory, procfs_self()) : "");
    self.launcher = name_launcher(memory, &found);
    return self;
}

bool origin_is_other_member(const origin *a, const origin *b)
{
    return a->rank >= 0 && b->rank >= 0 && text_equal(a->job, b->job) &&
           (text_equal(a->launcher, b->launcher) || !text_equal(a->host, b->host)) &&
           (a->rank != b->rank || !text_equal(a->member, b->member));
}

const char *origin_format(arena *memory, const origin *own)
{
    return text_format(memory, "%ld\n%s\n%s\n%s\n%s", own->rank, own->job, own->member, own->host,
                       own->launcher);
}

origin origin_parse(arena *memory, const char *lines)
{
    const string_vec parts = text_split(memory, lines, "\n");
    if (parts.count != ORIGIN_LINES)
        return (origin){.rank = -1};
    return (origin){.rank = strtol(parts.items[0], NULL, 10),
                    .job = parts.items[1],
                    .member = parts.items[2],
                    .host = parts.items[3],
                    .launcher = parts.items[4]};
}
