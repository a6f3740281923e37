#include "sm/algorithms.h"

#include "common/team.h"

#include <string.h>

enum {
    /* Up to here, everybody reading everybody is quicker than a second step. */
    FLAT_RANKS = 8,
    /* From this much work for one rank, it pays to share out a reduction. */
    SLICED_BYTES = 16 * 1024
};

static void post_copy(board *notes, const void *data, size_t bytes)
{
    copy_unless_same(board_draft(notes, bytes), data, bytes);
    board_post(notes);
}

static void hear_all(board *notes)
{
    for (int rank = 0; rank < notes->ranks; rank++)
        board_read(notes, rank, 0);
}

static void bcast_step(board *notes, void *data, size_t bytes, int root)
{
    if (notes->self == root)
        post_copy(notes, data, bytes);
    else
        copy_unless_same(data, board_read(notes, root, bytes), bytes);
    board_finish(notes, false);
}

static void barrier(board *notes)
{
    const bool flat = notes->ranks <= FLAT_RANKS, listens = flat || !notes->self;
    post_copy(notes, NULL, 0);
    if (listens)
        hear_all(notes);
    board_finish(notes, listens);
    if (!flat)
        bcast_step(notes, NULL, 0, 0);
}

/* Combines `count` elements, from `first` on, of every rank's note. */
static void fold(board *notes, const mcaload_coll_call *call, size_t first, size_t count, void *out)
{
    const size_t bytes = bytes_of(call), offset = first * call->width;
    const char *so_far = board_read(notes, 0, bytes) + offset;
    for (int rank = 1; rank < notes->ranks; rank++) {
        call->combine(out, so_far, board_read(notes, rank, bytes) + offset, count);
        so_far = out;
    }
    copy_unless_same(out, so_far, count * call->width);
}

/* Whoever wants the result works it all out. */
static void reduce_whole(board *notes, const mcaload_coll_call *call, bool wants_result)
{
    post_copy(notes, call->send, bytes_of(call));
    if (wants_result)
        fold(notes, call, 0, call->count, call->receive);
    board_finish(notes, wants_result);
}

static size_t slice_start(const board *notes, const mcaload_coll_call *call, int rank)
{
    return call->count * (size_t)rank / (size_t)notes->ranks;
}

/* Each rank works out one slice, and posts it in a second step. */
static void reduce_sliced(board *notes, const mcaload_coll_call *call, void *spare)
{
    const size_t bytes = bytes_of(call), first = slice_start(notes, call, notes->self);
    const size_t count = slice_start(notes, call, notes->self + 1) - first;
    post_copy(notes, call->send, bytes);
    fold(notes, call, first, count, spare);
    board_finish(notes, true);

    memcpy(board_draft(notes, bytes), spare, count * call->width);
    board_post(notes);
    for (int rank = 0; call->receive && rank < notes->ranks; rank++) {
        const size_t start = slice_start(notes, call, rank) * call->width;
        const size_t end = slice_start(notes, call, rank + 1) * call->width;
        memcpy((char *)call->receive + start, board_read(notes, rank, bytes), end - start);
    }
    board_finish(notes, call->receive != NULL);
}

static void reduce(board *notes, const mcaload_coll_call *call, void *spare)
{
    if (notes->ranks > 2 && bytes_of(call) * (size_t)notes->ranks >= SLICED_BYTES) {
        reduce_sliced(notes, call, spare);
    } else if (call->function == MCALOAD_COLL_REDUCE || notes->ranks <= FLAT_RANKS) {
        reduce_whole(notes, call, call->receive != NULL);
    } else {
        reduce_whole(notes, call, !notes->self);
        bcast_step(notes, call->receive, bytes_of(call), 0);
    }
}

/* `part` is a stretch of one rank's block, and the blocks are `stride` apart. */
static void allgather(board *notes, const mcaload_coll_call *part, size_t stride)
{
    char *blocks = part->receive;
    post_copy(notes, part->send, part->count);
    copy_unless_same(blocks + (size_t)notes->self * stride, part->send, part->count);
    for (int turn = 1; turn < notes->ranks; turn++) {
        const int rank = (notes->self + turn) % notes->ranks;
        memcpy(blocks + (size_t)rank * stride, board_read(notes, rank, part->count), part->count);
    }
    board_finish(notes, true);
}

void run_on_board(board *notes, const mcaload_coll_call *call, void *spare)
{
    if (call->function == MCALOAD_COLL_BARRIER) {
        barrier(notes);
        return;
    }
    const size_t most = notes->fragment_bytes / call->width;
    for (size_t first = 0; first < call->count; first += most) {
        const mcaload_coll_call part = part_of(call, first, most);
        if (call->function == MCALOAD_COLL_BCAST)
            bcast_step(notes, part.receive, part.count, call->root);
        else if (call->function == MCALOAD_COLL_ALLGATHER)
            allgather(notes, &part, call->count);
        else
            reduce(notes, &part, spare);
    }
}
