/* One try at loading a file, as its steps pass it along. */
#ifndef ISOLATE_ATTEMPT_H
#define ISOLATE_ATTEMPT_H

#include "isolate/ways.h"

typedef struct attempt {
    arena *memory;
    const char *path;
    const isolate_policy *policy;
    load_entry *record;
    self_model self;
    load_plan plan;
    monitor watch; /* over its constructors */
    map warned;
    bool is_dependency; /* as in load_entry */
    bool is_outdated; /* another namespace has a file of the plan, perhaps only since it was made */
    mcaload_error *error;
} attempt;

bool attempt_is_out_of_memory(const attempt *load);

/* Writes the reason to the attempt's error, and gives `result`; unless memory has run out. */
isolate_result attempt_give_up(const attempt *load, isolate_result result, const char *reason);

/* ISOLATE_OPENED, unless memory has run out. */
isolate_result attempt_go_on(const attempt *load);

/* Keeps the concern for the log of each user, unless it has been kept already. */
void attempt_add_warning(attempt *load, const char *prefix, const load_finding *one);

#endif
