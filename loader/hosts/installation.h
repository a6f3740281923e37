/* What the path of a plugin directory shows about the installation around it. */
#ifndef HOSTS_INSTALLATION_H
#define HOSTS_INSTALLATION_H

#include "ldso/world.h"

typedef struct installation_place {
    const char *path;
    bool shared; /* by all the software of a prefix, as bin and lib are */
} installation_place;

typedef struct installation {
    const char *directory; /* the plugins', with links resolved */
    const char *prefix;    /* the parent of the nearest lib above it; NULL if there is none */
    const char *package;   /* the first directory below that lib which is not shared, or NULL */
    string_vec names;      /* words of the path below lib that may be the host's name */
    VEC(installation_place) places; /* where the host may be, nearest first; not all exist */
} installation;

installation installation_of(const ldso_world *world, const char *directory);

/* Whether a program or library is named after the directory: rsyslogd for lib/rsyslog. */
bool installation_is_namesake(const installation *install, const char *path);

/* Whether a program or library is of the directory's package, by its place or by its name. */
bool installation_owns(const ldso_world *world, const installation *install, const char *path);

#endif
