/* Files with no manifest, opened for the host or for a component. */
#ifndef SELECT_LIBRARY_H
#define SELECT_LIBRARY_H

#include "isolate/isolate.h"
#include "select/context.h"

typedef struct library_request {
    const char *name;
    const char *caller;                  /* the file whose search path counts; may be NULL */
    const char *const *shared_libraries; /* may be NULL */
    const struct load_entry *owner;      /* the component that asks; may be NULL */
    const logger *log;                   /* copied; NULL for the context's */
} library_request;

/* Opens a library under the view's settings. Copies the request. */
mcaload_status library_open(const context_view *view, const library_request *request,
                            mcaload_library **library, mcaload_error *error);

/* Calls monitor_catch_up(), and turns its result into a status. `name` starts the message. */
mcaload_status library_verify_file(const isolated_file *file, const char *name,
                                   mcaload_error *error);

#endif
