/* Ranks that select together, given nothing but a minimum over all of them. No round allocates, so
 * a rank that is out of memory still takes part. Every function here is collective. */
#ifndef SELECT_AGREEMENT_H
#define SELECT_AGREEMENT_H

#include "catalog/catalog.h"

/* With no `agree` this is the only rank. */
typedef struct ranks {
    mcaload_agree_fn *agree;
    void *data;
} ranks;

/* What ranks must have in common: the wanted components, their releases, and every parameter that
 * is not per-rank, priorities among them. */
typedef struct fingerprint {
    const catalog *components;
    int interface_version;
    VEC(struct fact) facts;
    int64_t digest;
} fingerprint;

/* Local, unlike the rest. Points into the catalog. */
fingerprint fingerprint_take(arena *memory, const catalog *components, int interface_version);

/* In both calls `status` is this rank's own result so far, with its message in `error`, which must
 * not be NULL. A failure is returned as it is on its own rank, and on the others as
 * MCALOAD_ERR_RANKS with the same text. Each takes one round unless it fails. */

/* `print` may be NULL on a rank that has failed. */
mcaload_status agree_on_fingerprint(const ranks *all, const fingerprint *print,
                                    mcaload_status status, mcaload_error *error);

/* Lowers `priority` to the minimum. */
mcaload_status agree_on_priority(const ranks *all, int *priority, mcaload_status status,
                                 mcaload_error *error);

#endif
