/* A dlmopen namespace for one component, which shares libraries with the host through proxies. */
#ifndef ISOLATE_NAMESPACE_H
#define ISOLATE_NAMESPACE_H

#include "process/live.h"
#include "process/namespace.h"

enum {
    NAMESPACE_COUNT = 15 /* fixed in glibc, besides the main one */
};

typedef struct memory_range {
    const void *start;
    size_t size;
} memory_range;

typedef struct component_namespace {
    void *root;                /* NULL if it is not open */
    VEC(void *) holds;         /* on the libraries that its proxies point into */
    VEC(memory_range) scanned; /* what LeakSanitizer was told of */
} component_namespace;

/* Loads `path` and runs its constructors. Gives NULL, or why it failed. `keep` must outlive the
 * namespace; it and the view's arena say whether memory ran out. */
const char *namespace_open(arena *keep, const live_view *view, const char *path,
                           const namespace_shares *shared, component_namespace *space);

/* Tells LeakSanitizer, if the process has it, where the objects inside keep their pointers. */
void namespace_expose(arena *keep, const live_view *inside, component_namespace *space);

/* Unloads it. The shared libraries stay held until namespace_let_go(), which is for when nothing is
 * left inside. */
void namespace_close(component_namespace *space);
void namespace_let_go(component_namespace *space);

#endif
