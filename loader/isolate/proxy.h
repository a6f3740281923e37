/* Proxies: stubs that stand in a namespace for a library of the main one. Each has the library's
 * names and versions, and the address that each name has in the main namespace. */
#ifndef ISOLATE_PROXY_H
#define ISOLATE_PROXY_H

#include "isolate/stub.h"
#include "live/objects.h"

/* Loads, privately and for good, the parts of the C library that reach into one another's
 * thread-local data. Call it before taking the view that a namespace is planned from. */
void proxy_load_c_library(void);

typedef VEC(stub) stub_vec;

/* Returns the proxies that every namespace has: those parts of the C library, and any sanitizer.
 * They are built once and never freed. NULL if memory ran out. */
const stub_vec *proxy_get_common(const live_view *view);

/* Builds a proxy that answers to `name`. `handle` is open on the library. */
stub proxy_build(const live_view *view, const live_object *library, void *handle, const char *name);

#endif
