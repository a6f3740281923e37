/* The life of a module, which the host and the components that require it may hold at once. Any
 * thread may call. Each function that returns a module returns a new reference, or NULL. */
#ifndef SELECT_LENDING_H
#define SELECT_LENDING_H

#include "catalog/validate.h"
#include "select/member.h"

struct mcaload_module {
    mcaload_framework *framework; /* the module holds a reference to it */
    const member *component;
    const struct instance *owner;
    void *interface;
    mcaload_extension_fn *extension;
    void (*destroy)(mcaload_module *module); /* once the last reference has gone */
    mcaload_module_info info;
    bool had_request;

    /* The lock of the context's holdings guards these. */
    size_t references;
    struct module_list *list; /* of the holdings; NULL until it has been selected */
    TAILQ_ENTRY(mcaload_module) link;
};

/* The modules that one component requires, in the order in which they were selected. */
typedef struct module_set {
    mcaload_module *items[MOST_REQUIREMENTS];
    size_t count;
} module_set;

mcaload_module *lending_hold(mcaload_module *module);
void lending_drop(mcaload_module *module); /* accepts NULL */

/* Returns a set with new references to the same modules. */
module_set lending_hold_set(const module_set *set);
/* Drops each, the last first, and empties the set. */
void lending_drop_set(module_set *set);
/* Returns the set's own reference to its module of that framework, or NULL. */
mcaload_module *lending_find_in(const module_set *set, const char *framework);

/* Returns the host's module of a framework, or else the one that components share. */
mcaload_module *lending_find(const context_view *view, const char *framework);

/* Returns a module of the same file and parameters as `component`, if only components hold one and
 * it was made with no request. No other call returns it until the host has released it. */
mcaload_module *lending_claim(const member *component);

/* Notes that the caller's reference is now the host's, which mcaload_module_release() drops. */
void lending_give_to_host(mcaload_module *module);

/* Lets other components find a module that was selected for one. If another thread was first with
 * the same component, drops the caller's reference and returns that thread's module. */
mcaload_module *lending_share(mcaload_module *module);

#endif
