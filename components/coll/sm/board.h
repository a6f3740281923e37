/* A notice board in shared memory.
 *
 * All ranks go through the same numbered steps. In one step a rank may post one note, which any
 * other may read until it finishes the step. Each rank writes only to a ring of its own, so there
 * is no lock and no read-modify-write, and a writer may run several steps ahead of its readers. */
#ifndef COLL_BOARD_H
#define COLL_BOARD_H

#include <mcaload/coll.h>

typedef struct board {
    const mcaload_coll_transport *transport;
    struct desk *desks; /* one for each rank */
    char *fragments;
    size_t fragment_bytes; /* the longest note; a multiple of 64 */
    int64_t spins;         /* polls before a waiting rank starts to yield */
    uint64_t step;         /* the current one, from 1 */
    uint64_t all_finished; /* every rank is known to be past this step */
    uint64_t signature;    /* of the current call; every note carries its writer's */
    int self, ranks;
} board;

size_t board_bytes(int ranks, size_t fragment_bytes);

/* `memory` is zeroed, aligned to 128 bytes and board_bytes() long. */
board board_on(void *memory, const mcaload_coll_transport *transport, size_t fragment_bytes,
               int64_t spins);

/* Waits for room for this step's note. The writer and its readers must give the same `bytes`. */
char *board_draft(board *notes, size_t bytes);
void board_post(board *notes);

/* Where the next step's note goes. There is room for it once this rank has read a note of every
 * rank in this step. */
char *board_draft_next(const board *notes, size_t bytes);

/* Waits for the note of `rank` in this step. */
const char *board_read(board *notes, int rank, size_t bytes);

/* The same, but gives the note's signature. */
uint64_t board_signature(board *notes, int rank);

/* Goes to the next step. `heard_all` says that every rank is known to have reached this one. */
void board_finish(board *notes, bool heard_all);

#endif
