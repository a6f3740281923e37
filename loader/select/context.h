/* A context, as frameworks and the command see it. */
#ifndef SELECT_CONTEXT_H
#define SELECT_CONTEXT_H

#include "catalog/globals.h"
#include "catalog/inventory.h"

#include <stdatomic.h>

/* The settings at one moment. Never changed: mcaload_context_set() makes a new one. */
typedef struct snapshot {
    atomic_size_t references;
    arena memory;
    settings all;
    globals global;
} snapshot;

/* What a framework holds of its context. It keeps the context alive until it is dropped. */
typedef struct context_view {
    mcaload_context *context;
    snapshot *settings;
    const builtin *builtins;
    log_sink log;
} context_view;

/* mcaload_context_new(), with settings from a command line. */
mcaload_status context_create(const mcaload_context_options *options, const assignment *given,
                              size_t given_count, mcaload_context **context, mcaload_error *error);

context_view context_take_view(mcaload_context *context);
context_view context_share_view(const context_view *view);
void context_drop_view(context_view view);

/* NULL if `entry` is a usable table for that component, else what is wrong with it. */
const char *entry_problem(const mcaload_component *entry, const char *framework, const char *name);

#endif
