/* The work of --load: a child loads the wanted components one after another, as a host that stacks
 * them would, and then unloads them. If one kills or stalls it, another child starts without it. */
#ifndef PROBE_COMPONENTS_H
#define PROBE_COMPONENTS_H

#include "catalog/catalog.h"

typedef enum component_state {
    STATE_NOT_REACHED,
    STATE_LOADED,
    STATE_DECLINED,
    STATE_UNWANTED,
    STATE_REFUSED, /* this state and those below are errors */
    STATE_FAILED,
    STATE_CRASHED,
    STATE_TIMED_OUT
} component_state;

enum {
    LEVEL_OUTPUT = MCALOAD_LOG_DEBUG + 1 /* of a line that the component itself printed */
};

typedef struct component_step {
    size_t level; /* an mcaload_log_level, or LEVEL_OUTPUT */
    const char *text;
} component_step;

typedef struct component_trial {
    const catalog_entry *entry;
    component_state state;
    const char *isolation; /* NULL unless it was loaded */
    const char *reason;
    VEC(component_step) steps;
    size_t omitted_steps;
    char last_step[256];   /* that began, for blaming a crash */
    const char *exclusion; /* leaves out the required component whose step that is; else NULL */
} component_trial;

typedef VEC(component_trial) component_trials;

typedef struct components_request {
    const catalog *catalog;
    const char *project; /* may be NULL */
    const assignment *settings;
    size_t setting_count;
    double timeout; /* in seconds, for each component */
    bool verbose;
} components_request;

/* Gives `trials` one item for each entry of the catalog. Returns NULL, or why that could not be
 * done. Test the arena's `failed` too. */
const char *components_load(arena *memory, const components_request *request,
                            component_trials *trials);

#endif
