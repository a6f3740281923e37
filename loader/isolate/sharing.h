/* What `auto` must leave as dlopen would have it, when it loads a file in another way: each
 * variable and each library with state is single, each hook keeps its winner, and exceptions get
 * through. */
#ifndef ISOLATE_SHARING_H
#define ISOLATE_SHARING_H

#include "isolate/findings.h"
#include "isolate/registry.h"

/* What a plain dlopen of the file would do. */
typedef struct sharing_baseline {
    arena *memory;
    const ldso_load *load;
    const load_findings *found;
    map landings; /* from a reference to its ldso_binding */
} sharing_baseline;

/* `found` holds the concerns about that load, and must outlive the result. */
sharing_baseline sharing_make_baseline(ldso_load *load, const load_findings *found);

/* These add an error to `found` for each way in which the load would part from the baseline. The
 * second is for a load into a namespace, and includes the first. */
void sharing_check_bindings(const sharing_baseline *plain, process *model, ldso_load *load,
                            load_findings *found);
void sharing_check_namespace(const sharing_baseline *plain, process *model, ldso_load *load,
                             load_findings *found);

/* Adds the error of loading a file that the namespace of `holder` has already. */
void sharing_add_held(arena *memory, const ldso_object *file, const load_entry *holder,
                      load_findings *found);

/* The files of a namespace's load that must not be loaded a second time. */
file_identities sharing_list_stateful(process *model, const ldso_load *load);

/* Whether a namespace can use the C++ runtime among these files from outside. */
bool sharing_allows_cxx_runtime(const ldso_scope *files);

#endif
