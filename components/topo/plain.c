/* The topology of a machine that is known only by its host's number for it. */
#include <mcaload/topo.h>

MCALOAD_MANIFEST(topo, plain, TOPO_RELEASE, MCALOAD_TOPO_INTERFACE, 10,
                 "Takes each machine as one part");

static mcaload_topo_place locate(const mcaload_topo_module *module, uint64_t machine)
{
    (void)module;
    return (mcaload_topo_place){.parts[MCALOAD_TOPO_MACHINE] = machine};
}

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    static mcaload_topo_module module = {sizeof module, locate};
    (void)state, (void)request, (void)reason;
    answer->module = &module;
    return MCALOAD_ACCEPT;
}

MCALOAD_ENTRY(topo, plain, NULL, query, NULL, NULL);
