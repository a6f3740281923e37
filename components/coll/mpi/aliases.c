#include "mpi/aliases.h"

#include "mpi/hidden.h"

#include <pthread.h>

static MPI_Comm alone = MPI_COMM_NULL;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void aliases_start(void)
{
    if (PMPI_Comm_split(MPI_COMM_SELF, 0, 0, &alone) == MPI_SUCCESS)
        PMPI_Comm_set_errhandler(alone, MPI_ERRORS_RETURN);
}

void aliases_stop(void)
{
    if (alone != MPI_COMM_NULL)
        HIDDEN(PMPI_Comm_free)(&alone);
}

bool aliases_are_refused(mcaload_coll_function function)
{
    int value = 0;
    pthread_mutex_lock(&lock);
    const int code = function == MCALOAD_COLL_GATHER
                         ? HIDDEN(PMPI_Gather)(&value, 1, MPI_INT, &value, 1, MPI_INT, 0, alone)
                         : HIDDEN(PMPI_Reduce)(&value, &value, 1, MPI_INT, MPI_SUM, 0, alone);
    pthread_mutex_unlock(&lock);
    return code != MPI_SUCCESS;
}
