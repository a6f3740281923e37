/* The list of targets that one request is about. */
#ifndef CHECK_TARGETS_H
#define CHECK_TARGETS_H

#include "hosts/target.h"

typedef struct check_targets {
    arena *memory;
    VEC(check_target *) targets;         /* at least one, once it is open */
    VEC(struct prefix_check *) prefixes; /* that some of them come from */
    string_vec warnings;                 /* worth showing even if it could not be opened */
    string_vec gaps;                     /* why directories that should have been judged were not */
} check_targets;

/* Divides the request into targets, and models each. The request must outlive them. */
mcaload_status targets_open(arena *memory, const target_request *request, check_targets *checked,
                            mcaload_error *error);

/* Fails if memory or descriptors ran out, or a file changed while it was read. */
mcaload_status targets_status(const check_targets *checked, mcaload_error *error);

/* Fails if there are gaps. */
mcaload_status targets_coverage(const check_targets *checked, mcaload_error *error);

#endif
