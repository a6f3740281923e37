/* The text of a component directory's index. docs/index.md gives the format. */
#ifndef CATALOG_INDEX_FORMAT_H
#define CATALOG_INDEX_FORMAT_H

#include "base/text.h"
#include "elf/manifest.h"

#include <time.h>

#define INDEX_FILE_NAME "mcaload.index"
#define INDEX_MAGIC "mcaload-index"

enum {
    INDEX_MOST_BYTES = 64 << 20
};

/* What can be learnt of a directory's components without touching one. */
typedef struct index_stamp {
    struct timespec modified, changed;
    uint64_t inode;
    uint64_t names, inodes; /* sums of hashes, so the order of the listing does not matter */
} index_stamp;

typedef struct index_entry {
    manifest described; /* only the framework and the name, unless the file is sound */
    bool unread;        /* hosts are to try the file themselves */
    const char *defect; /* why the file is no usable component, or NULL */
} index_entry;

typedef struct index_content {
    const char *arch;
    index_stamp stamp;
    VEC(index_entry) entries; /* by framework and name */
} index_content;

/* Returns the text of an index. The checksum leaves out the times, which are known only once the
 * file is in its directory. They are all in the first line, whose length is fixed. */
text index_format_print(arena *memory, const index_content *content);

/* Parses in place, so the result points into `bytes`. Returns NULL, or what is wrong, in words that
 * follow the file's name. Test the arena's `failed` first. */
const char *index_format_parse(arena *memory, char *bytes, size_t size, index_content *parsed);

#endif
