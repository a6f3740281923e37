/* A namespace of loaded objects, and what one dlopen would add to it. */
#ifndef LDSO_SPACE_H
#define LDSO_SPACE_H

#include "ldso/world.h"

enum {
    LINK_MOST_LIBRARIES = 2048,
    LINK_MOST_DEPTH = 256
}; /* of one dlopen */

typedef struct link_object link_object;
typedef VEC(link_object *) link_scope;

/* The steps of the search for a library, in order. */
typedef enum link_step_kind {
    LINK_BY_PATH, /* the name has a slash, so there is no search */
    LINK_BY_RPATH,
    LINK_BY_LIBRARY_PATH,
    LINK_BY_RUNPATH,
    LINK_BY_CACHE,
    LINK_BY_SYSTEM
} link_step_kind;

typedef struct link_route {
    link_step_kind kind;
    const link_object *owner; /* of the RPATH or RUNPATH; else NULL */
} link_route;

typedef struct link_edge {
    const elf_dependency *dependency;
    link_object *object; /* NULL if it could not be loaded */
} link_edge;

/* A file as loaded. One file may be loaded in several ways, with different dependencies. */
struct link_object {
    link_file *file;
    const char *path;          /* as opened */
    const link_object *loader; /* who needed it first; NULL for the root of a dlopen */
    link_route route;          /* how `loader` found it; unset if it was adopted */
    size_t depth;
    VEC(link_edge) needs;
    bool resident; /* it is in a space, and was relocated then */
    bool sibling; /* resident, and brought by a plugin and not by the host; for the caller to set */
    bool linked;  /* adopted, and known to have come as another file's library; likewise */
    link_scope closure;
    size_t visit, walked; /* marks */
};

typedef struct link_definition {
    link_object *object; /* NULL if there is none */
    const Elf64_Sym *symbol;
} link_definition;

typedef struct link_space link_space;

/* Answers for a live process, whose global scope cannot be listed. */
typedef struct link_oracle {
    link_definition (*find_global)(const link_space *space, const elf_query *query);
    bool (*is_global)(const link_space *space, link_object *object);
} link_oracle;

/* Start with `link_space space = {.world = world};`. */
struct link_space {
    link_world *world;
    const link_object *program; /* lends its DT_RPATH, even to a space that it is not in */
    link_scope objects, global;
    link_scope
        beside; /* residents that follow the root in each dlopen's scope: a namespace's libc */
    const link_oracle *oracle;    /* if set, it is asked in place of `global` */
    struct link_witness *witness; /* if set, it is asked in place of each search; see open.h */
    map by_name, by_file, unique;
    map global_set; /* the first `global_known` of `global` */
    size_t global_known;
};

typedef enum link_fault_kind {
    LINK_BAD_FILE,        /* `path` cannot be loaded, because of `problem` */
    LINK_MISSING_LIBRARY, /* no file answers to `name` */
    LINK_MISSING_VERSION, /* `provider`, asked for as `name`, lacks `version` */
    LINK_RIVAL /* `provider` already answers to `name`, but the requester's own search path
                  leads to `rival`, at `path`; dlopen does not mind */
} link_fault_kind;

typedef struct link_fault {
    link_fault_kind kind;
    const link_object *requester; /* NULL for the root's own file */
    const char *name, *path, *version;
    elf_problem problem;
    const link_object *provider;
    const link_file *rival;
} link_fault;

typedef struct link_load {
    link_space *space;
    link_object *root; /* NULL if its file cannot be mapped */
    link_scope scope;  /* what its new objects search after the global scope */
    link_scope added;  /* those that were not resident, in the order of loading */
    VEC(link_fault) faults;
    bool deepbind; /* RTLD_DEEPBIND; for the caller to set before it asks for bindings */
    bool broken;   /* dlopen would fail before it relocates anything */
    map by_name, by_file, unique;
} link_load;

/* Makes the load's objects resident, and with `global` puts its scope into the global one. */
void link_commit(link_load *load, bool global);

/* Makes a file resident as it is, under `path` and its soname. After the last of them,
 * link_connect() finds their dependencies among the residents. NULL if memory ran out. */
link_object *link_adopt(link_space *space, link_file *file, const char *path);
void link_connect(link_space *space);

/* Makes an object of another space resident in this one too. */
void link_share(link_space *space, link_object *object);

/* The object and all that it needs, breadth first, with filtees just before their filter. The list
 * is kept with the object, so asking for every library's costs memory by the square. */
const link_scope *link_closure(link_world *world, link_object *object);

/* These two keep nothing, and go only as far into the closure as the answer needs. Questions about
 * one object share their work until another object is asked about. */
link_object *link_closure_member(link_world *world, link_object *object,
                                 size_t index); /* or NULL */
bool link_closure_has(link_world *world, link_object *object, const link_file *file);

bool link_scope_has(const link_scope *scope, const link_object *object);
link_object *link_scope_member(const link_scope *scope, const link_file *file); /* or NULL */
bool link_is_global(const link_space *space, link_object *object);

#endif
