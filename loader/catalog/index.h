/* A directory's index, held against the directory and its files. */
#ifndef CATALOG_INDEX_H
#define CATALOG_INDEX_H

#include "catalog/inventory.h"

/* Reads the index of a directory that has one, and touches no component. Gives NULL, or why it is
 * to be ignored, reading on from its name; `content` is then empty. */
const char *index_read(arena *memory, const inventory_directory *directory, index_content *content);

/* The whole line about an index that is ignored. */
const char *index_tell_ignored(arena *memory, const char *directory, const char *problem);

/* The whole line about a file that is not what its index says. */
const char *index_tell_outdated(arena *memory, const char *path);

/* What an index should say of a file, from the file itself. False if it cannot be opened, which
 * depends on who asks and when, and is therefore never recorded. */
bool index_describe_file(arena *memory, const char *path, const char *framework, const char *name,
                         index_entry *entry);

/* False if the file is seen not to be what the entry says. */
bool index_confirm(arena *memory, const char *path, const index_entry *entry);

typedef struct index_audit {
    const char *ignored; /* as from index_read() */
    string_vec outdated; /* files that have changed in a way that hosts cannot notice */
} index_audit;

/* Reads every component that the index describes. All zeroes if there is no index. */
index_audit index_audit_directory(arena *memory, const char *directory);

#endif
