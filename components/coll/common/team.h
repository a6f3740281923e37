/* Point-to-point building blocks. Each component gets its own hidden copy, and so links nothing.
 *
 * No algorithm allocates: a rank that ran out of memory half-way would leave the others waiting.
 * They go through a fixed scratch area in pieces instead. */
#ifndef COLL_TEAM_H
#define COLL_TEAM_H

#include <mcaload/coll.h>

enum {
    NOBODY = MCALOAD_COLL_NOBODY,
    FUNCTION_COUNT = MCALOAD_COLL_SCATTER + 1,
    ALL_FUNCTIONS = (1 << FUNCTION_COUNT) - 1,
    PIECE_BYTES = 256 * 1024
};

typedef struct scratch {
    char incoming[PIECE_BYTES];
    char partial[PIECE_BYTES];
    char staged[PIECE_BYTES]; /* no reduction uses it, so it can pass between two of them */
} scratch;

/* Some or all of a communicator's ranks, numbered from 0. Roots and peers are in that numbering. */
typedef struct team {
    const mcaload_coll_transport *transport;
    const int *members; /* their ranks in the transport; NULL if the team is everybody */
    int self, count;
    scratch *scratch;            /* not needed by barrier, bcast and allgather */
    mcaload_reason *reason;      /* written when an exchange fails */
    mcaload_coll_module *module; /* that is serving the call, if any */
    /* Unless it is 0, a message between ranks with different `nodes` travels in segments of this
     * size. Only for algorithms in which a rank receives whenever it sends, and so cannot run far
     * ahead and fill its peer's memory. */
    size_t segment_bytes;
    const uint64_t *nodes;
} team;

/* Returns false if the transport failed. */
typedef bool algorithm(const team *group, const mcaload_coll_call *call);

team team_of_all(const mcaload_coll_transport *transport, mcaload_reason *reason);

bool team_exchange(const team *group, int to, const void *send, size_t send_bytes, int from,
                   void *receive, size_t receive_bytes);
bool team_send(const team *group, int to, const void *data, size_t bytes);
bool team_receive(const team *group, int from, void *data, size_t bytes);

/* The member `distance` places after `member`, round the ring. `distance` may be negative. */
int team_step(const team *group, int member, int distance);

/* Runs a reduction on at most `piece_bytes` at a time. */
bool in_pieces(const team *group, const mcaload_coll_call *call, size_t piece_bytes,
               algorithm *reduce_piece);

/* The elements of `call` from `first` on, `most` of them or as many as are left. */
mcaload_coll_call part_of(const mcaload_coll_call *call, size_t first, size_t most);

/* The block of `member` in a receive buffer that has one for each. */
char *block_of(const mcaload_coll_call *call, int member);

/* The same, in a send buffer. */
const char *block_for(const mcaload_coll_call *call, int member);

void copy_unless_same(void *to, const void *from, size_t bytes);

static inline size_t bytes_of(const mcaload_coll_call *call)
{
    return call->count * call->width;
}

#endif
