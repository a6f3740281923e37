/* A host of release 0.2 with a transport of its own, on two processes. Never edit it.
 *
 * The transport ends where an inaccessible page begins, so reading a later release's members is a
 * crash. Rank 0 prints who served each of five collectives, and the results. */
#include <mcaload/coll.h>

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static mcaload_error error;

static void require(mcaload_status status)
{
    if (status == MCALOAD_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

/* Messages fit in the socket's buffer. A spare byte tells an empty one from the end. */
static bool exchange(void *data, int to, const void *out, size_t out_bytes, int from, void *in,
                     size_t in_bytes)
{
    const int wire = *(int *)data;
    char spare = 0;
    struct iovec sent[] = {{&spare, 1}, {(void *)out, out_bytes}};
    struct iovec received[] = {{&spare, 1}, {in, in_bytes}};
    return (to < 0 || writev(wire, sent, 2) == (ssize_t)out_bytes + 1) &&
           (from < 0 || readv(wire, received, 2) == (ssize_t)in_bytes + 1);
}

static void compute(mcaload_coll_comm *comm, int rank)
{
    const int32_t own = 3 + rank;
    int32_t told = own, product = 0, sum = 0, both[2] = {0};
    require(mcaload_coll_barrier(comm, &error));
    require(mcaload_coll_bcast(comm, &told, sizeof told, 1, &error));
    require(mcaload_coll_reduce(comm, &own, &product, 1, MCALOAD_COLL_INT32, MCALOAD_COLL_PRODUCT,
                                0, &error));
    require(
        mcaload_coll_allreduce(comm, &own, &sum, 1, MCALOAD_COLL_INT32, MCALOAD_COLL_SUM, &error));
    require(mcaload_coll_allgather(comm, &own, both, sizeof own, &error));
    if (rank)
        return;
    for (mcaload_coll_function each = 0; each <= MCALOAD_COLL_ALLGATHER; each++)
        printf("%s ", mcaload_coll_comm_component(comm, each));
    printf("%d %d %d %d %d\n", told, product, sum, both[0], both[1]);
}

int main(void)
{
    int wires[2], status = 0;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET, 0, wires))
        return 2;
    const int rank = fork() == 0;
    close(wires[!rank]);
    alarm(60);
    mcaload_coll_transport *transport = (mcaload_coll_transport *)(pages + page) - 1;
    *transport = (mcaload_coll_transport){.size = sizeof *transport,
                                          .rank = rank,
                                          .ranks = 2,
                                          .data = &wires[rank],
                                          .exchange = exchange};

    const mcaload_context_options options = {.size = sizeof options, .log = mcaload_log_to_stderr};
    mcaload_context *context;
    mcaload_framework *framework;
    mcaload_coll_comm *comm;
    require(mcaload_context_new(&options, &context, &error));
    require(mcaload_coll_open(context, &framework, &error));
    require(mcaload_coll_comm_new(framework, transport, &comm, &error));
    compute(comm, rank);
    mcaload_coll_comm_free(comm);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
    return !rank && (wait(&status) < 0 || status);
}
