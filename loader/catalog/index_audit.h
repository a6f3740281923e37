/* What is wrong with a directory's index, found by reading every file that it describes. */
#ifndef CATALOG_INDEX_AUDIT_H
#define CATALOG_INDEX_AUDIT_H

#include "ldso/world.h"

typedef struct index_audit {
    const char *ignored; /* why hosts ignore the index, to follow its name; or NULL */
    string_vec outdated; /* files that have changed in a way that hosts cannot notice */
} index_audit;

/* Returns all zeroes if the directory has no index. */
index_audit index_audit_directory(const ldso_world *world, const char *directory);

#endif
