#include "job/trace/rank.h"

#include <stdlib.h>

/* Returns the variable's value as a number, or -1. */
static long number_in(const string_vec *environment, const char *name)
{
    const char *value = trace_setting(environment, name);
    return value && *value && strlen(value) < 10 && !value[strspn(value, "0123456789")]
               ? strtol(value, NULL, 10)
               : -1;
}

/* Open MPI sets PMIX_RANK as well, so a different one is from a later launcher. */
static bool is_open_mpi(const string_vec *environment, long rank)
{
    const long pmix_rank = number_in(environment, "PMIX_RANK");
    return pmix_rank < 0 || pmix_rank == rank || !trace_setting(environment, "PMIX_NAMESPACE");
}

/* Slurm's MPI plugins repeat SLURM_PROCID under the names of PMI, PMIx and PALS. */
static bool is_not_slurm(const string_vec *environment, long rank)
{
    return rank != number_in(environment, "SLURM_PROCID");
}

static bool is_other_pmix(const string_vec *environment, long rank)
{
    const char *space = trace_setting(environment, "PMIX_NAMESPACE");
    return is_not_slurm(environment, rank) && !(space && text_starts(space, "slurm.pmix.")) &&
           rank != number_in(environment, "OMPI_COMM_WORLD_RANK");
}

typedef struct rank_source {
    const char *rank, *size; /* variables; `size` may be NULL */
    const char *marker;      /* a variable that must be set too, or NULL */
    bool (*applies)(const string_vec *environment, long rank); /* NULL for always */
} rank_source;

/* The usual nesting, from the inside: an MPI launcher, in Flux, in the machine's own launcher. */
static const rank_source sources[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", .applies = is_open_mpi},
    {"PMI_ID", .marker = "MPI_LOCALRANKID"},               /* Hydra, with -pmi-port */
    {"PMI_RANK", "PMI_SIZE", .marker = "MPI_LOCALRANKID"}, /* Hydra */
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", .marker = "FLUX_JOB_SIZE"},
    {"PMIX_RANK", .applies = is_other_pmix},
    {"PMI_RANK", "PMI_SIZE", .applies = is_not_slurm},
    {"PALS_RANKID", .applies = is_not_slurm},
    {"FLUX_TASK_RANK", .size = "FLUX_JOB_SIZE"},
    {.rank = "SLURM_PROCID"},
    {.rank = "PMIX_RANK"}};

long trace_rank(const string_vec *environment)
{
    long fallback = -1;
    for (const rank_source *source = sources; source < sources + COUNT_OF(sources); source++) {
        const long rank = number_in(environment, source->rank);
        if (rank < 0 || (source->marker && !trace_setting(environment, source->marker)) ||
            (source->applies && !source->applies(environment, rank)))
            continue;
        /* A launch of one process is most often of a script, which runs another launcher. */
        if (rank != 0 || !source->size || number_in(environment, source->size) != 1)
            return rank;
        fallback = 0;
    }
    return fallback;
}

long trace_rank_count(const string_vec *environment, long rank)
{
    for (const rank_source *source = sources; source < sources + COUNT_OF(sources); source++)
        if (source->size && number_in(environment, source->rank) == rank &&
            number_in(environment, source->size) > rank)
            return number_in(environment, source->size);
    /* A batch script is task 0 too, but of no step. */
    const bool is_script =
        trace_setting(environment, "SLURM_JOB_ID") && !trace_setting(environment, "SLURM_STEP_ID");
    const long tasks = number_in(environment, "SLURM_NTASKS");
    return number_in(environment, "SLURM_PROCID") == rank && !is_script && tasks > rank ? tasks : 0;
}
