/* A directory's index, held against the directory and its files. */
#ifndef CATALOG_INDEX_H
#define CATALOG_INDEX_H

#include "catalog/index_format.h"

/* False if the directory has none. Otherwise `problem` is NULL, or why it is to be ignored, reading
 * on from its name. */
bool index_read(arena *memory, const char *directory, index_content *content, const char **problem);

/* Whether it is the very directory that was indexed, and so need not even be listed. Of `now`, only
 * the inode and the times are used. */
bool index_is_untouched(const index_stamp *then, const index_stamp *now);

/* For a directory that may have been moved or copied: NULL, or why the index is to be ignored. */
const char *index_find_staleness(const index_stamp *then, const index_stamp *now);

/* The whole line about an index that is ignored. */
const char *index_tell_ignored(arena *memory, const char *directory, const char *problem);

/* The whole line about a file that is not what its index says. */
const char *index_tell_outdated(arena *memory, const char *path);

/* What an index should say of a file, from the file itself. One that cannot be opened is `unread`,
 * since that depends on who asks and when. */
index_entry index_describe_file(arena *memory, const char *path, const char *framework,
                                const char *name);

/* False if the file is seen not to be what the entry says. */
bool index_confirm(arena *memory, const char *path, const index_entry *entry);

#endif
