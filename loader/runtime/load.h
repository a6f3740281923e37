/* Getting one component's file into the process so that it runs its own code, and out again. Any
 * thread may call; the caller holds no lock. */
#ifndef RUNTIME_LOAD_H
#define RUNTIME_LOAD_H

#include "base/error.h"

/* Both in the order of their parameter's choices. */
typedef enum isolation_wish {
    WISH_AUTO,
    WISH_LOCAL,
    WISH_NAMESPACE
} isolation_wish;
typedef enum verify_policy {
    VERIFY_REFUSE,
    VERIFY_WARN,
    VERIFY_OFF
} verify_policy;

/* The request and all that it points to outlive the loaded component. */
typedef struct load_request {
    const char *framework, *name;
    const char *path;
    isolation_wish isolation;
    verify_policy verify;
    const char *const *shared_libraries; /* ends with NULL; may be NULL */
    const log_sink *log;
} load_request;

/* A line that starts with "<framework>/<name>: ". `format` is a literal. */
#define LOAD_LOG(request, level, format, ...)                                                      \
    log_line((request)->log, level, "%s/%s: " format, (request)->framework, (request)->name,       \
             __VA_ARGS__)

typedef struct loaded_component {
    const mcaload_component *entry; /* as the file exports it; the caller checks its members */
    mcaload_isolation isolation;
    const char *isolation_reason;
    struct load_state *state;
} loaded_component;

/* MCALOAD_ERR_COMPONENT means refused, and the message is the reason. */
mcaload_status load_component(const load_request *request, loaded_component *loaded,
                              mcaload_error *error);

/* Logs it, with the cause, if the file stays mapped. */
void unload_component(loaded_component *loaded);

#endif
