/* Which loaded libraries a component's namespace shares with the host, and the model of it. */
#ifndef RUNTIME_SHARING_H
#define RUNTIME_SHARING_H

#include "runtime/load.h"
#include "runtime/model.h"

typedef struct shared_library {
    const char *name; /* that it will be asked for by */
    const char *path;
    /* Only a shared library links it. Its proxy goes after what the component links, so that an old
     * library of the host's cannot capture the component's newer one. */
    bool indirect;
} shared_library;

/* Besides those that every namespace shares. */
typedef VEC(shared_library) shared_libraries;

/* Models the component's dlmopen, and fills in what it shares. NULL if memory ran out. */
link_load *sharing_plan(live_model *model, const load_request *request, shared_libraries *shared);

/* The model of a namespace that is open, whose own objects are in `inside`. NULL likewise. */
link_load *sharing_recall(live_model *model, const shared_libraries *shared,
                          const live_view *inside);

#endif
