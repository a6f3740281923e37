/* The framework "coll": collective operations over a host's transport.
 * Hosts link libmcaload-coll. Components use only the types, and link nothing.
 *
 * Errors, owners and growth are as in mcaload.h. A call marked "collective" must be made by every
 * rank, in the same order, with the same sizes, type, operation and root. A rank that gets
 * MCALOAD_ERR_USAGE has not taken part, so the others still wait for it.
 *
 * A member marked "since 0.2" is missing from a struct whose `size` ends before it. The framework
 * takes such a member as zero; a component tests with MCALOAD_COLL_HAS before it reads one. */
#ifndef MCALOAD_COLL_H
#define MCALOAD_COLL_H

#include <mcaload/mcaload.h>

/* For a component's MCALOAD_MANIFEST. */
#define MCALOAD_COLL_INTERFACE 1

/* For `if (MCALOAD_COLL_HAS(mcaload_coll_transport, transport, job_ranks))`. */
#define MCALOAD_COLL_HAS(type, pointer, member) ((pointer)->size > offsetof(type, member))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum mcaload_coll_function {
    MCALOAD_COLL_BARRIER = 0,
    MCALOAD_COLL_BCAST = 1,
    MCALOAD_COLL_REDUCE = 2,
    MCALOAD_COLL_ALLREDUCE = 3,
    MCALOAD_COLL_ALLGATHER = 4,
    MCALOAD_COLL_ALLTOALL = 5
} mcaload_coll_function;

/* As "barrier", or NULL past the last function that the library knows. Static; any thread. */
MCALOAD_API_ const char *mcaload_coll_function_name(mcaload_coll_function function);

typedef enum mcaload_coll_type {
    MCALOAD_COLL_INT8 = 0,
    MCALOAD_COLL_INT16 = 1,
    MCALOAD_COLL_INT32 = 2,
    MCALOAD_COLL_INT64 = 3,
    MCALOAD_COLL_UINT8 = 4,
    MCALOAD_COLL_UINT16 = 5,
    MCALOAD_COLL_UINT32 = 6,
    MCALOAD_COLL_UINT64 = 7,
    MCALOAD_COLL_FLOAT = 8,
    MCALOAD_COLL_DOUBLE = 9
} mcaload_coll_type;

/* Integers wrap around. A NaN on any rank gives a NaN, for MIN and MAX too. */
typedef enum mcaload_coll_op {
    MCALOAD_COLL_SUM = 0,
    MCALOAD_COLL_PRODUCT = 1,
    MCALOAD_COLL_MIN = 2,
    MCALOAD_COLL_MAX = 3
} mcaload_coll_op;

/* ---- Transports: how one rank reaches the others ---- */

#define MCALOAD_COLL_NOBODY (-1)

/* A transport carries one communicator at a time. Its functions run on the thread that is calling
 * that communicator. */
typedef struct mcaload_coll_transport {
    size_t size;
    int rank; /* from 0 */
    int ranks;
    uint64_t node; /* equal on ranks that run on one machine, and only on those */
    void *data;

    /* Sends to one rank while receiving from one; either may be MCALOAD_COLL_NOBODY, and neither is
     * the caller. Messages between two ranks keep their order, may be empty, and have the length
     * that the receiver expects. A send may wait for its receiver. Returns false on failure. */
    bool (*exchange)(void *data, int to, const void *send, size_t send_bytes, int from,
                     void *receive, size_t receive_bytes);

    /* Called again and again while a rank waits outside `exchange`, so that the host's other
     * traffic moves. It must not block. With NULL, a waiting rank may sleep. */
    void (*progress)(void *data);

    /* Since 0.2, and optional. The job is all the ranks that the host started together; a framework
     * serves at most one. `is_job` marks the communicator of them all, in their order. The host
     * makes that one before the others and lets it go after them, so that a component can connect
     * the job once and use the connections in every communicator. */
    int job_size;
    bool is_job;
    const int *job_ranks; /* each rank's number in the job; NULL if any has none */
} mcaload_coll_transport;

/* Connects `ranks` threads of this process, which the host starts. Any thread. Fails with
 * MCALOAD_ERR_USAGE or _MEMORY. Free it after the communicators of all its ranks. */
