/* Follows a path through an image and what is mounted into it, as the kernel would in a container.
 * An inner path is spelt as a process there spells it, and an outer one as this process does. */
#ifndef LDSO_MOUNTS_H
#define LDSO_MOUNTS_H

#include "base/text.h"

#include <errno.h>
#include <limits.h>

/* The errno for a path on a mount that has no source. */
enum {
    MOUNTS_OUT_OF_REACH = EREMOTE
};

/* A file or directory of this machine that appears in the container. Neither path has links. */
typedef struct mount_bind {
    const char *source; /* outer; NULL for a file system that only the container has */
    const char *target; /* inner */
} mount_bind;

/* In the order of mounting. None is hidden by a later one. */
typedef VEC(mount_bind) mount_binds;

/* Where a path leads. */
typedef struct mount_place {
    char inner[PATH_MAX], outer[PATH_MAX];
    bool is_made; /* `outer` is missing, and the launcher makes it for a mount point */
} mount_place;

/* Returns the part of `path` after `directory`, from its slash on, or NULL if it is elsewhere. */
const char *path_below(const char *directory, const char *path);

/* Appends a bind, and drops those that it hides. */
void mounts_add(arena *memory, mount_binds *binds, mount_bind added);

/* Returns the bind that supplies an inner path with no links, or NULL if the image does. */
const mount_bind *mounts_holding(const mount_binds *binds, const char *inner);

/* Follows `inner` in the image at `root`. With `makes`, whatever is missing counts as made. Returns
 * false, with errno set, if it leads nowhere. */
bool mounts_resolve(const char *root, const mount_binds *binds, const char *inner, bool makes,
                    mount_place *place);

#endif
