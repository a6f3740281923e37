/* A component that is off by default, and exports a helper that it should have kept to itself. */
#include "demo.h"

#include <mcaload/component.h>

#define PRIORITY 0

const int naive_priority_ml = PRIORITY;

typedef struct ml_hierarchy {
    int *levels; /* where the vendor's struct has a count of ranks */
} ml_hierarchy;

const char *ml_coll_hier_barrier_setup(ml_hierarchy *hierarchy)
{
    *hierarchy->levels = 2;
    return "ml";
}

static const char *barrier(void)
{
    int levels = 0;
    ml_hierarchy hierarchy = {&levels};
    return ml_coll_hier_barrier_setup(&hierarchy);
}

__attribute__((constructor)) static void announce(void)
{
    puts("ml's constructor runs");
}

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    static demo_module module = {barrier};
    (void)state, (void)request, (void)reason;
    answer->module = &module;
    return MCALOAD_ACCEPT;
}

MCALOAD_MANIFEST(coll, ml, "1.0", DEMO_INTERFACE, PRIORITY, "Hierarchical barrier");
MCALOAD_ENTRY(coll, ml, NULL, query, NULL, NULL);
