/* Reads a directory's index, and compares it with the directory and its files. */
#ifndef CATALOG_INDEX_H
#define CATALOG_INDEX_H

#include "catalog/index_format.h"

/* Returns false if the directory has no index. Otherwise sets `defect` to NULL, or to why the index
 * must be ignored, in words that follow its name. */
bool index_read(arena *memory, const char *directory, index_content *content, const char **defect);

/* Returns true if the directory is the one that was indexed, unchanged, and so need not even be
 * listed. Uses only the inode and the times of `now`. */
bool index_is_untouched(const index_stamp *then, const index_stamp *now);

/* Returns why the index is stale, or NULL. The directory may have been moved or copied. */
const char *index_find_staleness(const index_stamp *then, const index_stamp *now);

/* Returns the warning about an index that is ignored. */
const char *index_ignored_warning(arena *memory, const char *directory, const char *defect);

/* Returns the warning about a file that differs from its index. */
const char *index_outdated_warning(arena *memory, const char *path);

/* Reads a file, and returns its entry for an index. A file that cannot be opened is `unread`, since
 * that depends on who asks and when. */
index_entry index_describe_file(arena *memory, const char *path, const char *framework,
                                const char *name);

/* Reads the file, and returns false if it differs from the entry. */
bool index_confirm(arena *memory, const char *path, const index_entry *entry);

#endif
