/* A context, as frameworks and the command see it. */
#ifndef SELECT_CONTEXT_H
#define SELECT_CONTEXT_H

#include "catalog/globals.h"
#include "catalog/inventory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

/* The settings at one moment. A snapshot never changes: mcaload_context_set() makes a new one. */
typedef struct snapshot {
    atomic_size_t references;
    arena memory;
    settings all;
    globals global;
} snapshot;

TAILQ_HEAD(module_list, mcaload_module);

/* What is alive in a context, where a component that requires another framework finds it. The lists
 * keep nothing alive: an item leaves its list before it is freed. */
typedef struct holdings {
    pthread_mutex_t lock;
    LIST_HEAD(, mcaload_framework) frameworks; /* that the host opened, the newest first */
    struct module_list with_host;              /* the oldest first */
    struct module_list with_components;        /* that only components hold */
} holdings;

/* A reference to a context, with its settings and built-ins of one moment. A view keeps the context
 * alive until it is dropped. */
typedef struct context_view {
    mcaload_context *context;
    snapshot *settings;
    const builtin *builtins;
    log_sink log;
} context_view;

/* Does what mcaload_context_new() does, with further settings from a command line. */
mcaload_status context_create(const mcaload_context_options *options, const assignment *given,
                              size_t given_count, mcaload_context **context, mcaload_error *error);

/* Returns a view of the context as it is now. */
context_view context_take_view(mcaload_context *context);
/* Returns another reference to the same view, which must be dropped too. */
context_view context_share_view(const context_view *view);
void context_drop_view(context_view view);

holdings *context_holdings(const context_view *view);

/* Asks the host for an optional interface. */
const void *context_extension(const context_view *view, const char *name);

/* Returns why `entry` is no usable table for that component, or NULL. A NULL `framework` accepts
 * any name. */
const char *entry_defect(const mcaload_component *entry, const char *framework, const char *name);

#endif
