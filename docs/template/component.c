#include "interface.h"

#include <mcaload/component.h>

#include <stdlib.h>

MCALOAD_MANIFEST(example, starter, "1.0", INTERFACE_VERSION, 20, "Says here what it does");
MCALOAD_PARAM_INT(example, starter, max_items, "100", "Decline larger requests");
MCALOAD_PARAM_REAL(example, starter, weight, "0.5", "The cost of one item");
MCALOAD_RANGE(example, starter, weight, "0", "1");

/* What all modules share. It is not in globals, since one file may be open several times. */
typedef struct starter_state {
    int64_t max_items;
    double weight;
} starter_state;

typedef struct starter_module {
    example_module interface;
    const starter_state *state;
    int items;
} starter_module;

static double cost(const example_module *module)
{
    const starter_module *own = (const starter_module *)module;
    return own->items * own->state->weight;
}

static mcaload_result starter_open(const mcaload_services *host, void **state,
                                   mcaload_reason *reason)
{
    if (!MCALOAD_HAS(host, real))
        return mcaload_decline(reason, "this host's mcaload has no real parameters");
    starter_state *made = malloc(sizeof *made);
    if (!made)
        return mcaload_fail(reason, "out of memory");
    *made = (starter_state){host->number(host, "max_items"), host->real(host, "weight")};
    *state = made;
    return MCALOAD_ACCEPT;
}

/* There is no request if the module is selected for another component. */
static mcaload_result starter_query(void *state, const void *request, mcaload_answer *answer,
                                    mcaload_reason *reason)
{
    const starter_state *shared = state;
    const int items = request ? ((const example_request *)request)->items : 1;
    if (items > shared->max_items)
        return mcaload_decline(reason, "%d items are too many", items);
    starter_module *module = malloc(sizeof *module);
    if (!module)
        return mcaload_fail(reason, "out of memory");
    *module = (starter_module){{cost}, shared, items};
    answer->module = module;
    return MCALOAD_ACCEPT;
}

static void starter_release(void *state, void *module)
{
    (void)state;
    free(module);
}

static void starter_close(void *state)
{
    free(state);
}

MCALOAD_ENTRY(example, starter, starter_open, starter_query, starter_release, starter_close);
