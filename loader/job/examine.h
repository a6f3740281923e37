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
    BASIS_UNRESOLVED,  /* lazy calls that were never made, and that nothing defines */
    BASIS_FAILED_LOAD, /* a dlopen, or the start, failed */
    BASIS_LAST_LOAD,   /* the process was not heard of after a dlopen */
    BASIS_COVERAGE     /* the limits of what mcaload could see */
} examine_basis;

typedef struct examine_finding {
    rule_finding *finding; /* not in words yet */
    rules_pass *pass;
    examine_basis basis;
    const replay_load *load; /* the latest load that failed for this cause, or NULL */
} examine_finding;

typedef VEC(examine_finding) examine_findings;

typedef struct examination {
    replay replay;
    examine_findings findings;
    size_t observed, predicted; /* bindings */
} examination;

/* Returns NULL if memory ran out or the trace has no object. The trace must outlive the result. */
examination *examine_trace(ldso_world *world, const trace *traced, why_search *why);

/* Applies the rules to facts that are about no binding, and appends to `findings`. */
void examine_facts(ldso_world *world, process_observed facts, examine_basis basis,
                   examine_findings *findings);

#endif
