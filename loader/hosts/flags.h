/* How a host opens its plugins, read from its calls of dlopen. */
#ifndef HOSTS_FLAGS_H
#define HOSTS_FLAGS_H

#include "model/process.h"

/* Over all the calls that could open a plugin. */
typedef struct flags_seen {
    const ldso_object *opener; /* NULL if the host has no such call */
    bool global, local, lazy, now, deep, shallow;
    bool indirect; /* the opener is a library of the host, and no wrapper that it calls */
    bool unread;   /* some flags are not constant, or the code could not be read */
} flags_seen;

/* Reads the host's roots, or failing that the nearest of their libraries that call dlopen. */
flags_seen flags_read(const process *model);

/* Whether it opens files whose names it does not know beforehand, by dlopen or a wrapper. */
bool flags_may_open_plugins(arena *memory, const ldso_object *object);

#endif
