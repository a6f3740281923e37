/* Lists a machine's directories, sorted by name. */
#ifndef LDSO_FOLDER_H
#define LDSO_FOLDER_H

#include "ldso/machine.h"

typedef struct folder_listing {
    const char *path;
    string_vec paths;          /* of its entries */
    string_vec subdirectories; /* no links, hidden ones or lost+found */
    unsigned depth;            /* below the top of a walk */
} folder_listing;

typedef VEC(folder_listing) folder_listings;

mcaload_status folder_read(arena *memory, const machine *on, const char *path,
                           folder_listing *folder, mcaload_error *error);

typedef struct folder_limits {
    unsigned depth;
    size_t count;
} folder_limits;

/* Appends the directories below `top`, nearest first. Goes on past one that cannot be read, stops
 * at a limit, and returns the first such failure. */
mcaload_status folder_walk(arena *memory, const machine *on, const folder_listing *top,
                           folder_limits limits, folder_listings *below, mcaload_error *error);

#endif
