/* How ranks reach one opinion of a step that each took by itself. */
#ifndef COLL_VERDICT_H
#define COLL_VERDICT_H

#include <mcaload/coll.h>

/* Worst first. */
typedef enum verdict_kind {
    VERDICT_CUT_OFF, /* the transport failed, so other ranks may hold another verdict */
    VERDICT_FATAL,
    VERDICT_FAILED,
    VERDICT_DECLINED,
    VERDICT_FINE
} verdict_kind;

typedef struct verdict {
    verdict_kind kind;
    int rank;          /* the lowest that reported `kind` */
    mcaload_error why; /* in that rank's words; empty if all is fine */
} verdict;

/* Collective: gives every rank the worst that any reports. It allocates nothing. */
verdict reach_verdict(const mcaload_coll_transport *transport, verdict_kind own, const char *why);

/* An mcaload_agree_fn whose `data` is a transport. */
bool agree_over_transport(void *data, int64_t *values, size_t count);

#endif
