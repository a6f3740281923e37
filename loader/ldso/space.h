/* A namespace of loaded objects, and what one dlopen would add to it. */
#ifndef LDSO_SPACE_H
#define LDSO_SPACE_H

#include "ldso/world.h"

/* The limits of one dlopen. */
enum {
    LDSO_MOST_LIBRARIES = 2048,
    LDSO_MOST_DEPTH = 256
};

typedef struct ldso_object ldso_object;
typedef VEC(ldso_object *) ldso_scope;

/* The steps of the search for a library, in order. */
typedef enum ldso_step_kind {
    LDSO_BY_PATH, /* the name has a slash, so there is no search */
    LDSO_BY_RPATH,
    LDSO_BY_LIBRARY_PATH,
    LDSO_BY_RUNPATH,
    LDSO_BY_CACHE,
    LDSO_BY_SYSTEM
} ldso_step_kind;

typedef struct ldso_route {
    ldso_step_kind kind;
    const ldso_object *owner; /* of the RPATH or RUNPATH; else NULL */
} ldso_route;

typedef struct ldso_edge {
    const elf_dependency *dependency;
    ldso_object *object; /* NULL if it could not be loaded */
} ldso_edge;

/* A definition, by the number of its file plus 1 and the index of its symbol. */
typedef struct ldso_landing {
    uint32_t file, symbol;
} ldso_landing;

/* A file as loaded. One file may be loaded in several ways, with different dependencies. */
struct ldso_object {
    ldso_file *file;
    const char *path;          /* as opened */
    const ldso_object *loader; /* who needed it first; NULL for the root of a dlopen */
    ldso_route route;          /* how `loader` found it; unset if it was adopted */
    size_t depth;
    VEC(ldso_edge) needs;
    bool resident; /* it is in a space, and was relocated then */
    bool sibling;  /* resident, and brought by a plugin; the caller sets it */
    bool linked;   /* adopted, and known to be another file's library; the caller sets it */
    ldso_landing *landings; /* if the caller sets it, relocation fills it in, by symbol index */
    ldso_scope closure;     /* empty until ldso_closure() is asked */
    size_t visit, walked;   /* the marks of the latest relocation order and closure walk */
};

typedef struct ldso_definition {
    ldso_object *object; /* NULL if there is none */
    const Elf64_Sym *symbol;
} ldso_definition;

typedef struct ldso_space ldso_space;

/* Answers for a live process, whose global scope cannot be listed. */
typedef struct ldso_oracle {
    ldso_definition (*find_global)(const ldso_space *space, const elf_query *query);
    bool (*is_global)(const ldso_space *space, ldso_object *object);
} ldso_oracle;

/* Start with `ldso_space space = {.world = world};`. */
struct ldso_space {
    ldso_world *world;
    const ldso_object *program; /* lends its DT_RPATH, even to a space that it is not in */
    ldso_scope objects, global;
    const ldso_oracle *oracle;                /* if set, it is asked in place of `global` */
    struct ldso_search_replay *search_replay; /* if set, it is asked in place of each search */
    map by_name, by_file, unique;
    map global_set; /* the first `global_known` of `global` */
    size_t global_known;
};

typedef enum ldso_fault_kind {
    LDSO_BAD_FILE,        /* `path` cannot be loaded, because of `defect` */
    LDSO_MISSING_LIBRARY, /* no file answers to `name` */
    LDSO_MISSING_VERSION, /* `provider`, asked for as `name`, lacks `version` */
    LDSO_RIVAL /* `provider` already answers to `name`, but the requester's own search path
                  leads to `rival`, at `path`; dlopen does not mind */
} ldso_fault_kind;

typedef struct ldso_fault {
    ldso_fault_kind kind;
    const ldso_object *requester; /* NULL for the root's own file */
    const char *name, *path, *version;
    elf_defect defect;
    const ldso_object *provider;
    const ldso_file *rival;
} ldso_fault;

typedef struct ldso_load {
    ldso_space *space;
    ldso_object *root; /* NULL if its file cannot be mapped */
    ldso_scope scope;  /* what its new objects search after the global scope */
    ldso_scope added;  /* the objects that were not resident, in load order */
    VEC(ldso_fault) faults;
    bool deepbind; /* RTLD_DEEPBIND; the caller sets it before asking for bindings */
    bool broken;   /* dlopen would fail before it relocates anything */
    map by_name, by_file, unique;
} ldso_load;

/* Makes the load's objects resident, and with `global` puts its scope into the global one. */
void ldso_commit(ldso_load *load, bool global);

/* Makes a file resident as it is, under `path` and its soname; returns NULL if memory ran out.
 * After the last file, ldso_connect() finds their dependencies among the residents. */
ldso_object *ldso_adopt(ldso_space *space, ldso_file *file, const char *path);
void ldso_connect(ldso_space *space);

/* Makes an object of another space resident in this one too. */
void ldso_share(ldso_space *space, ldso_object *object);

/* Returns the object and all that it needs, breadth first, with filtees just before their filter.
 * The object stores the list, so asking for every library's takes quadratic memory. */
const ldso_scope *ldso_closure(ldso_world *world, ldso_object *object);

/* These store nothing, and walk only as far into the closure as the answer needs. Consecutive calls
 * for one object share the walk. The member is NULL past the last. */
ldso_object *ldso_closure_member(ldso_world *world, ldso_object *object, size_t index);
bool ldso_closure_has(ldso_world *world, ldso_object *object, const ldso_file *file);

bool ldso_scope_has(const ldso_scope *scope, const ldso_object *object);
ldso_object *ldso_scope_member(const ldso_scope *scope, const ldso_file *file); /* or NULL */
bool ldso_is_global(const ldso_space *space, ldso_object *object);

#endif
