#include "sm/algorithms.h"

#include "common/checks.h"

#include <string.h>

enum {
    /* Up to here, everybody reading everybody is quicker than a second step. */
    FLAT_RANKS = 8,
    /* From this much work for one rank, it pays to share out a reduction. */
    SLICED_BYTES = 16 * 1024,
    /* An alltoall or scatter that moves less than this to each rank in a step takes too many steps.
     */
    LEAST_SHARE = 64
};

static void post_copy(board *notes, const void *data, size_t bytes)
{
    copy_unless_same(board_draft(notes, bytes), data, bytes);
    board_post(notes);
}

/* Waits for the note of `rank`. False if it, or any note before it, is of another call than this
 * rank's. A routine then writes to no buffer, and its own further notes pass the news on. */
static bool hear(board *notes, int rank)
{
    notes->signature = merge_signatures(notes->signature, board_signature(notes, rank));
    return is_of_a_call(notes->signature);
}

static bool hear_all(board *notes)
{
    bool alike = true;
    for (int rank = 0; rank < notes->ranks; rank++)
        alike = hear(notes, rank);
    return alike;
}

static void bcast_step(board *notes, void *data, size_t bytes, int root)
{
    if (notes->self == root)
        post_copy(notes, data, bytes);
    else if (hear(notes, root))
        copy_unless_same(data, board_read(notes, root, bytes), bytes);
    board_finish(notes, false);
}

/* Every rank posts an empty note. */
static void empty_step(board *notes, bool listens)
{
    post_copy(notes, NULL, 0);
    if (listens)
        hear_all(notes);
    board_finish(notes, listens);
}

/* The steps of a short allreduce, with empty notes. */
static void meet(board *notes)
{
    const bool flat = notes->ranks <= FLAT_RANKS;
    empty_step(notes, flat || !notes->self);
    if (!flat)
        bcast_step(notes, NULL, 0, 0);
}

static void barrier(board *notes, const mcaload_coll_call *part, size_t stride)
{
    (void)part, (void)stride;
    meet(notes);
}

static void bcast(board *notes, const mcaload_coll_call *part, size_t stride)
{
    (void)stride;
    bcast_step(notes, part->receive, part->count, part->root);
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
    if (wants_result && hear_all(notes))
        fold(notes, call, 0, call->count, call->receive);
    board_finish(notes, wants_result);
}

static size_t slice_start(const board *notes, const mcaload_coll_call *call, int rank)
{
    return call->count * (size_t)rank / (size_t)notes->ranks;
}

/* Each rank works out one slice, and posts it in a second step. */
static void reduce_sliced(board *notes, const mcaload_coll_call *call)
{
    const size_t bytes = bytes_of(call), first = slice_start(notes, call, notes->self);
    const size_t count = slice_start(notes, call, notes->self + 1) - first;
    post_copy(notes, call->send, bytes);
    hear_all(notes);
    fold(notes, call, first, count, board_draft_next(notes, bytes));
    board_finish(notes, true);

    board_post(notes);
    for (int rank = 0; call->receive && rank < notes->ranks; rank++) {
        const size_t start = slice_start(notes, call, rank) * call->width;
        const size_t end = slice_start(notes, call, rank + 1) * call->width;
        memcpy((char *)call->receive + start, board_read(notes, rank, bytes), end - start);
    }
    board_finish(notes, call->receive != NULL);
}

static bool is_sliced(const board *notes, const mcaload_coll_call *call)
{
    return call->combine && notes->ranks > 2 &&
           bytes_of(call) * (size_t)notes->ranks >= SLICED_BYTES;
}

static void reduce(board *notes, const mcaload_coll_call *call, size_t stride)
{
    (void)stride;
    if (is_sliced(notes, call)) {
        reduce_sliced(notes, call);
    } else if (call->function == MCALOAD_COLL_REDUCE || notes->ranks <= FLAT_RANKS) {
        reduce_whole(notes, call, call->receive != NULL);
    } else {
        reduce_whole(notes, call, !notes->self);
        bcast_step(notes, call->receive, bytes_of(call), 0);
    }
}

static void allgather(board *notes, const mcaload_coll_call *part, size_t stride)
{
    char *blocks = part->receive;
    post_copy(notes, part->send, part->count);
    const bool alike = hear_all(notes);
    if (alike)
        copy_unless_same(blocks + (size_t)notes->self * stride, part->send, part->count);
    for (int turn = 1; alike && turn < notes->ranks; turn++) {
        const int rank = (notes->self + turn) % notes->ranks;
        memcpy(blocks + (size_t)rank * stride, board_read(notes, rank, part->count), part->count);
    }
    board_finish(notes, true);
}

/* Posts a note that has a share for each other rank. */
static void post_shares(board *notes, const mcaload_coll_call *part, size_t stride)
{
    const size_t share = part->count, ranks = (size_t)notes->ranks;
    char *note = board_draft(notes, ranks * share);
    for (size_t rank = 0; rank < ranks; rank++)
        if (rank != (size_t)notes->self)
            memcpy(note + rank * share, (const char *)part->send + rank * stride, share);
    board_post(notes);
}

/* The note is posted before anything is written, so this works in place too. */
static void alltoall(board *notes, const mcaload_coll_call *part, size_t stride)
{
    const size_t share = part->count, self = (size_t)notes->self, ranks = (size_t)notes->ranks;
    const char *out = part->send;
    char *in = part->receive;
    post_shares(notes, part, stride);
    const bool alike = hear_all(notes);
    if (alike)
        copy_unless_same(in + self * stride, out + self * stride, share);
    for (size_t turn = 1; alike && turn < ranks; turn++) {
        const size_t rank = (self + turn) % ranks;
        memcpy(in + rank * stride, board_read(notes, (int)rank, ranks * share) + self * share,
               share);
    }
    board_finish(notes, true);
}

