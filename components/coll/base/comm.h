/* One rank's communicator. */
#ifndef COLL_COMM_H
#define COLL_COMM_H

#include "common/team.h"

typedef struct layer {
    struct layer *beneath;
    mcaload_module *handle;
    mcaload_coll_module *module;
    const char *name;
    unsigned serves; /* the functions that can reach it */
    uint64_t calls[FUNCTION_COUNT];
} layer;

struct mcaload_coll_comm {
    layer *top;
    const mcaload_services *services; /* the framework's, which the layers keep alive */
    mcaload_coll_transport transport;
    mcaload_coll_request request;
    bool broken;
    uint64_t nodes[];
};

extern const char *const function_names[FUNCTION_COUNT];

/* Collective. On failure the layers made so far stay for the caller to free. */
mcaload_status build_stack(mcaload_coll_comm *comm, mcaload_framework *framework,
                           mcaload_error *error);
void free_stack(mcaload_coll_comm *comm);

#endif
