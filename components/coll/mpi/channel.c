#include "mpi/channel.h"

#include "mpi/hidden.h"

#include <stdlib.h>

enum {
    UNUSED_TAG = FIRST_TAG - 1,
    LEAST_TAG_BOUND = 32767,   /* that MPI allows */
    LONGEST_MESSAGE = 1 << 30, /* MPI counts in int */
    RANKS_AT_ONCE = 256
};

static int peer_of(const channel *link, int rank)
{
    return link->peers ? link->peers[rank] : rank;
}

int channel_last_tag(void)
{
    const int *bound = NULL;
    int found = 0;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found);
    return (found ? *bound : LEAST_TAG_BOUND) / STREAM_COUNT - 1;
}

int channel_tag_to(const channel *link, int rank)
{
    return link->tags[rank] * STREAM_COUNT + (int)link->stream;
}

static bool exchange_once(const channel *link, int to, const void *send, int send_bytes, int from,
                          void *receive, int receive_bytes)
{
    MPI_Comm comm = link->carrier.comm;
    if (from == MCALOAD_COLL_NOBODY)
        return PMPI_Send(send, send_bytes, MPI_BYTE, peer_of(link, to), channel_tag_to(link, to),
                         comm) == MPI_SUCCESS;
    const int source = peer_of(link, from), tag = channel_tag_to(link, link->transport.rank);
    MPI_Status status;
    const int code =
        to == MCALOAD_COLL_NOBODY
            ? PMPI_Recv(receive, receive_bytes, MPI_BYTE, source, tag, comm, &status)
            : PMPI_Sendrecv(send, send_bytes, MPI_BYTE, peer_of(link, to), channel_tag_to(link, to),
                            receive, receive_bytes, MPI_BYTE, source, tag, comm, &status);
    int received;
    return code == MPI_SUCCESS && PMPI_Get_count(&status, MPI_BYTE, &received) == MPI_SUCCESS &&
           received == receive_bytes;
}

static int next_piece(size_t bytes, size_t done)
{
    return bytes <= done                    ? 0
           : bytes - done < LONGEST_MESSAGE ? (int)(bytes - done)
                                            : LONGEST_MESSAGE;
}

static bool exchange(void *data, int to, const void *send, size_t send_bytes, int from,
                     void *receive, size_t receive_bytes)
{
    channel *link = data;
    for (size_t done = 0; to != MCALOAD_COLL_NOBODY || from != MCALOAD_COLL_NOBODY;) {
        if (!exchange_once(link, to, send, next_piece(send_bytes, done), from, receive,
                           next_piece(receive_bytes, done))) {
            link->failed = true;
            return false;
        }
        done += LONGEST_MESSAGE;
        if (done < send_bytes)
            send = (const char *)send + LONGEST_MESSAGE;
        else
            to = MCALOAD_COLL_NOBODY;
        if (done < receive_bytes)
            receive = (char *)receive + LONGEST_MESSAGE;
        else
            from = MCALOAD_COLL_NOBODY;
    }
    return true;
}

/* A probe that finds a message may return without doing any work, so it looks for none. */
static void progress(void *data)
{
    const carrier *on = &((const channel *)data)->carrier;
    int found;
    PMPI_Iprobe(on->rank, UNUSED_TAG, on->comm, &found, MPI_STATUS_IGNORE);
}

/* Unlike a duplicate, this does not run the copy callbacks of the application's attributes. */
static int make_private(MPI_Comm comm, MPI_Comm *copy)
{
    MPI_Group group;
    int code = PMPI_Comm_group(comm, &group);
    if (code != MPI_SUCCESS)
        return code;
    code = PMPI_Comm_create(comm, group, copy);
    PMPI_Group_free(&group);
    return code == MPI_SUCCESS ? PMPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN) : code;
}

static int find_node(MPI_Comm comm, int rank, int *node)
{
    MPI_Comm neighbours;
    int code = PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &neighbours);
    if (code != MPI_SUCCESS)
        return code;
    *node = rank;
    code = HIDDEN(PMPI_Bcast)(node, 1, MPI_INT, 0, neighbours);
    HIDDEN(PMPI_Comm_free)(&neighbours);
    return code;
}

int carrier_open(MPI_Comm parent, carrier *opened)
{
    *opened = (carrier){.comm = MPI_COMM_NULL};
    PMPI_Comm_rank(parent, &opened->rank);
    int code = make_private(parent, &opened->comm);
    if (code == MPI_SUCCESS)
        code = find_node(opened->comm, opened->rank, &opened->node);
    if (code != MPI_SUCCESS && opened->comm != MPI_COMM_NULL)
        HIDDEN(PMPI_Comm_free)(&opened->comm);
    return code;
}

channel *channel_new(MPI_Comm comm)
{
    int rank = 0, ranks = 0;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &ranks);
    channel *link = malloc(sizeof *link + 2 * (size_t)ranks * sizeof(int));
    if (!link)
        return NULL;
    *link = (channel){.transport = {.size = sizeof link->transport,
                                    .rank = rank,
                                    .ranks = ranks,
                                    .data = link,
                                    .exchange = exchange,
                                    .progress = progress},
                      .tags = link->storage + ranks};
    for (int peer = 0; peer < ranks; peer++)
        link->tags[peer] = FIRST_TAG;
    return link;
}

/* `numbers` may be NULL, so that a rank with no memory still finds the answer. */
static bool translate(MPI_Group group, MPI_Group world, int *numbers)
{
    int ranks = 0, asked[RANKS_AT_ONCE], spare[RANKS_AT_ONCE];
    PMPI_Group_size(group, &ranks);
    for (int first = 0; first < ranks; first += RANKS_AT_ONCE) {
        const int count = ranks - first < RANKS_AT_ONCE ? ranks - first : RANKS_AT_ONCE;
        int *answers = numbers ? numbers + first : spare;
        for (int i = 0; i < count; i++)
            asked[i] = first + i;
        if (PMPI_Group_translate_ranks(group, count, asked, world, answers) != MPI_SUCCESS)
            return false;
        for (int i = 0; i < count; i++)
            if (answers[i] == MPI_UNDEFINED)
                return false;
    }
    return true;
}

bool channel_find_job(MPI_Comm comm, channel *link)
{
    int initialized = 0, finalized = 0;
    PMPI_Initialized(&initialized);
    PMPI_Finalized(&finalized);
    MPI_Group group, world;
    if (!initialized || finalized || PMPI_Comm_group(comm, &group) != MPI_SUCCESS)
        return false;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    const bool within = translate(group, world, link ? link->storage : NULL);
    if (within && link) {
        link->transport.job_ranks = link->storage;
        PMPI_Group_size(world, &link->transport.job_size);
    }
    PMPI_Group_free(&world);
    PMPI_Group_free(&group);
    return within;
}

void channel_attach(channel *link, const carrier *onto)
{
    link->carrier = *onto;
    link->transport.node = (uint64_t)onto->node;
}
