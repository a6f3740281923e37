/* An open framework, as selections and the command see it.  */
#ifndef RUNTIME_FRAMEWORK_H
#define RUNTIME_FRAMEWORK_H

#include "catalog/catalog.h"
#include "runtime/agreement.h"
#include "runtime/context.h"
#include "runtime/load.h"
#include "runtime/services.h"

#include <pthread.h>

/* One wanted component. */
typedef struct slot {
    const catalog_entry *listed;
    services host;
    load_request request;    /* `path` is NULL for a built-in */
    struct instance *opened; /* NULL until it is first needed */
} slot;

struct mcaload_framework {
    atomic_size_t references; /* the host's handle, each selection and each module */
    arena memory;
    context_view view;
    log_sink log;
    catalog components;
    int interface_version;
    services own;
    slot *slots; /* one for each of the first `components.wanted_count` entries */

    pthread_mutex_t lock; /* guards each slot's `opened`, and all below */
    struct instance *newest;
    arena print_memory;
    fingerprint print;
};

/* For the command, which knows no interface: takes every version, and declares no parameters. */
mcaload_status framework_open_any(mcaload_context *context, const char *name,
                                  mcaload_framework **framework, mcaload_error *error);

/* Taken when ranks first need it. NULL if memory ran out. */
const fingerprint *framework_fingerprint(mcaload_framework *framework);

/* mcaload_framework_close() lets go again. */
mcaload_framework *framework_hold(mcaload_framework *framework);

#endif
