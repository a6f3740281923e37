/* What the place of a plugin directory says about its installation. */
#ifndef HOSTS_INSTALLATION_H
#define HOSTS_INSTALLATION_H

#include "ldso/world.h"

typedef struct layout_place {
    const char *path;
    bool shared; /* by all the software of a prefix, as bin and lib are */
} layout_place;

typedef struct check_layout {
    const char *directory;    /* with links resolved */
    const char *prefix;       /* what precedes the nearest lib above it; NULL if there is none */
    const char *package;      /* the first directory below that which is not shared, or NULL */
    string_vec words;         /* in the path below lib, that may be the host's name */
    VEC(layout_place) places; /* where the host may be, nearest first; not all exist */
} check_layout;

check_layout layout_read(const ldso_world *world, const char *directory);

/* Whether a program or library is named after the directory: rsyslogd for lib/rsyslog. */
bool layout_is_namesake(const check_layout *layout, const char *file_name);

/* The first file that matches the glob in a directory a few levels above `directory`, or NULL.
 * Plugins are installed below their host's library. */
const char *layout_find_above(const ldso_world *world, const char *directory, const char *pattern);

#endif
