/* The transport over MPI's point-to-point calls. */
#ifndef COLL_MPI_CHANNEL_H
#define COLL_MPI_CHANNEL_H

#include <mpi.h>

#include "common/checks.h"

enum {
    FIRST_TAG = 1 /* no message has a lower one */
};

/* A communicator on which the program sends nothing. */
typedef struct carrier {
    MPI_Comm comm;
    int rank;
    int node; /* the lowest rank on this one's */
} carrier;

/* Collective. Returns an MPI error code. */
int carrier_open(MPI_Comm parent, carrier *opened);

typedef struct channel {
    mcaload_coll_transport transport;
    carrier carrier;
    const int *peers; /* each rank's number in the carrier; NULL if it is the same */
    int *tags;        /* for each rank, the tag of the messages to it */
    stream stream;    /* of the current call; each tag stands for one MPI tag in each stream */
    bool failed;      /* so messages may be left over */
    int64_t calls;    /* that this rank has taken part in */
    int storage[];
} channel;

/* Local. A channel among the ranks of `comm` that still needs its carrier, and has FIRST_TAG for
 * every rank. NULL if memory is short. Free it with free(). */
channel *channel_new(MPI_Comm comm);

/* Local. Whether MPI_COMM_WORLD has every rank of `comm`; they all answer alike. If so, and unless
 * `link` is NULL, tells its transport their numbers there. */
bool channel_find_job(MPI_Comm comm, channel *link);

void channel_attach(channel *link, const carrier *onto);

/* The highest tag that the library has room for in every stream. */
int channel_last_tag(void);

/* The MPI tag of the current call's messages to `rank`. */
int channel_tag_to(const channel *link, int rank);

#endif
