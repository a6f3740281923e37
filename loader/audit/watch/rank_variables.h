/* The variables by which launchers number their processes. The recorder records these, and
 * trace_rank() reads no others. */
#ifndef AUDIT_WATCH_RANK_VARIABLES_H
#define AUDIT_WATCH_RANK_VARIABLES_H

#define WATCH_RANK_VARIABLES                                                                       \
    "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "MPI_LOCALRANKID", "PMI_ID", "PMI_RANK",       \
        "PMI_SIZE", "PMIX_RANK", "PMIX_NAMESPACE", "PALS_RANKID", "FLUX_TASK_RANK",                \
        "FLUX_JOB_SIZE", "SLURM_PROCID"

#endif
