/* A component that a framework has loaded and opened, or has found that it cannot use. */
#ifndef SELECT_INSTANCE_H
#define SELECT_INSTANCE_H

#include "isolate/isolate.h"
#include "select/member.h"
#include "select/services.h"

/* An instance does not change once instance_get() has returned it. */
typedef struct instance {
    const member *component;
    isolate_policy policy;
    services host;
    bool is_open;
    const mcaload_component *entry; /* `entry`, `file` and `state` are set if `is_open` */
    isolated_file file;
    void *state;
    mcaload_outcome outcome; /* unless `is_open`: declined, failed or refused */
    mcaload_error reason;
    struct instance *older;
} instance;

/* Loads and opens the component unless that has been tried. The result lasts as long as the list,
 * except for a transient failure, which is written to `transient` and tried again next time.
 * A new instance takes references of its own to `required`. Returns NULL if memory ran out.
 * Any thread may call. */
const instance *instance_get(instance_list *list, member *component, const module_set *required,
                             instance *transient);

/* Returns what instance_get() has kept for the component, or NULL. */
const instance *instance_find(instance_list *list, const member *component);

/* Closes every instance, once the last reference to the framework has gone. */
void instances_close(instance_list *list);

/* Returns the outcome of a result other than MCALOAD_ACCEPT, and writes the reason to `out`. */
mcaload_outcome outcome_of_result(mcaload_result result, const char *step,
                                  const mcaload_reason *reason, mcaload_error *out);

/* Logs that a component is skipped: as a warning, unless it only declined or its failure is about
 * to be an error. The logger's observer is not told, since it has the outcome itself. */
void log_skipped(const member *component, mcaload_outcome outcome, const char *reason);

#endif
