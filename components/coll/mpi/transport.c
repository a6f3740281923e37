/* The transport that a host makes for itself, on a carrier of its own. */
#include "mpi/channel.h"

#include "base/message.h"
#include "mpi/hidden.h"

#include <stdlib.h>

static mcaload_status explain(int code, mcaload_error *error)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    PMPI_Error_string(code, text, &length);
    return FAILURE(error, MCALOAD_ERR_SYSTEM, "MPI cannot make a private communicator: %s", text);
}

mcaload_status mcaload_coll_mpi_new(MPI_Comm comm, mcaload_coll_transport **transport,
                                    mcaload_error *error)
{
    int inter = 0, ranks = 0;
    if (transport)
        *transport = NULL;
    if (!transport || comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) || inter)
        return FAILURE(error, MCALOAD_ERR_USAGE,
                       "mcaload_coll_mpi_new() needs an intracommunicator and a place for its "
                       "result");
    carrier own;
    int code = carrier_open(comm, &own);
    if (code != MPI_SUCCESS)
        return explain(code, error);
    PMPI_Comm_size(comm, &ranks);
    channel *link = channel_new(comm);
    int first_short = link ? ranks : own.rank;
    code = HIDDEN(PMPI_Allreduce)(MPI_IN_PLACE, &first_short, 1, MPI_INT, MPI_MIN, own.comm);
    if (code != MPI_SUCCESS || first_short < ranks || !link) {
        HIDDEN(PMPI_Comm_free)(&own.comm);
        free(link);
        if (code != MPI_SUCCESS)
            return explain(code, error);
        return FAILURE(error, MCALOAD_ERR_MEMORY, "out of memory on rank %d", first_short);
    }
    channel_attach(link, &own);
    channel_find_job(comm, link);
    *transport = &link->transport;
    return MCALOAD_OK;
}

void mcaload_coll_mpi_free(mcaload_coll_transport *transport)
{
    if (!transport)
        return;
    channel *link = transport->data;
    int finalized = 0;
    PMPI_Finalized(&finalized);
    if (!finalized)
        HIDDEN(PMPI_Comm_free)(&link->carrier.comm);
    free(link);
}
