/* Judges what one loaded file has done to the process since an earlier look: the files that it has
 * opened by itself, and its changes to the C library's text. Any thread may call. */
#ifndef ISOLATE_SIDE_EFFECTS_H
#define ISOLATE_SIDE_EFFECTS_H

#include "isolate/policy.h"
#include "isolate/registry.h"

typedef struct side_effects_span {
    load_entry *record;
    const isolate_policy *policy;
    process_look before;
    const char *step; /* names what ran */
    bool is_first;    /* it is the loading itself */
    /* Nothing else ran on this thread. So a refusal stands for good, and a hook that the file took
     * is given back. */
    bool certain;
} side_effects_span;

process_look side_effects_snapshot(arena *memory, file_powers powers);

/* A refusal is in `error`. */
isolate_result side_effects_judge(arena *memory, const side_effects_span *span,
                                  mcaload_error *error);

#endif