/* Waits for every note of a gather. A sender whose block is short and fits in one has gone ahead.
 */
static bool hear_senders(board *notes, int root)
{
    bool any_went_ahead = false;
    for (int rank = 0; rank < notes->ranks; rank++) {
        const uint64_t theirs = board_signature(notes, rank);
        any_went_ahead |= rank != root && is_eager(theirs) &&
                          theirs >> SIGNATURE_BYTES_SHIFT <= notes->fragment_bytes;
        hear(notes, rank);
    }
    notes->signature = settle_gather(notes->signature, any_went_ahead);
    return is_of_a_call(notes->signature);
}

static void gather(board *notes, const mcaload_coll_call *part, size_t stride)
{
    const bool is_root = notes->self == part->root;
    post_copy(notes, part->send, is_root ? 0 : part->count);
    const bool receives = is_root && hear_senders(notes, part->root);
    for (int rank = 0; receives && rank < notes->ranks; rank++)
        copy_unless_same((char *)part->receive + (size_t)rank * stride,
                         rank == part->root ? part->send : board_read(notes, rank, part->count),
                         part->count);
    board_finish(notes, is_root);
}

static void scatter(board *notes, const mcaload_coll_call *part, size_t stride)
{
    const size_t share = part->count, self = (size_t)notes->self;
    if (notes->self == part->root) {
        post_shares(notes, part, stride);
        copy_unless_same(part->receive, (const char *)part->send + self * stride, share);
    } else if (hear(notes, part->root)) {
        memcpy(part->receive,
               board_read(notes, part->root, (size_t)notes->ranks * share) + self * share, share);
    }
    board_finish(notes, false);
}

static const struct routine {
    /* `part` is a stretch of a block that fits in a note, and blocks are `stride` apart. */
    void (*run)(board *notes, const mcaload_coll_call *part, size_t stride);
    bool shares_note; /* among all the ranks */
} routines[FUNCTION_COUNT] = {
    [MCALOAD_COLL_BARRIER] = {barrier, false},     [MCALOAD_COLL_BCAST] = {bcast, false},
    [MCALOAD_COLL_REDUCE] = {reduce, false},       [MCALOAD_COLL_ALLREDUCE] = {reduce, false},
    [MCALOAD_COLL_ALLGATHER] = {allgather, false}, [MCALOAD_COLL_ALLTOALL] = {alltoall, true},
    [MCALOAD_COLL_GATHER] = {gather, false},       [MCALOAD_COLL_SCATTER] = {scatter, true},
};

unsigned board_functions(void)
{
    unsigned functions = 0;
    for (int function = 0; function < FUNCTION_COUNT; function++)
        functions |= routines[function].run ? MCALOAD_COLL_BIT(function) : 0;
    return functions;
}

static size_t room_for(const board *notes, const mcaload_coll_call *call)
{
    return routines[call->function].shares_note ? notes->fragment_bytes / (size_t)notes->ranks
                                                : notes->fragment_bytes;
}

bool board_suits(const board *notes, const mcaload_coll_call *call)
{
    const size_t room = room_for(notes, call);
    return room >= LEAST_SHARE || room >= call->count;
}

/* A receiver looks at the root's first note before it takes it, and gives false if it must begin
 * again at the root's size. Only the root of a long call asks whether any rank abstains. */
static bool begin_from_root(board *notes, const mcaload_coll_call *call, bool uses_board)
{
    const uint64_t roots =
        notes->self == call->root ? notes->signature : board_signature(notes, call->root);
    if (must_follow_root(call, roots))
        return false;
    if (!is_eager(roots))
        empty_step(notes, true);
    else if (!uses_board)
        bcast_step(notes, NULL, 0, call->root);
    return true;
}

/* A short call is compared by the notes that carry its data. Any other first takes the same steps
 * with empty notes, so that ranks stay in step whichever kind of call each has. */
bool board_begin(board *notes, const mcaload_coll_call *call, bool uses_board)
{
    const mcaload_coll_check *check = check_of(call);
    notes->signature = check ? signature_of(call) : 0;
    if (!check)
        return true;
    if (is_from_root(call->function)) {
        if (!begin_from_root(notes, call, uses_board))
            return false;
    } else if (call->function == MCALOAD_COLL_GATHER) {
        if (!is_eager(notes->signature) || call->count > notes->fragment_bytes) {
            post_copy(notes, NULL, 0);
            hear_senders(notes, call->root);
            board_finish(notes, true);
        }
    } else if (check->abstains || !uses_board || bytes_of(call) > room_for(notes, call) ||
               is_sliced(notes, call)) {
        if (call->function == MCALOAD_COLL_ALLREDUCE)
            meet(notes);
        else
            empty_step(notes, call->function != MCALOAD_COLL_REDUCE || !check->abstains ||
                                  notes->self == call->root);
    }
    return is_of_a_call(notes->signature);
}

mcaload_result board_end(const board *notes, const mcaload_coll_call *call)
{
    const mcaload_coll_check *check = check_of(call);
    return !check || check->differs ? MCALOAD_ACCEPT
                                    : conclude_check(call, notes->self, notes->signature);
}

void board_run(board *notes, const mcaload_coll_call *call)
{
    const struct routine *routine = &routines[call->function];
    const size_t room = room_for(notes, call);
    if (bytes_of(call) <= room) {
        routine->run(notes, call, call->count);
        return;
    }
    const size_t most = room / call->width;
    for (size_t first = 0; first < call->count; first += most) {
        const mcaload_coll_call part = part_of(call, first, most);
        routine->run(notes, &part, call->count);
    }
}
