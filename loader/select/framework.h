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
    const void *declared_in; /* the file in which the frameworks that it requires are declared */
    bool is_listed;          /* among the context's holdings */
    LIST_ENTRY(mcaload_framework) link;
    logger own_log;
    services own;
    member *members; /* one for each of the first `components.wanted_count` entries */

    instance_list instances; /* its lock guards the members below too */
    arena fingerprint_memory;
    fingerprint fingerprint;
    arena params_memory;
    param_infos params; /* made when the host first asks */
};

/* Opens a framework for the command, which knows of it only what a declaration says. */
mcaload_status framework_open_any(mcaload_context *context, const char *name,
                                  mcaload_framework **framework, mcaload_error *error);

/* Gives a reference to the host's open framework of that name. If there is none, opens it under the
 * settings of `requirer`. */
mcaload_status framework_get_required(const mcaload_framework *requirer, const char *name,
                                      mcaload_framework **framework, mcaload_error *error);

/* Returns the fingerprint, which is computed on first use; NULL if memory ran out. */
const fingerprint *framework_fingerprint(mcaload_framework *framework);

/* Adds a reference, which mcaload_framework_close() drops. */
mcaload_framework *framework_hold(mcaload_framework *framework);

#endif
