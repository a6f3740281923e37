/* The framework "coll": collective operations over a host's transport.
 * Hosts link libmcaload-coll. Components use only the types, and link nothing.
 *
 * Errors, owners and growth are as in mcaload.h. A call marked "collective" must be made by every
 * rank, in the same order, with the same sizes, type, operation and root. A rank that gets
 * MCALOAD_ERR_USAGE has not taken part, so the others still wait for it.
 *
 * A member marked "since" a release is missing from a struct whose `size` ends before it. The
 * framework takes it as zero; a component tests with MCALOAD_COLL_HAS before it reads one. A module
 * that was built for a release before 0.2 is refused. */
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
    MCALOAD_COLL_ALLTOALL = 5,
    /* Since 0.3. A module whose `size` ends before `checks` gets neither. */
    MCALOAD_COLL_GATHER = 6,
    MCALOAD_COLL_SCATTER = 7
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
    MCALOAD_COLL_DOUBLE = 9,
    /* Since 0.3, for SUM and PRODUCT. A module whose `size` ends before `checks` gets neither. */
    MCALOAD_COLL_FLOAT_COMPLEX = 10,
    MCALOAD_COLL_DOUBLE_COMPLEX = 11
} mcaload_coll_type;

/* Integers wrap around. A NaN on any rank gives a NaN, for MIN and MAX too. */
typedef enum mcaload_coll_op {
    MCALOAD_COLL_SUM = 0,
    MCALOAD_COLL_PRODUCT = 1,
    MCALOAD_COLL_MIN = 2,
    MCALOAD_COLL_MAX = 3,
    /* Since 0.3, for integers. A module whose `size` ends before `checks` gets none of them. The
     * logical ones take any value but 0 as true, and combine two values into 0 or 1. */
    MCALOAD_COLL_LAND = 4,
    MCALOAD_COLL_LOR = 5,
    MCALOAD_COLL_LXOR = 6,
    MCALOAD_COLL_BAND = 7,
    MCALOAD_COLL_BOR = 8,
    MCALOAD_COLL_BXOR = 9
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

/* mcaload_framework_open() for "coll", with its errors and thread rule. It also fails with
 * MCALOAD_ERR_SETTING if a rule of coll_base_rules is malformed, or names a component that would
 * never be loaded. Ranks in one process may share the result. Close it with
 * mcaload_framework_close(), before or after its communicators. */
MCALOAD_API_ mcaload_status mcaload_coll_open(mcaload_context *context,
                                              mcaload_framework **framework, mcaload_error *error);

/* Collective. Enables modules from the highest priority down, until each function has one that
 * never declines, and then those that rules name. A module of release 0.2 also ends the first part
 * if only gather and scatter are left. All ranks get the same stack, or all fail: with
 * MCALOAD_ERR_RANKS if they differ or another failed, _COMPONENT if a component named in an include
 * list or a rule failed or lacks its rule's function, _NONE if there is no module. `transport` is
 * copied; what it points to must outlive the communicator. */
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

/* Since 0.3. Local. Whether a module has anything to do in mcaload_coll_comm_disable(). If none
 * has, that call waits for nobody and a host may put it off. False for NULL. */
MCALOAD_API_ bool mcaload_coll_comm_needs_disable(const mcaload_coll_comm *comm);

/* Since 0.3. Local. For a host that would keep a communicator for a later user, in place of making
 * another: logs its counts of calls as freeing would, and starts them again. Gives false and does
 * nothing for NULL, and if the communicator has failed, is disabled or needs disabling. */
MCALOAD_API_ bool mcaload_coll_comm_recycle(mcaload_coll_comm *comm);

/* Local: it waits for nobody. Accepts NULL. Unless the communicator was disabled first, a vendor's
 * library may keep its connections until the process ends. */
MCALOAD_API_ void mcaload_coll_comm_free(mcaload_coll_comm *comm);

/* Local, and it does not block. Moves the traffic that modules carry by themselves. A host calls it
 * while it waits for something else. Accepts NULL. */
MCALOAD_API_ void mcaload_coll_comm_progress(mcaload_coll_comm *comm);

/* The component that is asked first for the shortest call of `function`, or NULL if none offers it.
 * The communicator owns the name. */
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

/* Since 0.3. An allgather whose `receive` is used only on the root. */
MCALOAD_API_ mcaload_status mcaload_coll_gather(mcaload_coll_comm *comm, const void *send,
                                                void *receive, size_t bytes, int root,
                                                mcaload_error *error);

/* Since 0.3. `send` is used only on the root, and has a block of `bytes` for each rank. In place if
 * the root's `receive` is its own block of `send`, which is then not written. */
MCALOAD_API_ mcaload_status mcaload_coll_scatter(mcaload_coll_comm *comm, const void *send,
                                                 void *receive, size_t bytes, int root,
                                                 mcaload_error *error);

/* ---- Checked calls, since 0.3: for a host that cannot trust its ranks to pass equal sizes ---- */

/* A bcast, scatter or gather of up to this size is short: a sender need not ask who abstains. */
#define MCALOAD_COLL_EAGER_BYTES 65536

/* The host zeroes it, and sets `size` and `abstains`. */
typedef struct mcaload_coll_check {
    size_t size;
    bool abstains;     /* this rank cannot make the call, and gives only its function and root */
    bool differs;      /* set if the ranks' sizes differ */
    size_t root_bytes; /* set with `differs` in a bcast or scatter: what the root sent */
} mcaload_coll_check;

/* Collective. Makes the call that `function`, `root`, `send`, `receive`, `count`, `type` and `op`
 * describe, with the `check` that it points to. Ranks may differ in size, or abstain, and the
 * communicator still works afterwards. A count of 0 does nothing, unless the rank abstains.
 *
 * If sizes differ the call gives MCALOAD_OK, and sets `differs`:
 * - in a bcast or scatter, on each receiver whose size is not the root's. It gets as much as fits;
 * - in a reduce or gather, on the root, whose result is undefined;
 * - otherwise on all ranks, whose buffers are untouched.
 *
 * If a rank abstains, all get MCALOAD_ERR_NONE with their buffers untouched. But the root of a
 * short bcast or scatter goes ahead, and so may the other ranks of a reduce or a short gather:
 * unless those abstain too, the receiver gets `differs`. Other errors are those of the collectives
 * above. */
struct mcaload_coll_call;
MCALOAD_API_ mcaload_status mcaload_coll_run_checked(mcaload_coll_comm *comm,
                                                     const struct mcaload_coll_call *call,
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
    int root;         /* of bcast, reduce, gather and scatter; otherwise 0 */
    const void *send; /* bcast has its buffer in both; NULL in a scatter, except on the root */
    void *receive;    /* NULL in a reduce or gather, except on the root */
    size_t count;     /* elements from one rank to another; 0 only in a barrier */
    size_t width;     /* bytes in an element; 1 unless it is a reduction */
    /* Of reduce and allreduce only. A later release may add types and operations: a component that
     * does its own arithmetic declines those that it does not know. */
    mcaload_coll_type type;
    mcaload_coll_op op;
    mcaload_coll_combine_fn *combine;
    /* Since 0.3. NULL, unless the call is checked and the module has its function in `checks`. If
     * this rank abstains, only `function` and `root` are valid. */
    mcaload_coll_check *check;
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

    /* Since 0.3, and only for speed: the functions in which `run` itself compares the ranks' sizes
     * when the call has a `check`. Otherwise the framework does, with messages of its own. `run`
     * declines where mcaload_coll_run_checked() gives MCALOAD_ERR_NONE. A receiver of a bcast or
     * scatter that sets `differs` has taken nothing yet, and is called again with the root's size.
     */
    uint64_t checks;
};

#ifdef __cplusplus
}
#endif

#endif
