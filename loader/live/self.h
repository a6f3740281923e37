/* A producer: this process, as it is now. Of the libraries that it has opened since it started, a
 * description has only those that have been wished for, or that matter to a plugin in it. */
#ifndef LIVE_SELF_H
#define LIVE_SELF_H

#include "live/objects.h"
#include "model/namespace.h"

/* How a loaded object came into the process. */
typedef enum self_origin {
    ORIGIN_HOST,
    ORIGIN_PLUGIN,       /* a plugin brought it, and it was local then */
    ORIGIN_GLOBAL_PLUGIN /* a plugin brought it, and its constructors made it global */
} self_origin;

/* For the object with this dynamic section. What `asker` brought counts as the host's. */
typedef self_origin self_origin_fn(const void *dynamic, const void *asker);

/* It points into itself, so it must not move. */
typedef struct self_model {
    ldso_world world;
    const char *program_path;
    self_origin_fn *origin_of;
    const void *asker;
    bool knows_library_path;
    live_view view;
    live_view inside;       /* of the namespace that was entered last */
    namespace_content home; /* the same */
    slots_memory layout;    /* this and the next are made on first use */
    ldso_space *main;
} self_model;

/* False if memory ran out. Close it either way. */
bool self_open(arena *memory, self_origin_fn *origin_of, const void *asker, self_model *self);
void self_close(self_model *self);

/* Looks at the process again. True if later descriptions will have more objects. */
bool self_widen(self_model *self, const scan_filter *wish);

/* Looks into a namespace, and sets `inside` and `home`. `handle` is NULL for a group's that is yet
 * to be made; see namespace_content for `founders`. */
void self_enter(self_model *self, void *handle, const namespace_shares *founders);

/* The main namespace, and a copy of it for a dlopen to commit to. NULL if memory ran out. */
ldso_space *self_main(self_model *self);
ldso_space *self_copy_main(self_model *self);

/* The process, with no plugin yet. `host` is the main namespace or a copy of it. */
process self_describe(self_model *self, ldso_space *host, mcaload_mode mode);

const slots_memory *self_layout(self_model *self);

/* The file that dlopen(name) would take in the file `caller`, or in the program if that is NULL.
 * NULL if there is none. */
const char *self_locate(self_model *self, const char *name, const char *caller);

/* Widens the descriptions to all that matters to a dlopen of `path`. */
void self_widen_for_file(self_model *self, const char *path);

/* Whether the file was loaded when the process started. */
bool self_started_with(self_model *self, const char *path);

/* Adds a dlopen that is yet to be made, after self_widen_for_file(). If somebody has loaded the
 * file already, it is observed. NULL if memory ran out, here and below. */
process_plugin *self_predict(self_model *self, process *model, const char *path);

/* These describe the process anew, with one plugin. */
process_plugin *self_predict_namespace(self_model *self, process *model,
                                       const namespace_request *request, namespace_shares *shares);
/* A dlopen that has been made, with its bindings. `first` are libraries that were opened for it. */
process_plugin *self_observe(self_model *self, process *model, const live_object *root,
                             const string_vec *first);
/* The same for an object of `inside`. */
process_plugin *self_observe_inside(self_model *self, process *model, const live_object *root,
                                    const namespace_shares *shares);

/* Adds to an observed plugin the soname conflicts that a prediction would have found. */
void self_find_rivals(self_model *self, const process_plugin *plugin);

#endif
