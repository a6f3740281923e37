#include "common/checks.h"

#include <stdlib.h>

/* What a rank sends before its first piece. */
typedef struct preface {
    uint64_t signature;
    uint64_t merged; /* with those of the ranks that it has received from */
} preface;

/* Stands between a reduce and the real transport. It throws away all the pieces of a sender with
 * another signature, so that no rank waits and no message is left over. */
typedef struct filter {
    const team *real;
    preface own;
    bool first_piece;
    bool *drained; /* for each rank; NULL until one is */
} filter;

static bool drain(filter *through, int from, uint64_t signature)
{
    const team *real = through->real;
    if (!through->drained && !(through->drained = calloc((size_t)real->count, sizeof(bool))))
        return false;
    through->drained[from] = true;
    size_t left =
        signature == SIGNATURE_ABSTAINS ? 0 : (size_t)(signature >> SIGNATURE_BYTES_SHIFT);
    while (left) {
        const size_t piece = left < PIECE_BYTES ? left : PIECE_BYTES;
        if (!team_receive(real, from, real->scratch->incoming, piece))
            return false;
        left -= piece;
    }
    return true;
}

static bool receive_piece(filter *through, int from, void *piece, size_t bytes)
{
    if (through->first_piece) {
        preface theirs;
        if (!team_receive(through->real, from, &theirs, sizeof theirs))
            return false;
        through->own.merged = merge_signatures(through->own.merged, theirs.merged);
        if (theirs.signature != through->own.signature)
            return drain(through, from, theirs.signature);
    }
    return through->own.signature == SIGNATURE_ABSTAINS ||
           (through->drained && through->drained[from]) ||
           team_receive(through->real, from, piece, bytes);
}

static bool send_piece(const filter *through, int to, const void *piece, size_t bytes)
{
    if (through->first_piece && !team_send(through->real, to, &through->own, sizeof through->own))
        return false;
    return through->own.signature == SIGNATURE_ABSTAINS ||
           team_send(through->real, to, piece, bytes);
}

static bool exchange(void *data, int to, const void *send, size_t send_bytes, int from,
                     void *receive, size_t receive_bytes)
{
    return to == NOBODY ? receive_piece(data, from, receive, receive_bytes)
                        : send_piece(data, to, send, send_bytes);
}

static void combine_nothing(void *out, const void *left, const void *right, size_t count)
{
    (void)out, (void)left, (void)right, (void)count;
}

mcaload_result checked_reduce(const team *all, const mcaload_coll_call *call, algorithm *reduce)
{
    filter through = {.real = all, .own = {signature_of(call), signature_of(call)}};
    mcaload_coll_transport transport = *all->transport;
    transport.data = &through;
    transport.exchange = exchange;
    team filtered = *all;
    filtered.transport = &transport;

    /* A rank that abstains reduces one byte, of which only the preface travels. */
    char byte = 0;
    mcaload_coll_call whole = *call;
    if (call->check->abstains) {
        whole.send = whole.receive = &byte;
        whole.count = whole.width = 1;
        whole.combine = combine_nothing;
    }
    const size_t most = PIECE_BYTES / whole.width;
    bool connected = true;
    for (size_t first = 0; connected && first < whole.count; first += most) {
        const mcaload_coll_call piece = part_of(&whole, first, most);
        through.first_piece = !first;
        connected = reduce(&filtered, &piece);
    }
    free(through.drained);
    return connected ? conclude_check(call, all->self, through.own.merged) : MCALOAD_FAIL;
}
