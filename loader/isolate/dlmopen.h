/* A dlmopen namespace for one component, which shares libraries with the host through proxies. */
#ifndef ISOLATE_DLMOPEN_H
#define ISOLATE_DLMOPEN_H

#include "live/objects.h"
#include "model/namespace.h"

enum {
    NAMESPACE_COUNT = 15 /* fixed in glibc, besides the main one */
};

typedef struct memory_range {
    const void *start;
    size_t size;
} memory_range;

typedef struct component_namespace {
    void *root;                /* NULL if it is not open */
    bool joined;               /* the namespace is a group's, or another file's */
    VEC(void *) holds;         /* on the libraries that its proxies point into */
    VEC(memory_range) scanned; /* what LeakSanitizer was told of */
} component_namespace;

typedef struct namespace_order {
    const char *path; /* NULL for a namespace with only what all of them share */
    const namespace_shares *shares;
    void *home; /* a handle in the namespace to join; NULL for a new one */
} namespace_order;

/* Loads the file and runs its constructors. Gives NULL, or why it failed. `keep` must outlive the
 * namespace; it and the view's arena say whether memory ran out. */
const char *namespace_open(arena *keep, const live_view *view, namespace_order order,
                           component_namespace *space);

/* An address in the object that answers to the path there; 0 if there is none. */
uintptr_t namespace_find(const component_namespace *space, const char *path);

/* Tells LeakSanitizer, if the process has it, where the objects inside keep their pointers. */
void namespace_expose(arena *keep, const ldso_scope *objects, component_namespace *space);

/* Unloads it. The shared libraries stay held until namespace_let_go(), which is for when nothing is
 * left inside. */
void namespace_close(component_namespace *space);
void namespace_let_go(component_namespace *space);

#endif
