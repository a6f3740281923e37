/* Making, describing and freeing communicators. */
#include "base/comm.h"

#include "base/dispatch.h"
#include "base/message.h"
#include "base/report.h"
#include "base/stack.h"
#include "base/verdict.h"
#include "common/trees.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Trees add two ranks before they wrap round. */
    MOST_RANKS = 1 << 30
};

static bool is_usable(const mcaload_coll_transport *transport)
{
    return transport && MCALOAD_COLL_HAS(mcaload_coll_transport, transport, progress) &&
           transport->exchange && transport->rank >= 0 && transport->rank < transport->ranks &&
           transport->ranks <= MOST_RANKS;
}

static bool has_valid_job(const mcaload_coll_transport *transport)
{
    if (!transport->job_ranks)
        return !transport->is_job;
    for (int rank = 0; rank < transport->ranks; rank++) {
        const int number = transport->job_ranks[rank];
        if (number < 0 || number >= transport->job_size || (transport->is_job && number != rank))
            return false;
    }
    return !transport->is_job || transport->ranks == transport->job_size;
}

/* The host may have been built for an earlier release, or a later one. */
static mcaload_coll_transport copy_transport(const mcaload_coll_transport *given)
{
    mcaload_coll_transport copy = {0};
    memcpy(&copy, given, given->size < sizeof copy ? given->size : sizeof copy);
    copy.size = sizeof copy;
    return copy;
}

/* The first exchange of every communicator, which a rank can join whatever state it is in. */
static mcaload_status roll_call(const mcaload_coll_transport *transport, const char *problem,
                                mcaload_error *error)
{
    const verdict found = reach_verdict(transport, problem ? VERDICT_FATAL : VERDICT_FINE, problem);
    if (found.kind == VERDICT_FINE)
        return MCALOAD_OK;
    return FAILURE(error, MCALOAD_ERR_RANKS, "rank %d cannot join the communicator: %s", found.rank,
                   found.why.message);
}

void mcaload_coll_comm_refuse(const mcaload_coll_transport *transport, const char *reason)
{
    if (is_usable(transport))
        roll_call(transport, reason ? reason : "it gave no reason", NULL);
}

static mcaload_status refuse(const mcaload_coll_transport *transport, mcaload_status status,
                             const char *reason, mcaload_error *error)
{
    mcaload_coll_comm_refuse(transport, reason);
    return FAILURE(error, status, "%s", reason);
}

static mcaload_status gather_nodes(mcaload_coll_comm *comm, mcaload_error *error)
{
    mcaload_reason reason;
    const team all = team_of_all(&comm->transport, &reason);
    comm->nodes[all.self] = comm->transport.node;
    if (!binomial_allgather(&all, comm->nodes, sizeof *comm->nodes))
        return FAILURE(error, MCALOAD_ERR_RANKS, "%s", reason.text);
    return MCALOAD_OK;
}

mcaload_status mcaload_coll_comm_new(mcaload_framework *framework,
                                     const mcaload_coll_transport *transport,
                                     mcaload_coll_comm **comm, mcaload_error *error)
{
    if (comm)
        *comm = NULL;
    if (!is_usable(transport))
        return FAILURE(error, MCALOAD_ERR_USAGE,
                       "the transport needs `size`, `exchange`, and a `rank` below `ranks`");
    if (!framework || !comm)
        return refuse(transport, MCALOAD_ERR_USAGE,
                      "mcaload_coll_comm_new() needs a framework and a place for its result",
                      error);
    const mcaload_coll_transport host = copy_transport(transport);
    if (!has_valid_job(&host))
        return refuse(
            transport, MCALOAD_ERR_USAGE,
            "the transport's `job_ranks` must be below `job_size`, and with `is_job` they "
            "must be all those numbers in order",
            error);
    mcaload_coll_comm *made = calloc(1, sizeof *made + (size_t)transport->ranks * sizeof(uint64_t));
    if (!made)
        return refuse(transport, MCALOAD_ERR_MEMORY, "out of memory", error);
    made->services = mcaload_framework_services(framework);
    made->transport = made->host = host;
    made->request = (mcaload_coll_request){sizeof made->request, &made->transport, made->nodes};

    mcaload_error unread;
    mcaload_status status = rules_read(framework, &made->rules, &unread);
    status = status == MCALOAD_OK ? roll_call(transport, NULL, error)
                                  : refuse(transport, status, unread.message, error);
    if (status == MCALOAD_OK)
        status = gather_nodes(made, error);
    if (status == MCALOAD_OK)
        status = stack_build(made, framework, error);
    if (status != MCALOAD_OK) {
        stack_disable(made);
        mcaload_coll_comm_free(made);
        return status;
    }
    report_stack(made);
    *comm = made;
    return MCALOAD_OK;
}

void mcaload_coll_comm_disable(mcaload_coll_comm *comm)
{
    if (comm)
        stack_disable(comm);
}

bool mcaload_coll_comm_needs_disable(const mcaload_coll_comm *comm)
{
    return comm && stack_needs_disable(comm);
}

bool mcaload_coll_comm_recycle(mcaload_coll_comm *comm)
{
    if (!comm || comm->state != COMM_WORKING || stack_needs_disable(comm))
        return false;
    report_counts(comm);
    return true;
}

void mcaload_coll_comm_progress(mcaload_coll_comm *comm)
{
    if (comm)
        stack_progress(comm);
}

void mcaload_coll_comm_free(mcaload_coll_comm *comm)
{
    if (!comm)
        return;
    report_counts(comm);
    stack_free(comm);
    free(comm->rules.items);
    free(comm);
}

const char *mcaload_coll_comm_component(const mcaload_coll_comm *comm,
                                        mcaload_coll_function function)
{
    if (!comm || (unsigned)function >= FUNCTION_COUNT)
        return NULL;
    const layer *first = dispatch_first(comm, function, 1);
    return first ? first->name : NULL;
}
