/* The coll communicators that stand behind MPI's.
 *
 * All their messages travel on one carrier, made in MPI_Init, and each rank gives each of them a
 * tag. Making a communicator any later could deadlock: libraries number new ones one at a time, so
 * ours would wait for one that the program has begun on this rank and not yet on another. */
#ifndef COLL_MPI_BINDING_H
#define COLL_MPI_BINDING_H

#include "mpi/channel.h"

typedef struct binding {
    mcaload_coll_comm *coll;
    channel *link;
    int64_t serial; /* rank 0 counts its bindings, and tells the others */
    struct binding *previous, *next;
} binding;

/* Stand for a communicator that the MPI library serves, and for one whose every collective fails.
 * They have no `coll`. */
extern binding binding_unserved, binding_failed;

/* Collective over MPI_COMM_WORLD. False, on all ranks, if the layer must stand aside. */
bool bindings_start(void);

/* Collective over `comm`, whose ranks all get the same kind of result. It logs what goes wrong. */
binding *binding_make(MPI_Comm comm);

/* Collective. Accepts NULL and the two above. It may keep the binding as a spare. */
void binding_release(binding *bound);

/* From now on a new communicator may be a session's, and so outlive the carrier. */
void bindings_note_session(void);

/* Collective over MPI_COMM_WORLD, while MPI still works: releases every binding that is left. */
void bindings_stop(void);

/* Unloads the components. */
void bindings_close(void);

#endif
