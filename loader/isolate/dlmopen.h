/* A dlmopen namespace for one component, which shares libraries with the host through proxies. */
#ifndef ISOLATE_DLMOPEN_H
#define ISOLATE_DLMOPEN_H

#include "live/objects.h"
#include "model/namespace.h"

enum {
    DLMOPEN_LIMIT = 15 /* fixed in glibc, besides the main one */
};

typedef struct memory_range {
    const void *start;
    size_t size;
} memory_range;

typedef struct dlmopen_namespace {
    void *root;                /* NULL if it is not open */
    bool joined;               /* the namespace is a group's, or another file's */
    VEC(void *) holds;         /* on the libraries that its proxies point into */
    VEC(memory_range) scanned; /* what LeakSanitizer was told of */
} dlmopen_namespace;

typedef struct dlmopen_request {
    const char *path; /* NULL for a namespace with only what all of them share */
    const namespace_shares *shares;
    void *home; /* a handle in the namespace to join; NULL for a new one */
} dlmopen_request;

/* Loads the file and runs its constructors. Returns NULL, or why it failed. `keep` must outlive the
 * namespace; it and the view's arena say whether memory ran out. */
const char *dlmopen_load(arena *keep, const live_view *view, dlmopen_request request,
                         dlmopen_namespace *space);

/* Returns an address in the namespace's object that answers to `path`, or 0 if there is none. */
uintptr_t dlmopen_find(const dlmopen_namespace *space, const char *path);

/* Tells LeakSanitizer, if the process has it, where the objects inside keep their pointers. */
void dlmopen_register_roots(arena *keep, const ldso_scope *objects, dlmopen_namespace *space);

/* Unloads the namespace. The shared libraries stay held until dlmopen_release(), which must wait
 * until nothing is left inside. */
void dlmopen_close(dlmopen_namespace *space);
void dlmopen_release(dlmopen_namespace *space);

#endif
