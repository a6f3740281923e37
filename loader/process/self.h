/* A producer: this process, as it is now. */
#ifndef PROCESS_SELF_H
#define PROCESS_SELF_H

#include "process/live.h"
#include "process/namespace.h"

/* Whether a plugin, and not the host, brought the object with this dynamic section. */
typedef bool self_is_sibling_fn(const void *dynamic);

/* It points into itself, so it must not move. */
typedef struct self_model {
    link_world world;
    const char *program_path;
    self_is_sibling_fn *is_sibling;
    live_view view;
    slots_memory layout; /* of the view; made on first use */
    link_space *main;    /* as the view found it; for a dlopen to commit, take self_copy_main() */
} self_model;

/* False if memory ran out. Close it either way. */
bool self_open(arena *memory, self_is_sibling_fn *is_sibling, self_model *self);
void self_close(self_model *self);

/* Looks at the process again. Of older descriptions, only the objects' paths stay valid. */
bool self_refresh(self_model *self);

/* Another copy of the main namespace. NULL if memory ran out. */
link_space *self_copy_main(self_model *self);

/* The process, with no plugin yet. `host` is the main namespace or a copy of it. */
process self_describe(self_model *self, link_space *host, mcaload_mode mode);

const slots_memory *self_layout(self_model *self);

/* NULL if the object is only predicted. */
const live_object *self_live_of(const link_object *object);

/* These add a plugin to the description, and give NULL if memory ran out. */

/* A dlopen that is yet to be made. If somebody has loaded the file already, it is observed. */
process_plugin *self_predict(self_model *self, process *whole, const char *path);
process_plugin *self_predict_namespace(self_model *self, process *whole,
                                       const namespace_request *request, namespace_shares *shares);

/* A dlopen that has been made, with its bindings. `first` are libraries that were opened for it. */
process_plugin *self_observe(self_model *self, process *whole, const live_object *root,
                             const string_vec *first);
process_plugin *self_observe_namespace(self_model *self, process *whole, const live_view *inside,
                                       const namespace_shares *shares);

#endif
