/* Reads how a host opens its plugins from its calls of dlopen. */
#ifndef HOSTS_FLAGS_H
#define HOSTS_FLAGS_H

#include "hosts/target.h"

/* Each flag is set if some call that could open a plugin has it. */
typedef struct dlopen_flags {
    const ldso_object *opener; /* the first file with such a call, or NULL */
    bool global, local, lazy, now, deepbind, no_deepbind;
    bool indirect; /* the opener is just a library of the host, and not a wrapper of dlopen */
    bool unknown;  /* some flags are not constant, or the code could not be read */
} dlopen_flags;

/* Reads the host's roots, or failing that the nearest of their libraries that call dlopen. */
dlopen_flags flags_read(const process *model);

/* Sets the model's mode and flags from the host's code, unless the request or preset has a mode. */
void flags_apply(check_target *target);

/* Whether the object opens files whose names are not constant, by dlopen or a wrapper. */
bool flags_may_open_plugins(arena *memory, const ldso_object *object);

#endif
