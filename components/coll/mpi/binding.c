#include "mpi/binding.h"

#include "base/message.h"
#include "common/numbers.h"
#include "mpi/aliases.h"
#include "mpi/datatypes.h"
#include "mpi/hidden.h"
#include "mpi/obstacles.h"
#include "mpi/spares.h"

#include <pthread.h>
#include <stdlib.h>

binding binding_unserved, binding_failed;

static mcaload_framework *framework; /* NULL if `open_failure` says why */
static mcaload_error open_failure;
static carrier job;
static numbers tags;
static int last_tag;
static atomic_bool has_session;
static _Atomic int64_t last_serial;
static int64_t most_spares;

typedef struct outcome {
    binding *bound; /* NULL if `status` and `error` say why */
    mcaload_status status;
    mcaload_error error;
} outcome;

/* MPI_COMM_WORLD is bound at the start, but a program that never uses it hears of no failure. */
static outcome world;

static pthread_mutex_t live_lock = PTHREAD_MUTEX_INITIALIZER;
static binding *live;

/* Threads make bindings in any order, but overlapping ones must be disabled in the same order on
 * every rank. So they are known by their first rank and its tag, which is lowest for the world. */
static int64_t order_of(const binding *bound)
{
    return (int64_t)bound->link->tags[0] << 32 | bound->link->peers[0];
}

static void enlist(binding *bound)
{
    pthread_mutex_lock(&live_lock);
    binding **place = &live;
    bound->previous = NULL;
    for (; *place && order_of(*place) > order_of(bound); place = &(*place)->next)
        bound->previous = *place;
    bound->next = *place;
    if (bound->next)
        bound->next->previous = bound;
    *place = bound;
    pthread_mutex_unlock(&live_lock);
}

static void delist(const binding *bound)
{
    pthread_mutex_lock(&live_lock);
    *(bound->previous ? &bound->previous->next : &live) = bound->next;
    if (bound->next)
        bound->next->previous = bound->previous;
    pthread_mutex_unlock(&live_lock);
}

/* Every message to this rank has been received by now, so its tag is free, unless one failed. */
static void close_channel(channel *link)
{
    if (!link->failed)
        numbers_return(&tags, link->tags[link->transport.rank]);
    free(link);
}

/* Accepts NULL. Collective if the modules need disabling, which those of a spare do not. */
static void destroy(binding *bound)
{
    if (!bound)
        return;
    bound->link->stream = STREAM_COMMON;
    mcaload_coll_comm_disable(bound->coll);
    mcaload_coll_comm_free(bound->coll);
    close_channel(bound->link);
    free(bound);
}

/* What the ranks of a communicator first settle, each value by its minimum. A negated value gives
 * the maximum. */
typedef struct terms {
    int64_t ready;
    int64_t serial;               /* rank 0's number for a new binding */
    int64_t spare, negated_spare; /* the serial of the one that a rank offers, or 0 */
    int64_t calls, negated_calls; /* if ranks differ in these, that spare has messages left over */
} terms;

/* Collective. Destroys `*spare`, and sets it to NULL, unless all ranks can use the same one. */
static terms settle(MPI_Comm comm, const channel *link, bool ready, binding **spare)
{
    const int64_t offered = *spare ? (*spare)->serial : 0,
                  calls = *spare ? (*spare)->link->calls : 0;
    terms all = {ready,   link && !link->transport.rank ? ++last_serial : INT64_MAX,
                 offered, -offered,
                 calls,   -calls};
    if (HIDDEN(PMPI_Allreduce)(MPI_IN_PLACE, &all, sizeof all / sizeof all.ready, MPI_INT64_T,
                               MPI_MIN, comm) != MPI_SUCCESS)
        all.ready = false;
    if (*spare &&
        (!all.ready || all.spare != -all.negated_spare || all.calls != -all.negated_calls)) {
        (*spare)->link->failed |=
            all.calls != -all.negated_calls && all.spare == -all.negated_spare;
        destroy(*spare);
        *spare = NULL;
    }
    return all;
}

/* Collective. NULL, on all ranks, if the communicator is to stay with the MPI library, or if it
 * gets a `*spare`. A rank from another MPI_COMM_WORLD may have no layer, so that is found out
 * before anything is sent. */
