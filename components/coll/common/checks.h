/* What the framework and the components share to find ranks that make different calls. */
#ifndef COLL_CHECKS_H
#define COLL_CHECKS_H

#include "common/team.h"

/* A signature is what ranks compare: a call's bytes, its width, whether it is an alltoall in place,
 * and its function. No call has these, of which the last two stand for several ranks. */
#define SIGNATURE_ABSTAINS (UINT64_MAX - 2)
#define SIGNATURE_SOME_ABSTAIN (UINT64_MAX - 1)
#define SIGNATURE_DIFFERS UINT64_MAX

enum {
    SIGNATURE_IN_PLACE = 1 << 4,
    SIGNATURE_WIDTH_SHIFT = 5,
    SIGNATURE_BYTES_SHIFT = 10
};

/* A first message, whose length does not depend on the call. */
typedef struct frame {
    uint64_t signature;
    char values[112]; /* those of a call that is short enough */
} frame;

enum {
    /* A checked gather or scatter has a frame for each rank, in a piece of scratch. */
    MOST_FRAMES = PIECE_BYTES / sizeof(frame)
};

/* In a function with a root some ranks go ahead, and leave data behind for a rank that never makes
 * the call. Each has a stream of its own, so that no other function takes that data. */
typedef enum stream {
    STREAM_COMMON,
    STREAM_BCAST,
    STREAM_REDUCE,
    STREAM_GATHER,
    STREAM_SCATTER,
    STREAM_COUNT
} stream;

static inline stream stream_of(mcaload_coll_function function)
{
    static const stream streams[FUNCTION_COUNT] = {[MCALOAD_COLL_BCAST] = STREAM_BCAST,
                                                   [MCALOAD_COLL_REDUCE] = STREAM_REDUCE,
                                                   [MCALOAD_COLL_GATHER] = STREAM_GATHER,
                                                   [MCALOAD_COLL_SCATTER] = STREAM_SCATTER};
    return streams[function];
}

/* Whether the root alone sends, so that its size counts. */
static inline bool is_from_root(mcaload_coll_function function)
{
    return function == MCALOAD_COLL_BCAST || function == MCALOAD_COLL_SCATTER;
}

static inline mcaload_coll_check *check_of(const mcaload_coll_call *call)
{
    return MCALOAD_COLL_HAS(mcaload_coll_call, call, check) ? call->check : NULL;
}

/* For a call that has a check. */
static inline uint64_t signature_of(const mcaload_coll_call *call)
{
    if (call->check->abstains)
        return SIGNATURE_ABSTAINS;
    const bool swaps = call->function == MCALOAD_COLL_ALLTOALL && call->send == call->receive;
    return (uint64_t)bytes_of(call) << SIGNATURE_BYTES_SHIFT |
           call->width << SIGNATURE_WIDTH_SHIFT | (swaps ? SIGNATURE_IN_PLACE : 0U) |
           call->function;
}

static inline bool is_of_a_call(uint64_t signature)
{
    return signature < SIGNATURE_ABSTAINS;
}

/* The signature of two groups of ranks together. */
static inline uint64_t merge_signatures(uint64_t a, uint64_t b)
{
    if (a == b)
        return a;
    return (is_of_a_call(a) || a == SIGNATURE_DIFFERS) &&
                   (is_of_a_call(b) || b == SIGNATURE_DIFFERS)
               ? SIGNATURE_DIFFERS
               : SIGNATURE_SOME_ABSTAIN;
}

/* Whether a rank with this signature goes ahead, if it sends in a bcast, scatter or gather. */
static inline bool is_eager(uint64_t signature)
{
    return signature >> SIGNATURE_BYTES_SHIFT <= MCALOAD_COLL_EAGER_BYTES;
}

static inline bool fits_in_frame(uint64_t signature)
{
    return signature >> SIGNATURE_BYTES_SHIFT <= sizeof((frame *)NULL)->values;
}

/* Whether a receiver must begin its bcast or scatter again at the root's size. If so, fills its
 * check. */
bool must_follow_root(const mcaload_coll_call *call, uint64_t roots);

/* The result of a checked call on rank `self`, which has heard of ranks with signature `merged`. */
mcaload_result conclude_check(const mcaload_coll_call *call, int self, uint64_t merged);

/* Runs `reduce` with a check, and lets ranks go ahead as it would. For a piece of PIECE_BYTES, it
 * must have each rank receive once from some others, and then send once unless it is the root.
 * Those peers may not depend on the size. */
mcaload_result checked_reduce(const team *all, const mcaload_coll_call *call, algorithm *reduce);

/* The signature of all the ranks of a gather. Once a sender has gone ahead the call cannot be given
 * up, so a rank that abstains counts as one that differs. */
static inline uint64_t settle_gather(uint64_t merged, bool any_went_ahead)
{
    return any_went_ahead && !is_of_a_call(merged) ? SIGNATURE_DIFFERS : merged;
}

/* Runs `gather` with a check. Short blocks go straight to the root instead, and their senders go
 * ahead. */
mcaload_result checked_gather(const team *all, const mcaload_coll_call *call, algorithm *gather);

/* Runs `scatter` with a check. `held` starts zeroed, and keeps the root's frame for a receiver that
 * must begin again. */
mcaload_result checked_scatter(const team *all, const mcaload_coll_call *call, algorithm *scatter,
                               frame *held);

/* Runs `allreduce` with a check. A short one takes no more messages than it would without. */
mcaload_result checked_allreduce(const team *all, const mcaload_coll_call *call,
                                 algorithm *allreduce);

#endif
