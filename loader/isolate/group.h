/* The namespaces that named groups of components share. Each lasts as long as the process, since
 * its members come and go in any order. Any thread may call. */
#ifndef ISOLATE_GROUP_H
#define ISOLATE_GROUP_H

#include "live/objects.h"

/* Returns a handle in the group's namespace, or NULL if it has none yet. */
void *group_find(const char *name);

/* Returns such a handle, making the namespace if need be. With NULL, `failure` says why. */
void *group_obtain(const live_view *view, const char *name, const char **failure);

/* Appends "the group NAME" for each group that has a namespace. */
void group_list(arena *memory, string_vec *names);

#endif
