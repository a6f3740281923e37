/* One rank's communicator. */
#ifndef COLL_COMM_H
#define COLL_COMM_H

#include "base/rules.h"
#include "common/team.h"

typedef struct layer {
    struct layer *beneath;
    mcaload_module *handle;
    mcaload_coll_module *module;
    const char *name;
    unsigned offers;
    unsigned serves; /* those of them that no module above is certain to take */
    unsigned checks; /* those of them in which it compares sizes itself */
    bool is_current; /* so it knows the types and operations that release 0.2 lacked */
    uint64_t calls[FUNCTION_COUNT];
} layer;

typedef enum comm_state {
    COMM_WORKING,
    COMM_BROKEN,
    COMM_DISABLED
} comm_state;

struct mcaload_coll_comm {
    layer *top; /* a layer that only rules need serves nothing */
    rule_list rules;
    unsigned split; /* functions in which a call's size chooses the module */
    layer
        *checkers[FUNCTION_COUNT]; /* the first for a short call, if it can compare sizes itself */
    const layer *running;          /* the one that is inside `run`, if any */
    const mcaload_services *services; /* the framework's, which the layers keep alive */
    mcaload_coll_transport host;      /* as it was given, with zero for members that it lacks */
    mcaload_coll_transport transport; /* what modules use: the same, unless one has `progress` */
    mcaload_coll_request request;
    comm_state state;
    uint64_t nodes[];
};

#endif
