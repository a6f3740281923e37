/* A host that uses the framework directly, over the MPI transport. */
#include <mpi.h>

#include <mcaload/coll.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    mcaload_context *context = NULL;
    mcaload_framework *framework = NULL;
    mcaload_coll_transport *transport = NULL;
    mcaload_coll_comm *comm = NULL;
    mcaload_error error;
    int32_t sum = 1;
    if (mcaload_coll_mpi_new(MPI_COMM_WORLD, &transport, &error) ||
        mcaload_context_new(NULL, &context, &error) ||
        mcaload_coll_open(context, &framework, &error) ||
        mcaload_coll_comm_new(framework, transport, &comm, &error) ||
        mcaload_coll_allreduce(comm, &sum, &sum, 1, MCALOAD_COLL_INT32, MCALOAD_COLL_SUM, &error)) {
        fprintf(stderr, "%s\n", error.message);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    printf("%s counts %d in a job of %d\n",
           mcaload_coll_comm_component(comm, MCALOAD_COLL_ALLREDUCE), sum, transport->job_size);
    mcaload_coll_comm_disable(comm);
    mcaload_coll_comm_free(comm);
    mcaload_coll_mpi_free(transport);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
    return MPI_Finalize();
}