static channel *open_channel(MPI_Comm comm, binding **spare, int64_t *serial)
{
    int inter = 0;
    if (PMPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter)
        return NULL;
    channel *link = channel_new(comm);
    if (!channel_find_job(comm, link)) {
        free(link);
        return NULL;
    }
    const int tag = numbers_take(&tags, FIRST_TAG);
    const bool ready =
        link && tag != NUMBERS_END && tag <= last_tag && (comm == MPI_COMM_WORLD || !has_session);
    *spare = ready ? spares_take(link) : NULL;
    const terms agreed = settle(comm, link, ready, spare);
    if (!agreed.ready || !link || *spare ||
        HIDDEN(PMPI_Allgather)(&tag, 1, MPI_INT, link->tags, 1, MPI_INT, comm) != MPI_SUCCESS) {
        numbers_return(&tags, tag);
        free(link);
        return NULL;
    }
    *serial = agreed.serial;
    channel_attach(link, &job);
    link->peers = link->transport.job_ranks;
    link->transport.is_job = comm == MPI_COMM_WORLD;
    return link;
}

static binding *take_over(binding *spare)
{
    const mcaload_services *services = mcaload_framework_services(framework);
    if (!spare->link->transport.rank)
        services->log(services, MCALOAD_LOG_INFO,
                      "a communicator takes over the modules of a freed one");
    enlist(spare);
    return spare;
}

static void bind_comm(MPI_Comm comm, outcome *result)
{
    binding *spare = NULL;
    int64_t serial = 0;
    channel *link = open_channel(comm, &spare, &serial);
    if (!link) {
        result->bound = spare ? take_over(spare) : &binding_unserved;
        return;
    }
    binding *bound = framework ? calloc(1, sizeof *bound) : NULL;
    if (bound) {
        result->status =
            mcaload_coll_comm_new(framework, &link->transport, &bound->coll, &result->error);
    } else {
        result->status = FAILURE(&result->error, MCALOAD_ERR_RANKS, "%s",
                                 framework ? "out of memory" : open_failure.message);
        mcaload_coll_comm_refuse(&link->transport, result->error.message);
    }
    if (!bound || result->status != MCALOAD_OK) {
        close_channel(link);
        free(bound);
        result->bound = NULL;
        return;
    }
    bound->link = link;
    bound->serial = serial;
    enlist(bound);
    result->bound = bound;
}

/* Having no component is a choice that all ranks share, and the library can still do the work. */
static binding *give_up(MPI_Comm comm, const outcome *result)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    mcaload_error line;
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    if (result->status != MCALOAD_ERR_NONE) {
        compose(&line, "rank %d: %s", rank, result->error.message);
        mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, line.message);
        return &binding_failed;
    }
    if (!rank && !atomic_flag_test_and_set(&warned)) {
        compose(&line, "using the MPI library's collectives: %s", result->error.message);
        mcaload_log_to_stderr(NULL, MCALOAD_LOG_WARNING, line.message);
    }
    return &binding_unserved;
}

binding *binding_make(MPI_Comm comm)
{
    outcome made;
    if (comm == MPI_COMM_WORLD)
        made = world;
    else
        bind_comm(comm, &made);
    return made.bound ? made.bound : give_up(comm, &made);
}

void binding_release(binding *bound)
{
    if (!bound || !bound->coll)
        return;
    delist(bound);
    const bool kept = !bound->link->failed && mcaload_coll_comm_recycle(bound->coll);
    destroy(kept ? spares_keep(bound, most_spares) : bound);
}

void bindings_note_session(void)
{
    has_session = true;
}

static void open_framework(void)
{
    const mcaload_context_options options = {.size = sizeof options, .log = mcaload_log_to_stderr};
    mcaload_context *context;
    if (mcaload_context_new(&options, &context, &open_failure) == MCALOAD_OK)
        mcaload_coll_open(context, &framework, &open_failure);
    mcaload_context_free(context);
}

static int64_t setting(const char *name)
{
    const mcaload_services *settings = framework ? mcaload_framework_services(framework) : NULL;
    return settings ? settings->number(settings, name) : 0;
}

bool bindings_start(void)
{
    if (obstacles_find_absent_rank())
        return false;
    if (carrier_open(MPI_COMM_WORLD, &job) != MPI_SUCCESS) {
        mcaload_log_to_stderr(NULL, MCALOAD_LOG_WARNING,
                              "using the MPI library's collectives: it cannot make a private "
                              "communicator");
        return false;
    }
    open_framework();
    if (obstacles_find(&job, setting("host_buffers"))) {
        if (!framework)
            mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, open_failure.message);
        bindings_stop();
        return false;
    }
    datatypes_start(job.comm);
    aliases_start();
    most_spares = setting("spare_comms");
    last_tag = channel_last_tag();
    bind_comm(MPI_COMM_WORLD, &world);
    return true;
}

void bindings_stop(void)
{
    most_spares = 0;
    for (binding *spare; (spare = spares_take(NULL));)
        destroy(spare);
    while (live)
        binding_release(live);
    aliases_stop();
    HIDDEN(PMPI_Comm_free)(&job.comm);
}

void bindings_close(void)
{
    mcaload_framework_close(framework);
    framework = NULL;
}
