/* A component that does as its parameters say, written as a third party would: from coll.h alone.
 */
#include <mcaload/coll.h>

#include <stdlib.h>

MCALOAD_MANIFEST(coll, moody, "1.0", MCALOAD_COLL_INTERFACE, 0, "Broadcasts even lengths only");
MCALOAD_PARAM_ENUM(coll, moody, mood, "good",
                   "good,query_fails,query_declines,enable_fails,enable_declines,hollow,idle",
                   "What goes wrong");
MCALOAD_PER_RANK(coll, moody, mood);

typedef enum mood {
    GOOD,
    QUERY_FAILS,
    QUERY_DECLINES,
    ENABLE_FAILS,
    ENABLE_DECLINES,
    HOLLOW,
    IDLE
} mood;

typedef struct moody {
    mcaload_coll_module interface;
    const mcaload_coll_transport *transport;
    mood mood;
} moody;

static bool fan_out(const mcaload_coll_transport *link, void *data, size_t bytes, int root)
{
    if (link->rank != root)
        return link->exchange(link->data, MCALOAD_COLL_NOBODY, NULL, 0, root, data, bytes);
    bool sent = true;
    for (int peer = 0; sent && peer < link->ranks; peer++)
        sent = peer == root ||
               link->exchange(link->data, peer, data, bytes, MCALOAD_COLL_NOBODY, NULL, 0);
    return sent;
}

/* It communicates, so enabling it on only some ranks would hang. */
static mcaload_result enable(mcaload_coll_module *module, mcaload_reason *reason)
{
    const moody *self = (const moody *)module;
    if (!fan_out(self->transport, NULL, 0, 0) || self->mood == ENABLE_FAILS)
        return mcaload_fail(reason, "the caf\xc3\xa9 is \x1b[31mshut\xff\n");
    return self->mood == ENABLE_DECLINES ? mcaload_decline(reason, "not today") : MCALOAD_ACCEPT;
}

static mcaload_result run(mcaload_coll_module *module, const mcaload_coll_call *call,
                          mcaload_reason *reason)
{
    if (call->count % 2)
        return mcaload_decline(reason, "the length is odd");
    if (!fan_out(((const moody *)module)->transport, call->receive, call->count, call->root))
        return mcaload_fail(reason, "cut off");
    return MCALOAD_ACCEPT;
}

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    const mcaload_services *host = state;
    const mood now = (mood)host->number(host, "mood");
    if (now == QUERY_DECLINES)
        return mcaload_decline(reason, "no device here");
    moody *self = now == QUERY_FAILS ? NULL : malloc(sizeof *self);
    if (!self)
        return mcaload_fail(reason, "the device is broken");
    const unsigned offers = now == IDLE ? 0 : MCALOAD_COLL_BIT(MCALOAD_COLL_BCAST);
    *self = (moody){{.size = sizeof self->interface,
                     .offers = offers,
                     .may_decline = offers,
                     .enable = enable,
                     .run = now == HOLLOW ? NULL : run},
                    ((const mcaload_coll_request *)request)->transport,
                    now};
    answer->module = self;
    return MCALOAD_ACCEPT;
}

static void release(void *state, void *module)
{
    (void)state;
    free(module);
}

MCALOAD_ENTRY(coll, moody, NULL, query, release, NULL);
