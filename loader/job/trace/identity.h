/* Whether the file at a path is still the one that a process loaded. */
#ifndef JOB_TRACE_IDENTITY_H
#define JOB_TRACE_IDENTITY_H

#include "job/trace/trace.h"
#include "model/observed.h"

identity_result identity_find(ldso_world *world, const trace *seen, const trace_object *object);

static inline bool identity_is_blank(const identity_result *identity)
{
    return identity->doubt >= IDENTITY_REPLACED && !identity->held;
}

#endif
