/* Why a load failed. ld.so tells an auditor only that it did, so the cause is found in the files.
 */
#ifndef JOB_FAILURE_H
#define JOB_FAILURE_H

#include "job/trace/replay.h"
#include "ldso/static_tls.h"
#include "rules/rule.h"

/* Whether it needs a symbol that nothing defines, and that lazy binding would not put off. */
bool failure_is_certain(ldso_load *load);

/* The static TLS that a process's dlopens have taken so far. It starts zeroed. */
typedef struct failure_tls {
    ldso_tls_room room;
    ldso_scope takers;
} failure_tls;

/* Call it for each dlopen that succeeded, before the load is committed. */
void failure_take_tls(failure_tls *taken, const replay *again, const replay_load *load);

/* Records at least one case. */
void failure_explain(rules_pass *pass, const replay *again, const failure_tls *taken,
                     const replay_load *failed, process_plugin *plugin);

#endif
