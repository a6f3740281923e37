/* Makes models of this process as it is now. Of the libraries opened since it started, a model has
 * only those that a filter has asked for, or that matter to a plugin in it. */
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

/* Returns the origin of the object with this dynamic section. What `asker` brought is the
 * host's. */
typedef self_origin self_origin_fn(const void *dynamic, const void *asker);

/* A self_model points into itself, so it must not move. */
typedef struct self_model {
    ldso_world world;
    self_origin_fn *origin_of;
    const void *asker;
    bool knows_start;
    live_view view;
    live_view inside;       /* of the namespace that was entered last */
    namespace_content home; /* what that namespace holds */
    slots_memory layout;    /* this and the next are made on first use */
    ldso_space *main;
    ldso_load *load; /* the latest result of self_widen_for_file(), which was for `load_path` */
    const char *load_path;
    size_t global_count; /* when `load` was judged; 0 if it was not */
    bool has_same_scope; /* as it had then, now that the load is observed */
    size_t checked;      /* the slots that were read when a load was observed last */
    bool is_thorough;    /* see self_be_thorough() */
    map filtered;        /* the files whose relevant objects are in the view */
    size_t changes;      /* of the table, when those were */
} self_model;

/* Returns false if memory ran out. Call self_close() either way. */
bool self_open(arena *memory, self_origin_fn *origin_of, const void *asker, self_model *self);
void self_close(self_model *self);

/* Learns the program's path and its LD_LIBRARY_PATH, for later models. Reading /proc takes as long
 * as checking a small file, so the functions that predict do this only where it matters. */
void self_read_start(self_model *self);

/* Scans the process again. Returns true if later models will have more objects. */
bool self_widen(self_model *self, const scan_filter *filter);

/* Adds the object at the address to later models, and returns it; NULL if there is none. */
const live_object *self_find_at(self_model *self, uintptr_t address);

/* Reads a namespace, and sets `inside` and `home`. `handle` is NULL for a group's that is yet to be
 * made. `global_shares` go into the namespace_content, which describes them. */
void self_enter(self_model *self, void *handle, const namespace_shares *global_shares);

/* Return the main namespace, and a copy of it for a dlopen to commit to. NULL if memory ran out. */
ldso_space *self_main(self_model *self);
ldso_space *self_copy_main(self_model *self);

/* Makes a model with no plugin yet. `host` is the main namespace or a copy; with NULL, it fails. */
bool self_describe(self_model *self, ldso_space *host, mcaload_mode mode, process *model);

const slots_memory *self_layout(self_model *self);

/* Returns the file that dlopen(name) would take in the file `caller`, or in the program if that is
 * NULL. NULL if there is none. */
const char *self_locate(self_model *self, const char *name, const char *caller);

#endif
