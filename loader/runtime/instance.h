/* A component that a framework has loaded and opened, or has found that it cannot use. */
#ifndef RUNTIME_INSTANCE_H
#define RUNTIME_INSTANCE_H

#include "runtime/framework.h"

/* Does not change once instance_get() has given it out. */
typedef struct instance {
    const slot *place;
    bool is_open;
    loaded_component loaded; /* if it is open */
    void *state;
    mcaload_outcome outcome; /* if it is not: declined, failed or refused */
    mcaload_error reason;
    struct instance *older;
} instance;

/* Loads and opens the component unless that has been tried. The result lasts as long as the
 * framework; NULL means that memory ran out. Any thread may call. */
const instance *instance_get(mcaload_framework *framework, slot *place);

/* When the last reference to the framework has gone. */
void instances_close(mcaload_framework *framework);

/* What a result other than MCALOAD_ACCEPT amounts to; writes `step`'s reason into `out`. */
mcaload_outcome outcome_of_result(mcaload_result result, const char *step,
                                  const mcaload_reason *reason, mcaload_error *out);

/* Logs "<framework>/<name>: <what>" at MCALOAD_LOG_INFO. */
void log_step(const slot *place, const char *what);

/* A warning, unless the component only declined or its failure is about to be an error. */
void log_skipped(const slot *place, mcaload_outcome outcome, const char *reason);

#endif
