/* The component that wraps the stand-in vendor library. It does nothing wrong. */
#include "demo.h"

#include <mcaload/component.h>

#define PRIORITY 90

/* The naive host reads no manifest, so it must load the file to learn this. */
const int naive_priority_hcoll = PRIORITY;

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    static demo_module module = {hcoll_barrier};
    (void)state, (void)request, (void)reason;
    answer->module = &module;
    return MCALOAD_ACCEPT;
}

MCALOAD_MANIFEST(coll, hcoll, "1.0", DEMO_INTERFACE, PRIORITY, "Uses the stand-in vendor library");
MCALOAD_ENTRY(coll, hcoll, NULL, query, NULL, NULL);
