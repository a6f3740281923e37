/* How a file is to be opened. */
#ifndef ISOLATE_POLICY_H
#define ISOLATE_POLICY_H

#include "isolate/journal.h"

/* Both in the order of their parameter's choices. */
typedef enum isolation_wish {
    WISH_AUTO,
    WISH_LOCAL,
    WISH_NAMESPACE
} isolation_wish;

typedef enum verify_policy {
    VERIFY_REFUSE,
    VERIFY_WARN,
    VERIFY_OFF
} verify_policy;

/* It and all that it points to outlive the open file. */
typedef struct isolate_policy {
    isolation_wish isolation;
    verify_policy verify;
    const char *parameter;               /* by which users set `isolation`, for advice */
    const char *const *shared_libraries; /* ends with NULL; may be NULL */
    const journal *log;
} isolate_policy;

#endif
