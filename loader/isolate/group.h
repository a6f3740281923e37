/* The namespaces that named groups of components share. Each lasts as long as the process, since
 * its members come and go in any order. Any thread may call. */
#ifndef ISOLATE_GROUP_H
#define ISOLATE_GROUP_H

#include "live/objects.h"

/* A handle in the group's namespace, or NULL if it has none yet. */
void *group_find(const char *name);

/* The same, but makes the namespace if need be. With NULL, `failure` says why it could not. */
void *group_found(const live_view *view, const char *name, const char **failure);

/* Appends their names to a list of `count`, and gives the new count. */
size_t groups_list(text *names, size_t count);

#endif
