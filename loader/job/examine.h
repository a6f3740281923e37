/* Applies the rules to one real process. */
#ifndef JOB_EXAMINE_H
#define JOB_EXAMINE_H

#include "hosts/preset_file.h"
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
    BASIS_HISTORY,     /* the order of what the process did, and how it ended */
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
    process_history history;
    history_bindings bindings; /* as in the history, but also of a success if the context asks */
    map presets;               /* the host_preset of each ldso_file that is a known host's plugin */
    size_t suspects;           /* counted when the findings are weighed */
    size_t observed, predicted; /* bindings */
} examination;

/* What is known of the job that the process is of. */
typedef struct examine_context {
    const preset_list *presets;
    why_search *why;
    bool succeeded;
    bool crashed;     /* of a bad address or instruction */
    bool gave_status; /* it failed, and not by a signal from outside */
    bool keeps_bindings;
} examine_context;

/* Returns NULL if memory ran out or the trace has no object. The trace must outlive the result. */
examination *examine_trace(ldso_world *world, const trace *traced, const examine_context *context);

/* Returns the preset of the host whose plugin the object is, or NULL. */
const host_preset *examine_preset_of(const examination *examined, const ldso_object *object);

/* Applies the rules to facts that are about no binding, and appends to `findings`. */
void examine_facts(ldso_world *world, process_observed facts, examine_basis basis,
                   examine_findings *findings);

#endif
