/* The link model, filled with what this process has loaded. */
#ifndef RUNTIME_MODEL_H
#define RUNTIME_MODEL_H

#include "link/bind.h"
#include "runtime/live.h"

/* It points into itself, so it must not move. */
typedef struct live_model {
    link_world world;
    const char *program_path;
    live_view view;
    link_space *main; /* as the view found it; for a dlopen to commit, take model_space() */
} live_model;

/* False if memory ran out. Close it either way. */
bool model_open(arena *memory, live_model *model);
void model_close(live_model *model);

/* Looks at the process again. Of older spaces, only the objects' paths stay valid. */
bool model_refresh(live_model *model);

/* Another copy of the main namespace. NULL if memory ran out. */
link_space *model_space(live_model *model);

/* An empty namespace of the same process. NULL if memory ran out. */
link_space *model_new_namespace(live_model *model);

/* Makes a loaded object resident in a space. NULL if memory ran out. */
link_object *model_adopt(link_space *space, const live_object *object);

/* From a loaded object to its resident in a space, and back. Each may give NULL. */
link_object *model_resident(const link_space *space, const live_object *object);
const live_object *model_live(const live_view *view, const link_object *object);

#endif
