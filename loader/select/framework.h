/* An open framework, as selections and the command see it. */
#ifndef SELECT_FRAMEWORK_H
#define SELECT_FRAMEWORK_H

#include "catalog/catalog.h"
#include "select/agreement.h"
#include "select/context.h"
#include "select/member.h"
#include "select/services.h"

typedef VEC(mcaload_param_info) param_infos;

struct mcaload_framework {
    atomic_size_t references; /* the host's handle, each selection and each module */
    arena memory;
    context_view view;
    log_sink log;
    catalog components;
    int interface_version;
    logger own_log;
    services own;
    member *members; /* one for each of the first `components.wanted_count` entries */

    instance_list instances; /* its lock guards the members below too */
    arena fingerprint_memory;
    fingerprint fingerprint;
    arena params_memory;
    param_infos params; /* made when the host first asks */
};

/* Opens a framework for the command, which knows no interface: every version is accepted, and no
 * parameters are declared. */
mcaload_status framework_open_any(mcaload_context *context, const char *name,
                                  mcaload_framework **framework, mcaload_error *error);

/* Returns the fingerprint, which is computed on first use; NULL if memory ran out. */
const fingerprint *framework_fingerprint(mcaload_framework *framework);

/* Adds a reference, which mcaload_framework_close() drops. */
mcaload_framework *framework_hold(mcaload_framework *framework);

#endif
