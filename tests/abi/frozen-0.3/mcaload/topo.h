/* The framework "topo": in which part of its machine a rank runs. A component reaches it with
 * MCALOAD_REQUIRES(framework, name, topo) and mcaload_required(host, "topo"). `query` takes no
 * request. Since 0.3. */
#ifndef MCALOAD_TOPO_H
#define MCALOAD_TOPO_H

#include <mcaload/component.h>

/* For a component's MCALOAD_MANIFEST. */
#define MCALOAD_TOPO_INTERFACE 1

/* From the largest part to the smallest. */
typedef enum mcaload_topo_level {
    MCALOAD_TOPO_MACHINE = 0,
    MCALOAD_TOPO_PACKAGE = 1,
    MCALOAD_TOPO_MEMORY = 2, /* a NUMA node */
    MCALOAD_TOPO_CACHE = 3,  /* of level 3 */
    MCALOAD_TOPO_LEVELS = 4
} mcaload_topo_level;

/* Two ranks of one machine share a part if they have the same number for it. Below the machine, 0
 * says that the part is unknown, or that the rank may run in several. This struct will not grow. */
typedef struct mcaload_topo_place {
    uint64_t parts[MCALOAD_TOPO_LEVELS];
} mcaload_topo_place;

typedef struct mcaload_topo_module mcaload_topo_module;
struct mcaload_topo_module {
    size_t size;
    /* Gives the place of the calling thread, on the machine that its host knows as `machine`. Any
     * thread may call, and it cannot fail. */
    mcaload_topo_place (*locate)(const mcaload_topo_module *module, uint64_t machine);
};

#endif