typedef struct mcaload_coll_threads mcaload_coll_threads;
MCALOAD_API_ mcaload_status mcaload_coll_threads_new(int ranks, mcaload_coll_threads **threads,
                                                     mcaload_error *error);
MCALOAD_API_ void mcaload_coll_threads_free(mcaload_coll_threads *threads);

/* One rank's end, owned by `threads`; NULL if there is no such rank. Any thread. All are on node 0:
 * to simulate several nodes, change `node` in a copy. */
MCALOAD_API_ const mcaload_coll_transport *
mcaload_coll_threads_transport(const mcaload_coll_threads *threads, int rank);

/* Include mpi.h first for these two, and link libmcaload-mpi. */
#ifdef MPI_VERSION
/* Collective over an intracommunicator, under MPI's thread rules. Messages travel on a private
 * communicator. Fails with MCALOAD_ERR_USAGE, _SYSTEM or, on all ranks, _MEMORY. Every rank frees
 * its result, after the communicator that uses it. The job is MPI_COMM_WORLD, and `is_job` is left
 * for the host to set. */
MCALOAD_API_ mcaload_status mcaload_coll_mpi_new(MPI_Comm comm, mcaload_coll_transport **transport,
                                                 mcaload_error *error);
MCALOAD_API_ void mcaload_coll_mpi_free(mcaload_coll_transport *transport);
#endif

/* ---- Communicators: one rank's stack of modules. Each belongs to one thread at a time ---- */

typedef struct mcaload_coll_comm mcaload_coll_comm;

/* mcaload_framework_open() for "coll", with its errors and thread rule. Ranks in one process may
 * share the result. Close it with mcaload_framework_close(), before or after its communicators. */
MCALOAD_API_ mcaload_status mcaload_coll_open(mcaload_context *context,
                                              mcaload_framework **framework, mcaload_error *error);

/* Collective. Enables modules from the highest priority down, until each function has one that
 * never declines. All ranks get the same stack, or all fail: with MCALOAD_ERR_RANKS if they differ
 * or another failed, _COMPONENT if a component named in an include list failed, _NONE if there is
 * no module. `transport` is copied; what it points to must outlive the communicator. */
MCALOAD_API_ mcaload_status mcaload_coll_comm_new(mcaload_framework *framework,
                                                  const mcaload_coll_transport *transport,
                                                  mcaload_coll_comm **comm, mcaload_error *error);

/* What a rank calls instead of mcaload_coll_comm_new() when it cannot go on, say because its
 * context or framework did not open. The others then fail with MCALOAD_ERR_RANKS and `reason`,
 * where they would have waited for ever. It allocates nothing. */
MCALOAD_API_ void mcaload_coll_comm_refuse(const mcaload_coll_transport *transport,
                                           const char *reason);

/* Collective, while the transport still works: lets modules take down what their ranks share. The
 * communicator can then only be freed. It does nothing to NULL, or to a communicator that has
 * failed or is disabled already. */
MCALOAD_API_ void mcaload_coll_comm_disable(mcaload_coll_comm *comm);

/* Local: it waits for nobody. Accepts NULL. Unless the communicator was disabled first, a vendor's
 * library may keep its connections until the process ends. */
MCALOAD_API_ void mcaload_coll_comm_free(mcaload_coll_comm *comm);

/* Local, and it does not block. Moves the traffic that modules carry by themselves. A host calls it
 * while it waits for something else. Accepts NULL. */
MCALOAD_API_ void mcaload_coll_comm_progress(mcaload_coll_comm *comm);

/* The component that is asked first for `function`, or NULL if none offers it. The communicator
 * owns the name. */
MCALOAD_API_ const char *mcaload_coll_comm_component(const mcaload_coll_comm *comm,
                                                     mcaload_coll_function function);

/* The collectives keep no pointer. They fail with MCALOAD_ERR_NONE, on all ranks and with the
 * buffers untouched, if no module takes the call; or with MCALOAD_ERR_COMPONENT if a module or the
 * transport fails, after which the output is undefined and the communicator can only be freed. */
MCALOAD_API_ mcaload_status mcaload_coll_barrier(mcaload_coll_comm *comm, mcaload_error *error);
MCALOAD_API_ mcaload_status mcaload_coll_bcast(mcaload_coll_comm *comm, void *buffer, size_t bytes,
                                               int root, mcaload_error *error);

