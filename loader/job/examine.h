/* Applies the rules to one real process. */
#ifndef JOB_EXAMINE_H
#define JOB_EXAMINE_H

#include "job/trace/replay.h"
#include "report/build/why.h"
#include "rules/rule.h"

/* What a finding rests on. */
typedef enum examine_basis {
    BASIS_OBSERVED,
    BASIS_INFERRED,    /* ld.so made the bindings, but they could not be read */
    BASIS_UNCALLED,    /* lazy calls that were never made */
    BASIS_UNRESOLVED,  /* the same, and nothing defines them */
    BASIS_FAILED_LOAD, /* a dlopen, or the start, failed */
    BASIS_LAST_LOAD,   /* the process was not heard of after a dlopen */
    BASIS_COVERAGE     /* it is about what mcaload could see */
} examine_basis;

typedef struct examine_finding {
    rule_finding *finding; /* not in words yet */
    rules_pass *pass;
    examine_basis basis;
    const replay_load *load; /* the latest that failed so */
} examine_finding;

typedef struct examination {
    replay again;
    VEC(examine_finding) findings;
    size_t observed, predicted; /* bindings */
} examination;

/* The trace must outlive the result. NULL if memory ran out or the trace has no object. */
examination *examine_trace(ldso_world *world, const trace *seen, why_search *why);

/* A pass over an empty process, for findings that are about no binding. NULL if memory ran out. */
rules_pass *examine_begin_apart(ldso_world *world, process_observed observed);

#endif
