#include "common/trees.h"

int binomial_span(const team *group, int place)
{
    int span = 1;
    while (span < group->count && !(place & span))
        span *= 2;
    return span;
}

bool dissemination_barrier(const team *group)
{
    for (int distance = 1; distance < group->count; distance *= 2)
        if (!team_exchange(group, team_step(group, group->self, distance), NULL, 0,
                           team_step(group, group->self, -distance), NULL, 0))
            return false;
    return true;
}

bool binomial_bcast(const team *group, void *data, size_t bytes, int root)
{
    const int place = team_step(group, group->self, -root);
    const int span = binomial_span(group, place);
    if (place && !team_receive(group, team_step(group, group->self, -span), data, bytes))
        return false;
    for (int distance = span / 2; distance; distance /= 2)
        if (place + distance < group->count &&
            !team_send(group, team_step(group, group->self, distance), data, bytes))
            return false;
    return true;
}

/* Combines the subtree's values in `partial` and passes them up. The root's end in its output. */
static bool reduce_upwards(const team *group, const mcaload_coll_call *call, void *incoming,
                           void *partial)
{
    const int place = team_step(group, group->self, -call->root);
    const int span = binomial_span(group, place);
    const size_t bytes = bytes_of(call);
    const void *so_far = call->send;
    void *out = place ? partial : call->receive;
    for (int distance = 1; distance < span && place + distance < group->count; distance *= 2) {
        if (!team_receive(group, team_step(group, group->self, distance), incoming, bytes))
            return false;
        call->combine(out, so_far, incoming, call->count);
        so_far = out;
    }
    if (place)
        return team_send(group, team_step(group, group->self, -span), so_far, bytes);
    copy_unless_same(out, so_far, bytes);
    return true;
}

static bool reduce_piece(const team *group, const mcaload_coll_call *call)
{
    return reduce_upwards(group, call, group->scratch->incoming, group->scratch->partial);
}

bool binomial_reduce(const team *group, const mcaload_coll_call *call)
{
    return in_pieces(group, call, PIECE_BYTES, reduce_piece);
}

/* Members beyond the largest power of two hand their values to a partner and wait for the result.
 * Both sides of an exchange put the lower member's values on the left, and so get the same bits. */
static bool doubling_piece(const team *group, const mcaload_coll_call *call)
{
    const size_t bytes = bytes_of(call);
    const int self = group->self;
    int core = 1;
    while (core <= group->count / 2)
        core *= 2;
    if (self >= core)
        return team_send(group, self - core, call->send, bytes) &&
               team_receive(group, self - core, call->receive, bytes);

    char *incoming = group->scratch->incoming;
    const void *so_far = call->send;
    const bool has_guest = self + core < group->count;
    if (has_guest) {
        if (!team_receive(group, self + core, incoming, bytes))
            return false;
        call->combine(call->receive, so_far, incoming, call->count);
        so_far = call->receive;
    }
    for (int bit = 1; bit < core; bit *= 2) {
        const int peer = self ^ bit;
        if (!team_exchange(group, peer, so_far, bytes, peer, incoming, bytes))
            return false;
        call->combine(call->receive, self < peer ? so_far : incoming,
                      self < peer ? incoming : so_far, call->count);
        so_far = call->receive;
    }
    copy_unless_same(call->receive, so_far, bytes);
    return !has_guest || team_send(group, self + core, call->receive, bytes);
}

bool doubling_allreduce(const team *group, const mcaload_coll_call *call)
{
    return in_pieces(group, call, PIECE_BYTES, doubling_piece);
}

/* Sends `distance` places on every block that has that bit set in the way it still has to go. */
static bool forward_blocks(const team *group, size_t bytes, int distance)
{
    scratch *area = group->scratch;
    size_t used = 0;
    for (int way = distance; way < group->count; way = (way + 1) | distance, used += bytes)
        copy_unless_same(area->partial + used, area->staged + (size_t)way * bytes, bytes);
    if (!team_exchange(group, team_step(group, group->self, distance), area->partial, used,
                       team_step(group, group->self, -distance), area->incoming, used))
        return false;
    used = 0;
    for (int way = distance; way < group->count; way = (way + 1) | distance, used += bytes)
        copy_unless_same(area->staged + (size_t)way * bytes, area->incoming + used, bytes);
    return true;
}

bool doubling_alltoall(const team *group, const mcaload_coll_call *call)
{
    const size_t bytes = call->count;
    char *by_way = group->scratch->staged;
    for (int way = 0; way < group->count; way++) {
        const size_t to = (size_t)team_step(group, group->self, way);
        copy_unless_same(by_way + (size_t)way * bytes, (const char *)call->send + to * bytes,
                         bytes);
    }
    for (int distance = 1; distance < group->count; distance *= 2)
        if (!forward_blocks(group, bytes, distance))
            return false;
    for (int way = 0; way < group->count; way++)
        copy_unless_same(block_of(call, team_step(group, group->self, -way)),
                         by_way + (size_t)way * bytes, bytes);
    return true;
}

static size_t subtree_size(const team *group, int member, int span)
{
    return (size_t)(span < group->count - member ? span : group->count - member);
}

bool binomial_gather(const team *group, void *blocks, size_t bytes, int root)
{
    const int place = team_step(group, group->self, -root), span = binomial_span(group, place);
    char *own = (char *)blocks + (size_t)place * bytes;
    for (int distance = 1; distance < span && place + distance < group->count; distance *= 2)
        if (!team_receive(group, team_step(group, group->self, distance),
                          own + (size_t)distance * bytes,
                          subtree_size(group, place + distance, distance) * bytes))
            return false;
    return !place || team_send(group, team_step(group, group->self, -span), own,
                               subtree_size(group, place, span) * bytes);
}

bool binomial_scatter(const team *group, void *blocks, size_t bytes, int root)
{
    const int place = team_step(group, group->self, -root), span = binomial_span(group, place);
    if (place && !team_receive(group, team_step(group, group->self, -span), blocks,
                               subtree_size(group, place, span) * bytes))
        return false;
    for (int distance = span / 2; distance; distance /= 2)
        if (place + distance < group->count &&
            !team_send(group, team_step(group, group->self, distance),
                       (char *)blocks + (size_t)distance * bytes,
                       subtree_size(group, place + distance, distance) * bytes))
            return false;
    return true;
}

bool binomial_allgather(const team *group, void *blocks, size_t bytes)
{
    return binomial_gather(group, blocks, bytes, 0) &&
           binomial_bcast(group, blocks, (size_t)group->count * bytes, 0);
}

static void keep_lower(void *out, const void *left, const void *right, size_t count)
{
    const int64_t *a = left, *b = right;
    for (size_t i = 0; i < count; i++)
        ((int64_t *)out)[i] = b[i] < a[i] ? b[i] : a[i];
}

bool team_minimum(const team *group, int64_t *values, size_t count)
{
    enum {
        AT_ONCE = 256
    };
    int64_t incoming[AT_ONCE];
    const mcaload_coll_call call = {.send = values,
                                    .receive = values,
                                    .count = count,
                                    .width = sizeof *values,
                                    .combine = keep_lower};
    for (size_t first = 0; first < count; first += AT_ONCE) {
        const mcaload_coll_call piece = part_of(&call, first, AT_ONCE);
        if (!reduce_upwards(group, &piece, incoming, values + first))
            return false;
    }
    return binomial_bcast(group, values, count * sizeof *values, 0);
}
