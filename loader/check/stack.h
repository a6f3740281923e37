/* The list of targets that one request is about. */
#ifndef CHECK_STACK_H
#define CHECK_STACK_H

#include "hosts/target.h"

typedef struct check_stack {
    arena *memory;
    VEC(check_target *) targets; /* at least one, once it is open */
    string_vec warnings;         /* worth showing even if it could not be opened */
    string_vec gaps;             /* why directories that should have been judged were not */
} check_stack;

/* Divides the request into targets, and models each. The request must outlive them. */
mcaload_status stack_open(arena *memory, const check_request *request, check_stack *stack,
                          mcaload_error *error);

/* Fails if memory or descriptors ran out, or a file changed while it was read. */
mcaload_status stack_status(const check_stack *stack, mcaload_error *error);

/* Fails if there are gaps. */
mcaload_status stack_coverage(const check_stack *stack, mcaload_error *error);

#endif
