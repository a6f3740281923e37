#include "common/team.h"

#include <string.h>

team team_of_all(const mcaload_coll_transport *transport, mcaload_reason *reason)
{
    return (team){.transport = transport,
                  .self = transport->rank,
                  .count = transport->ranks,
                  .reason = reason};
}

static int rank_of(const team *group, int member)
{
    return group->members && member != NOBODY ? group->members[member] : member;
}

static bool exchange_ranks(const team *group, int to, const void *send, size_t send_bytes, int from,
                           void *receive, size_t receive_bytes)
{
    const mcaload_coll_transport *transport = group->transport;
    if (transport->exchange(transport->data, to, send, send_bytes, from, receive, receive_bytes))
        return true;
    (void)mcaload_fail(group->reason,
                       "the transport failed between ranks %d and %d; check that all ranks are "
                       "alive and make the same call with the same sizes",
                       transport->rank, from == NOBODY ? to : from);
    return false;
}

/* How many of the `left` bytes for or from rank `peer` the next message has. */
static size_t next_segment(const team *group, int peer, size_t left)
{
    return group->segment_bytes && left > group->segment_bytes &&
                   group->nodes[peer] != group->transport->node
               ? group->segment_bytes
               : left;
}

bool team_exchange(const team *group, int to, const void *send, size_t send_bytes, int from,
                   void *receive, size_t receive_bytes)
{
    to = rank_of(group, to);
    from = rank_of(group, from);
    while (to != NOBODY || from != NOBODY) {
        const size_t out = to == NOBODY ? 0 : next_segment(group, to, send_bytes);
        const size_t in = from == NOBODY ? 0 : next_segment(group, from, receive_bytes);
        if (!exchange_ranks(group, to, send, out, from, receive, in))
            return false;
        if ((send_bytes -= out))
            send = (const char *)send + out;
        else
            to = NOBODY;
        if ((receive_bytes -= in))
            receive = (char *)receive + in;
        else
            from = NOBODY;
    }
    return true;
}

bool team_send(const team *group, int to, const void *data, size_t bytes)
{
    return team_exchange(group, to, data, bytes, NOBODY, NULL, 0);
}

bool team_receive(const team *group, int from, void *data, size_t bytes)
{
    return team_exchange(group, NOBODY, NULL, 0, from, data, bytes);
}

int team_step(const team *group, int member, int distance)
{
    const int place = (member + distance) % group->count;
    return place < 0 ? place + group->count : place;
}

mcaload_coll_call part_of(const mcaload_coll_call *call, size_t first, size_t most)
{
    mcaload_coll_call part = *call;
    if (call->send)
        part.send = (const char *)call->send + first * call->width;
    if (call->receive)
        part.receive = (char *)call->receive + first * call->width;
    part.count = call->count - first < most ? call->count - first : most;
    return part;
}

bool in_pieces(const team *group, const mcaload_coll_call *call, size_t piece_bytes,
               algorithm *reduce_piece)
{
    const size_t most = piece_bytes / call->width;
    for (size_t first = 0; first < call->count; first += most) {
        const mcaload_coll_call piece = part_of(call, first, most);
        if (!reduce_piece(group, &piece))
            return false;
    }
    return true;
}

char *block_of(const mcaload_coll_call *call, int member)
{
    return (char *)call->receive + (size_t)member * call->count;
}

const char *block_for(const mcaload_coll_call *call, int member)
{
    return (const char *)call->send + (size_t)member * call->count;
}

void copy_unless_same(void *to, const void *from, size_t bytes)
{
    if (to != from && bytes)
        memcpy(to, from, bytes);
}
