/* A coll component as release 0.2 had them written. Never edit it.
 *
 * It offers every function but alltoall. Its module ends where an inaccessible page begins, so
 * reading a later release's members is a crash. */
#include <mcaload/coll.h>

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

MCALOAD_MANIFEST(coll, old, "0.2", MCALOAD_COLL_INTERFACE, 90, "For two ranks, in small calls");

typedef struct old_module {
    const mcaload_coll_transport *link;
    mcaload_coll_module interface;
} old_module;

static old_module *owner_of(void *module)
{
    return (old_module *)((char *)module - offsetof(old_module, interface));
}

static mcaload_result run(mcaload_coll_module *module, const mcaload_coll_call *call,
                          mcaload_reason *reason)
{
    const mcaload_coll_transport *link = owner_of(module)->link;
    const size_t bytes = call->count * call->width;
    const int self = link->rank, peer = !self;
    char blocks[2][64];
    if (call->size < sizeof *call || bytes > sizeof blocks[0])
        return mcaload_fail(reason, "the call is too short or too long");
    if (bytes)
        memcpy(blocks[self], call->send, bytes);
    if (!link->exchange(link->data, peer, blocks[self], bytes, peer, blocks[peer], bytes))
        return mcaload_fail(reason, "cut off");
    switch (call->function) {
    case MCALOAD_COLL_BARRIER:
        break;
    case MCALOAD_COLL_BCAST:
        memcpy(call->receive, blocks[call->root], bytes);
        break;
    case MCALOAD_COLL_REDUCE:
    case MCALOAD_COLL_ALLREDUCE:
        if (call->receive)
            call->combine(call->receive, blocks[0], blocks[1], call->count);
        break;
    default:
        memcpy(call->receive, blocks[0], bytes);
        memcpy((char *)call->receive + bytes, blocks[1], bytes);
    }
    return MCALOAD_ACCEPT;
}

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    (void)state;
    const mcaload_coll_request *asked = request;
    if (asked->size < sizeof *asked || asked->transport->size < sizeof *asked->transport ||
        asked->transport->ranks != 2)
        return mcaload_decline(reason, "it needs whole structs and two ranks");
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE))
        return mcaload_fail(reason, "out of memory");
    old_module *self = (old_module *)(pages + page) - 1;
    const unsigned offers = MCALOAD_COLL_BIT(MCALOAD_COLL_ALLTOALL) - 1;
    *self = (old_module){asked->transport,
                         {.size = sizeof self->interface, .offers = offers, .run = run}};
    answer->module = &self->interface;
    return MCALOAD_ACCEPT;
}

static void release(void *state, void *module)
{
    (void)state;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    munmap((char *)(owner_of(module) + 1) - page, 2 * page);
}

MCALOAD_ENTRY(coll, old, NULL, query, release, NULL);
