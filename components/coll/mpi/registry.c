#include "mpi/registry.h"

#include "base/message.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static pthread_once_t started = PTHREAD_ONCE_INIT;
static mcaload_framework *framework; /* NULL if `start_failure` says why */
static mcaload_error start_failure;
static int keyval = MPI_KEYVAL_INVALID;

static pthread_mutex_t live_lock = PTHREAD_MUTEX_INITIALIZER;
static binding *live;

/* Attribute values that need no memory of their own. */
static binding unserved, failed;

/* Looking up an attribute costs as much as a whole barrier in shared memory, so each thread keeps
 * its last answer. MPI reuses handles: freeing any communicator starts a new epoch. */
static _Atomic uint64_t epoch = 1;
static _Thread_local struct {
    uint64_t epoch;
    MPI_Comm comm;
    const binding *bound;
} last;

static void free_binding(binding *bound)
{
    mcaload_coll_comm_free(bound->coll);
    mcaload_coll_mpi_free(bound->transport);
    free(bound);
}

static void enlist(binding *bound)
{
    pthread_mutex_lock(&live_lock);
    bound->next = live;
    if (live)
        live->previous = bound;
    live = bound;
    pthread_mutex_unlock(&live_lock);
}

static int forget(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)extra;
    binding *bound = value;
    atomic_fetch_add(&epoch, 1);
    if (bound == &unserved || bound == &failed)
        return MPI_SUCCESS;
    pthread_mutex_lock(&live_lock);
    *(bound->previous ? &bound->previous->next : &live) = bound->next;
    if (bound->next)
        bound->next->previous = bound->previous;
    pthread_mutex_unlock(&live_lock);
    free_binding(bound);
    return MPI_SUCCESS;
}

/* Handles are pointers in Open MPI and integers in MPICH and its relatives. With the wrong kind,
 * not even falling through is safe. */
static void require_matching_library(void)
{
#ifdef OPEN_MPI
    const bool built_for_open_mpi = true;
#else
    const bool built_for_open_mpi = false;
#endif
    static char version[16384]; /* enough for either */
    int length;
    PMPI_Get_library_version(version, &length);
    if ((strstr(version, "Open MPI") != NULL) == built_for_open_mpi)
        return;
    mcaload_error line;
    compose(&line,
            "libmcaload-mpi.so was built for another MPI library than this program's (%.*s); "
            "rebuild it with -DMPI_C_COMPILER set to the program's mpicc",
            (int)strcspn(version, ",\n"), version);
    mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, line.message);
    exit(EXIT_FAILURE);
}

static void start(void)
{
    require_matching_library();
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &keyval, NULL);
    const mcaload_context_options options = {.size = sizeof options, .log = mcaload_log_to_stderr};
    mcaload_context *context;
    if (mcaload_context_new(&options, &context, &start_failure) == MCALOAD_OK)
        mcaload_coll_open(context, &framework, &start_failure);
    mcaload_context_free(context);
}

/* Having no component is a choice that all ranks share, and the library can still do the work. */
static binding *give_up(MPI_Comm comm, mcaload_status status, const mcaload_error *error)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    mcaload_error line;
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    if (status != MCALOAD_ERR_NONE) {
        compose(&line, "rank %d: %s", rank, error->message);
        mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, line.message);
        return &failed;
    }
    if (!rank && !atomic_flag_test_and_set(&warned)) {
        compose(&line, "using the MPI library's collectives: %s", error->message);
        mcaload_log_to_stderr(NULL, MCALOAD_LOG_WARNING, line.message);
    }
    return &unserved;
}

static binding *bind_comm(MPI_Comm comm)
{
    int inter = 0;
    if (PMPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter)
        return &unserved;
    mcaload_error error;
    mcaload_coll_transport *transport;
    mcaload_status status = mcaload_coll_mpi_new(comm, &transport, &error);
    if (status != MCALOAD_OK)
        return give_up(comm, status, &error);

    binding *bound = framework ? calloc(1, sizeof *bound) : NULL;
    if (!bound) {
        compose(&error, "%s", framework ? "out of memory" : start_failure.message);
        mcaload_coll_comm_refuse(transport, error.message);
        mcaload_coll_mpi_free(transport);
        return give_up(comm, MCALOAD_ERR_RANKS, &error);
    }
    bound->transport = transport;
    status = mcaload_coll_comm_new(framework, transport, &bound->coll, &error);
    if (status != MCALOAD_OK) {
        free_binding(bound);
        return give_up(comm, status, &error);
    }
    enlist(bound);
    return bound;
}

static const binding *look_up(MPI_Comm comm)
{
    int initialized = 0, finalized = 0, found = 0;
    PMPI_Initialized(&initialized);
    PMPI_Finalized(&finalized);
    if (!initialized || finalized)
        return NULL;
    pthread_once(&started, start);
    binding *bound;
    if (comm == MPI_COMM_NULL || PMPI_Comm_get_attr(comm, keyval, &bound, &found) != MPI_SUCCESS)
        return NULL;
    if (found)
        return bound;
    bound = bind_comm(comm);
    return PMPI_Comm_set_attr(comm, keyval, bound) == MPI_SUCCESS ? bound : &failed;
}

const binding *binding_of(MPI_Comm comm)
{
    const uint64_t now = atomic_load_explicit(&epoch, memory_order_acquire);
    if (last.epoch != now || last.comm != comm || !last.bound) {
        last.bound = look_up(comm);
        last.comm = comm;
        last.epoch = now;
    }
    return last.bound == &unserved ? NULL : last.bound;
}

void close_registry(void)
{
    atomic_fetch_add(&epoch, 1);
    while (live) {
        binding *bound = live;
        live = bound->next;
        free_binding(bound);
    }
    mcaload_framework_close(framework);
    framework = NULL;
}
