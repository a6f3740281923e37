/* What a plugin's namespace holds, and in what order. The checker predicts with this model, and the
 * loader builds real namespaces from it. */
#ifndef MODEL_NAMESPACE_H
#define MODEL_NAMESPACE_H

#include "model/process.h"

typedef struct namespace_share {
    const char *name; /* that it will be asked for by */
    const char *path;
    /* The plugin does not link it directly. It goes after what the plugin does link, as it would in
     * the main namespace, so that an old library of the host's cannot capture a newer one. */
    bool indirect;
} namespace_share;

/* The list leaves out what every namespace shares. */
typedef VEC(namespace_share) namespace_shares;

/* What a namespace that is open holds. */
typedef struct namespace_content {
    ldso_scope objects; /* its own, in load order */
    string_vec proxied; /* the names of the libraries that it shares */
    /* The shares of its first object, which with its libraries is the global scope. NULL in the
     * namespace of a group, where only what every namespace shares is global. */
    const namespace_shares *global_shares;
} namespace_content;

typedef struct namespace_request {
    const char *path;
    const char *const *wanted; /* libraries to share in any case; ends with NULL, and may be NULL */
    string_vec first;          /* libraries that are opened in the main namespace beforehand */
    bool own_copies;           /* a library that its own search path leads to is not shared */
    ldso_scope apart;          /* host objects that are not shared, nor are those that link them */
    const namespace_content *home; /* the namespace to join; NULL for a new one */
} namespace_request;

/* Whether `object` is a part of the C library that every namespace must share. */
bool namespace_needs_c_part(const elf_object *libc, const elf_object *object);

/* Models the plugin's dlmopen, and fills in what it shares. NULL if memory ran out. */
ldso_load *namespace_predict(process *model, const namespace_request *request,
                             namespace_shares *shares);

/* Models the load that brought `path` into a namespace that is open. NULL if memory ran out. */
ldso_load *namespace_recall(process *model, const namespace_content *home, const char *path,
                            const namespace_shares *shares);

/* Whether a sanitizer supplies the binding in a way that the model does not show: a namespace gets
 * only the sanitizer's own names, even from a program that has it linked in. */
bool namespace_leaves_to_sanitizer(const process *model, const ldso_binding *binding,
                                   ldso_definition meant);

#endif
