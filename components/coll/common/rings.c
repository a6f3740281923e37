#include "common/rings.h"

#include "common/trees.h"

enum {
    /* Short enough for a node to work on one piece while the network still carries the last. */
    GRID_SLICE_BYTES = 64 * 1024
};

/* A message is cut into one slice for each member, as evenly as its elements allow. */
static size_t slice_start(const team *all, const mcaload_coll_call *call, int slice)
{
    const size_t members = (size_t)all->count, spare = call->count % members;
    const size_t index = slice < all->count ? (size_t)slice : members;
    return index * (call->count / members) + (index < spare ? index : spare);
}

static mcaload_coll_call slices(const team *all, const mcaload_coll_call *call, int first, int many)
{
    const size_t start = slice_start(all, call, first);
    return part_of(call, start, slice_start(all, call, first + many) - start);
}

/* Each member holds one finished slice, the one after its left neighbour's, and ends with all. */
static bool circulate(const team *all, const mcaload_coll_call *call, int held)
{
    const int left = team_step(all, all->self, -1), right = team_step(all, all->self, 1);
    for (int turn = 1; turn < all->count; turn++) {
        const mcaload_coll_call out = slices(all, call, held, 1);
        held = team_step(all, held, -1);
        const mcaload_coll_call in = slices(all, call, held, 1);
        if (!team_exchange(all, right, out.receive, bytes_of(&out), left, in.receive,
                           bytes_of(&in)))
            return false;
    }
    return true;
}

bool ring_allgather(const team *all, const mcaload_coll_call *call)
{
    mcaload_coll_call whole = *call;
    whole.send = call->receive;
    whole.count *= (size_t)all->count;
    return circulate(all, &whole, all->self);
}

/* As circulate(), but the root has everything and its buffer may be read-only, so it receives
 * nothing. */
static bool circulate_past_root(const team *all, const mcaload_coll_call *call, int place)
{
    const int left = place ? team_step(all, all->self, -1) : NOBODY;
    const int right = place + 1 < all->count ? team_step(all, all->self, 1) : NOBODY;
    for (int turn = 1; turn < all->count; turn++) {
        const mcaload_coll_call out = slices(all, call, team_step(all, place, 1 - turn), 1);
        const mcaload_coll_call in = slices(all, call, team_step(all, place, -turn), 1);
        if (!team_exchange(all, right, out.receive, out.count, left, in.receive, in.count))
            return false;
    }
    return true;
}

bool ring_bcast(const team *all, const mcaload_coll_call *call)
{
    const int place = team_step(all, all->self, -call->root);
    const int span = binomial_span(all, place);
    const mcaload_coll_call mine = slices(all, call, place, span);
    if (place && !team_receive(all, team_step(all, all->self, -span), mine.receive, mine.count))
        return false;
    for (int distance = span / 2; distance; distance /= 2) {
        if (place + distance >= all->count)
            continue;
        const mcaload_coll_call theirs = slices(all, call, place + distance, distance);
        if (!team_send(all, team_step(all, all->self, distance), theirs.receive, theirs.count))
            return false;
    }
    return circulate_past_root(all, call, place);
}

/* Each slice is reduced on its way round, and ends in the output of the member before its own. */
static bool reduce_slices(const team *all, const mcaload_coll_call *call)
{
    const int left = team_step(all, all->self, -1), right = team_step(all, all->self, 1);
    const size_t most = PIECE_BYTES / call->width, longest = slice_start(all, call, 1);
    char *incoming = all->scratch->incoming;
    for (int turn = 1; turn < all->count; turn++) {
        const mcaload_coll_call leaving = slices(all, call, team_step(all, all->self, 1 - turn), 1);
        const mcaload_coll_call coming = slices(all, call, team_step(all, all->self, -turn), 1);
        for (size_t first = 0; first < longest; first += most) {
            const mcaload_coll_call out = part_of(&leaving, first, most),
                                    in = part_of(&coming, first, most);
            if (!team_exchange(all, right, turn == 1 ? out.send : out.receive, bytes_of(&out), left,
                               incoming, bytes_of(&in)))
                return false;
            call->combine(in.receive, incoming, in.send, in.count);
        }
    }
    if (all->count == 1)
        copy_unless_same(call->receive, call->send, bytes_of(call));
    return true;
}

/* Each slice is reduced once and then copied, so all members get the same bits. */
static bool allreduce_piece(const team *all, const mcaload_coll_call *call)
{
    return reduce_slices(all, call) && circulate(all, call, team_step(all, all->self, 1));
}

bool ring_allreduce(const team *all, const mcaload_coll_call *call)
{
    return in_pieces(all, call, (size_t)all->count * PIECE_BYTES, allreduce_piece);
}

bool grid_allreduce(const team *row, const team *column, const mcaload_coll_call *call)
{
    const int held = team_step(row, row->self, 1);
    const size_t most = (size_t)row->count * (size_t)column->count * GRID_SLICE_BYTES / call->width;
    for (size_t first = 0; first < call->count; first += most) {
        const mcaload_coll_call piece = part_of(call, first, most);
        mcaload_coll_call own = slices(row, &piece, held, 1);
        own.send = own.receive;
        if (!reduce_slices(row, &piece) || !allreduce_piece(column, &own) ||
            !circulate(row, &piece, held))
            return false;
    }
    return true;
}

/* In place, what arrives would land on what is leaving, so that is sent from a copy. */
static bool swap_in_place(const team *all, int peer, char *block, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += PIECE_BYTES) {
        const size_t piece = bytes - done < PIECE_BYTES ? bytes - done : PIECE_BYTES;
        copy_unless_same(all->scratch->partial, block + done, piece);
        if (!team_exchange(all, peer, all->scratch->partial, piece, peer, block + done, piece))
            return false;
    }
    return true;
}

bool pairwise_alltoall(const team *all, const mcaload_coll_call *call)
{
    /* A power of two of members can pair off so that all are idle in the same turn. */
    const bool by_bits = !(all->count & (all->count - 1));
    for (int turn = 0; turn < all->count; turn++) {
        const int peer = by_bits ? all->self ^ turn : team_step(all, turn, -all->self);
        const char *out = block_for(call, peer);
        char *in = block_of(call, peer);
        if (peer == all->self)
            copy_unless_same(in, out, call->count);
        else if (in == out ? !swap_in_place(all, peer, in, call->count)
                           : !team_exchange(all, peer, out, call->count, peer, in, call->count))
            return false;
    }
    return true;
}
