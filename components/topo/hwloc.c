/* The packages, NUMA nodes and caches that hwloc finds, and the one that a thread is bound to. */
#include <mcaload/topo.h>

#include <hwloc.h>

MCALOAD_MANIFEST(topo, hwloc, TOPO_RELEASE, MCALOAD_TOPO_INTERFACE, 50,
                 "Packages, NUMA nodes and caches, from hwloc");

typedef struct hwloc_module {
    mcaload_topo_module interface;
    hwloc_topology_t topology;
} hwloc_module;

/* A part is known by its first processor, even one that this process may not use. hwloc's own
 * indexes count only what a process may use, and so differ between ranks in different cgroups. */
static uint64_t part_around(hwloc_topology_t topology, hwloc_obj_type_t type,
                            hwloc_const_cpuset_t bound)
{
    hwloc_obj_t part = NULL;
    while ((part = hwloc_get_next_obj_by_type(topology, type, part)))
        if (hwloc_bitmap_isincluded(bound, part->cpuset))
            return 1 + (uint64_t)hwloc_bitmap_first(part->complete_cpuset);
    return 0;
}

static mcaload_topo_place locate(const mcaload_topo_module *module, uint64_t machine)
{
    hwloc_topology_t topology = ((const hwloc_module *)module)->topology;
    mcaload_topo_place place = {.parts[MCALOAD_TOPO_MACHINE] = machine};
    hwloc_cpuset_t bound = hwloc_bitmap_alloc();
    if (bound && hwloc_get_cpubind(topology, bound, HWLOC_CPUBIND_THREAD) == 0) {
        place.parts[MCALOAD_TOPO_PACKAGE] = part_around(topology, HWLOC_OBJ_PACKAGE, bound);
        place.parts[MCALOAD_TOPO_MEMORY] = part_around(topology, HWLOC_OBJ_NUMANODE, bound);
        place.parts[MCALOAD_TOPO_CACHE] = part_around(topology, HWLOC_OBJ_L3CACHE, bound);
    }
    hwloc_bitmap_free(bound);
    return place;
}

static void close_topology(void *state)
{
    hwloc_module *module = state;
    hwloc_topology_destroy(module->topology);
    free(module);
}

static mcaload_result open_topology(const mcaload_services *host, void **state,
                                    mcaload_reason *reason)
{
    (void)host;
    hwloc_module *module = malloc(sizeof *module);
    if (!module || hwloc_topology_init(&module->topology) != 0) {
        free(module);
        return mcaload_fail(reason, "hwloc did not start");
    }
    /* That backend would move the caller to each processor in turn, those of other ranks too. */
    hwloc_topology_set_components(module->topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                  "x86");
    if (hwloc_topology_load(module->topology) != 0) {
        close_topology(module);
        return mcaload_fail(reason, "hwloc cannot read this machine's topology");
    }
    module->interface = (mcaload_topo_module){sizeof module->interface, locate};
    *state = module;
    return MCALOAD_ACCEPT;
}

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    (void)request, (void)reason;
    answer->module = state;
    return MCALOAD_ACCEPT;
}

MCALOAD_ENTRY(topo, hwloc, open_topology, query, NULL, close_topology);
