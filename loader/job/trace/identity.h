/* Finds the file that a process loaded, which may no longer be the one at its path. */
#ifndef JOB_TRACE_IDENTITY_H
#define JOB_TRACE_IDENTITY_H

#include "job/trace/trace.h"
#include "model/observed.h"

identity_result identity_find(ldso_world *world, const trace *traced, const trace_object *object);

/* Returns whether the loaded file cannot be had, so that an empty one stands in for it. */
static inline bool identity_is_blank(const identity_result *identity)
{
    return identity->doubt >= IDENTITY_REPLACED && !identity->held;
}

#endif
