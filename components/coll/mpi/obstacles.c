#include "mpi/obstacles.h"

#include "base/message.h"
#include "mpi/attendance.h"
#include "mpi/gpu.h"
#include "mpi/hidden.h"

#include <limits.h>

static void warn(const mcaload_error *reason)
{
    mcaload_error line;
    compose(&line, "using the MPI library's collectives: %s", reason->message);
    mcaload_log_to_stderr(NULL, MCALOAD_LOG_WARNING, line.message);
}

bool obstacles_find_absent_rank(void)
{
    mcaload_error reason;
    const bool full = attendance_is_full(&reason);
    if (!full && *reason.message)
        warn(&reason);
    return !full;
}

/* Collective. Components move bytes, where the library would convert numbers. */
static bool has_other_byte_order(const carrier *job)
{
    uint32_t first_ranks = 1;
    HIDDEN(PMPI_Bcast)(&first_ranks, sizeof first_ranks, MPI_BYTE, 0, job->comm);
    return first_ranks != 1;
}

/* Collective. Leaves `reason` empty if this rank has no obstacle. */
static void find_own(const carrier *job, bool buffers_are_in_host_memory, mcaload_error *reason)
{
    const char *gpu = buffers_are_in_host_memory ? NULL : gpu_evidence();
    const char *profiler = hidden_bypass();
    *reason->message = '\0';
    if (has_other_byte_order(job))
        compose(reason, "rank %d has another byte order than rank 0", job->rank);
    else if (gpu)
        compose(reason,
                "%s on rank %d says that it is GPU-aware; if every buffer is in host memory, set "
                "MCALOAD_MCA_coll_base_host_buffers=true",
                gpu, job->rank);
    else if (profiler)
        compose(reason,
                "%s on rank %d may pass collectives straight to the library; preload it before "
                "libmcaload-mpi.so",
                profiler, job->rank);
}

bool obstacles_find(const carrier *job, bool buffers_are_in_host_memory)
{
    mcaload_error reason;
    find_own(job, buffers_are_in_host_memory, &reason);
    int first = *reason.message ? job->rank : INT_MAX;
    HIDDEN(PMPI_Allreduce)(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, job->comm);
    if (first == job->rank)
        warn(&reason);
    return first != INT_MAX;
}
