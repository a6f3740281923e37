/* Checks that another way of loading keeps what a plain dlopen would give: each variable and each
 * library with state is single, each hook keeps its winner, and exceptions get through. */
#ifndef ISOLATE_SHARING_H
#define ISOLATE_SHARING_H

#include "isolate/findings.h"
#include "isolate/registry.h"

/* What a plain dlopen of the file would do. */
typedef struct plain_dlopen {
    arena *memory;
    const ldso_load *load;
    const load_findings *found;
    map landings; /* from a reference to its ldso_binding */
} plain_dlopen;

/* `found` holds the findings about that load, and must outlive the result. */
plain_dlopen sharing_model_plain(ldso_load *load, const load_findings *found);

/* Adds an error to `found` if a binding would differ from the plain one in a way that matters. */
void sharing_check_bindings(const plain_dlopen *plain, process *model, ldso_load *load,
                            load_findings *found);

/* Checks a load into a namespace: its bindings, its second copies of files, and its C++ runtime. */
void sharing_check_namespace(const plain_dlopen *plain, process *model, ldso_load *load,
                             load_findings *found);

/* Adds the error of loading a file that the namespace of `holder` has already. */
void sharing_add_held(arena *memory, const ldso_object *file, const load_entry *holder,
                      load_findings *found);

/* Returns the files of a namespace's load that must not be loaded a second time. */
file_identities sharing_list_stateful(process *model, const ldso_load *load);

/* Returns whether the files include a C++ runtime that a namespace can use from outside. */
bool sharing_allows_cxx_runtime(const ldso_scope *files);

#endif
