/* Whether the file at a path is still the one that a process loaded. */
#ifndef JOB_TRACE_IDENTITY_H
#define JOB_TRACE_IDENTITY_H

#include "job/trace/trace.h"
#include "ldso/world.h"

typedef enum identity_doubt {
    IDENTITY_SAME,
    IDENTITY_UNPROVEN, /* it is used, though nothing shows that it is the same */
    IDENTITY_REPLACED, /* from here on, the file at the path is not used */
    IDENTITY_GONE,
    IDENTITY_UNREADABLE,
    IDENTITY_IN_MEMORY /* there never was a file */
} identity_doubt;

typedef struct identity_result {
    ldso_file *file; /* a blank one if the real one cannot be had */
    identity_doubt doubt;
    bool held;              /* `file` is the old one, which the process keeps alive */
    const ldso_file *found; /* what is at the path now */
} identity_result;

identity_result identity_find(ldso_world *world, const trace *seen, const trace_object *object);

static inline bool identity_is_blank(const identity_result *identity)
{
    return identity->doubt >= IDENTITY_REPLACED && !identity->held;
}

#endif