/* In place if `send` equals `receive`; no other overlap is allowed. Reduce uses `receive` only on
 * the root. Allreduce gives every rank the same bits. */
MCALOAD_API_ mcaload_status mcaload_coll_reduce(mcaload_coll_comm *comm, const void *send,
                                                void *receive, size_t count, mcaload_coll_type type,
                                                mcaload_coll_op op, int root, mcaload_error *error);
MCALOAD_API_ mcaload_status mcaload_coll_allreduce(mcaload_coll_comm *comm, const void *send,
                                                   void *receive, size_t count,
                                                   mcaload_coll_type type, mcaload_coll_op op,
                                                   mcaload_error *error);

/* `receive` takes `bytes` from each rank, in rank order. In place if `send` is the caller's own
 * block of `receive`. */
MCALOAD_API_ mcaload_status mcaload_coll_allgather(mcaload_coll_comm *comm, const void *send,
                                                   void *receive, size_t bytes,
                                                   mcaload_error *error);

/* Both buffers have a block of `bytes` for each rank. Block j of rank i's `send` becomes block i of
 * rank j's `receive`. In place if `send` equals `receive`, which must be so on all ranks or none.
 */
MCALOAD_API_ mcaload_status mcaload_coll_alltoall(mcaload_coll_comm *comm, const void *send,
                                                  void *receive, size_t bytes,
                                                  mcaload_error *error);

/* ---- For components ---- */

/* The `request` of `query`. The framework owns it, and it outlives the module. */
typedef struct mcaload_coll_request {
    size_t size;
    const mcaload_coll_transport *transport; /* not for use in `query` or `release` */
    const uint64_t *nodes;                   /* of each rank */
} mcaload_coll_request;

/* Sets out[i] to left[i] op right[i]. `out` may equal either. Any thread; it cannot fail. Equal
 * operands in equal order give equal bits. */
typedef void mcaload_coll_combine_fn(void *out, const void *left, const void *right, size_t count);

/* One collective, with arguments already checked. It lives for the call only. */
typedef struct mcaload_coll_call {
    size_t size;
    mcaload_coll_function function;
    int root;         /* of bcast and reduce; otherwise 0 */
    const void *send; /* bcast has its buffer in both */
    void *receive;    /* NULL in a reduce, except on the root */
    size_t count;     /* elements from one rank to another; 0 only in a barrier */
    size_t width;     /* bytes in an element; 1 unless it is a reduction */
    /* Of reduce and allreduce only. A later release may add types and operations: a component that
     * does its own arithmetic declines those that it does not know. */
    mcaload_coll_type type;
    mcaload_coll_op op;
    mcaload_coll_combine_fn *combine;
} mcaload_coll_call;

/* A set of functions is a sum of these. Name each one: a later release may add others. */
#define MCALOAD_COLL_BIT(function) (1U << (function))

/* The `module` of `query`: one for each rank of each communicator, owned by the component. Its
 * functions run on one thread at a time. */
typedef struct mcaload_coll_module mcaload_coll_module;
struct mcaload_coll_module {
    size_t size;
    unsigned offers;      /* the functions that `run` takes */
    unsigned may_decline; /* those of them that need a module beneath */

    /* Collective, once every rank holds the module; may be NULL. Whatever goes wrong on one rank,
     * it must finish its exchanges. Unless all ranks accept, all release the module. */
    mcaload_result (*enable)(mcaload_coll_module *module, mcaload_reason *reason);

    /* Collective. MCALOAD_DECLINE hands the call to the module beneath: all ranks must do so alike,
     * and before they write to a buffer. */
    mcaload_result (*run)(mcaload_coll_module *module, const mcaload_coll_call *call,
                          mcaload_reason *reason);

    /* Since 0.2; may be NULL. Collective, and the last chance to use the transport. `release`
     * comes without it if the communicator failed, or if the host only frees. */
    void (*disable)(mcaload_coll_module *module);

    /* Since 0.2; may be NULL. Moves the module's own traffic, without blocking or using the
     * transport. Called by the host, and whenever another module of the communicator calls the
     * transport's `progress`. */
    void (*progress)(mcaload_coll_module *module);
};

#ifdef __cplusplus
}
#endif

#endif
