/* Lets ranks select together, given nothing but a minimum over all of them. No round allocates, so
 * a rank that is out of memory still takes part. */
#ifndef SELECT_AGREEMENT_H
#define SELECT_AGREEMENT_H

#include "catalog/catalog.h"

/* How to reach the other ranks. With no `agree`, this is the only rank. */
typedef struct ranks {
    mcaload_agree_fn *agree;
    void *data;
} ranks;

/* What ranks must have in common: the wanted components, their releases and requirements, and every
 * parameter that is not per-rank, priorities among them. */
typedef struct fingerprint {
    const catalog *components;
    VEC(struct fact) facts;
    int64_t digest;
} fingerprint;

/* Computes this rank's fingerprint, which points into the catalog. The call is not collective. */
fingerprint fingerprint_take(arena *memory, const catalog *components);

/* Returns the part of a fingerprint that is about components. Ranks compare only that if one has
 * opened the framework on demand with no declaration, and so knows nothing else of it. */
fingerprint fingerprint_of_components(const fingerprint *whole);

/* The two calls below are collective. `status` is this rank's own result so far, with its message
 * in `error`, which must not be NULL. A failure is returned as it is on its own rank, and on the
 * others as MCALOAD_ERR_RANKS with the same text. Each call takes one round unless it fails. */

/* Fails, naming the first difference, unless all ranks have the same fingerprint. `local` may be
 * NULL on a rank that has failed. */
mcaload_status agree_on_fingerprint(const ranks *peers, const fingerprint *local,
                                    mcaload_status status, mcaload_error *error);

/* Lowers `priority` to the minimum over all ranks. */
mcaload_status agree_on_priority(const ranks *peers, int *priority, mcaload_status status,
                                 mcaload_error *error);

#endif
