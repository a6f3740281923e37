/* How a file is to be opened. */
#ifndef ISOLATE_POLICY_H
#define ISOLATE_POLICY_H

#include "isolate/logger.h"

/* This enum and the next are in the order of their parameter's choices. */
typedef enum isolation_request {
    REQUEST_AUTO,
    REQUEST_LOCAL,
    REQUEST_NAMESPACE
} isolation_request;

typedef enum verify_policy {
    VERIFY_REFUSE,
    VERIFY_WARN,
    VERIFY_OFF
} verify_policy;

typedef enum isolate_result {
    ISOLATE_OPENED,
    ISOLATE_REFUSED,
    ISOLATE_NOT_NOW, /* for want of descriptors, a namespace or the file, which may come later */
    ISOLATE_NO_MEMORY
} isolate_result;

/* A policy and all that it points to, except `owner`, must outlive the open file. */
typedef struct isolate_policy {
    isolation_request isolation;
    bool from_manifest; /* and not from a user */
    bool no_manifest;   /* it has no manifest, and may be in use by the host too */
    bool is_dependency; /* it is opened only for a namespace to share */
    verify_policy verify;
    const char *group;              /* whose namespace it gets, if it gets one; NULL for its own */
    const struct load_entry *owner; /* the file on whose behalf it is opened; may be NULL */
    const char *parameter;          /* by which users set `isolation`, for advice */
    const char *const *shared_libraries; /* ends with NULL; may be NULL */
    const logger *log;
} isolate_policy;

/* Returns a copy of a list that ends with NULL. `names` itself may be NULL. */
static inline const char *const *policy_copy_names(arena *memory, const char *const *names)
{
    string_vec copy = {0};
    for (; names && *names; names++)
        VEC_PUSH(memory, &copy, text_copy(memory, *names));
    VEC_PUSH(memory, &copy, NULL);
    return copy.items;
}

#endif
