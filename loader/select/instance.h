/* A component that a framework has loaded and opened, or has found that it cannot use. */
#ifndef SELECT_INSTANCE_H
#define SELECT_INSTANCE_H

#include "isolate/isolate.h"
#include "select/member.h"
#include "select/services.h"

/* Does not change once instance_get() has given it out. */
typedef struct instance {
    const member *place;
    isolate_policy policy;
    services host;
    bool is_open;
    const mcaload_component *entry; /* these three if it is open */
    isolated_file file;
    void *state;
    mcaload_outcome outcome; /* if it is not: declined, failed or refused */
    mcaload_error reason;
    struct instance *older;
} instance;

/* Loads and opens the component unless that has been tried. The result lasts as long as the list,
 * except a failure that may pass, which is written to `passing` and tried again next time. NULL
 * means that memory ran out. Any thread may call. */
const instance *instance_get(instance_list *list, member *place, instance *passing);

/* When the last reference to the framework has gone. */
void instances_close(instance_list *list);

/* What a result other than MCALOAD_ACCEPT amounts to; writes `step`'s reason into `out`. */
mcaload_outcome outcome_of_result(mcaload_result result, const char *step,
                                  const mcaload_reason *reason, mcaload_error *out);

/* A warning, unless the component only declined or its failure is about to be an error. An observer
 * is not told, since it has the outcome itself. */
void log_skipped(const member *place, mcaload_outcome outcome, const char *reason);

#endif
