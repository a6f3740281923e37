/* Files that mcaload writes to read again later: baselines, pins and indexes. Writing one never
 * replaces a file of another kind. */
#ifndef BASE_STORED_H
#define BASE_STORED_H

#include "base/error.h"
#include "base/file.h"

typedef struct stored_kind {
    const char *noun;   /* "baseline" */
    const char *magic;  /* the first word of each such file, comments aside */
    const char *option; /* the option that writes one */
    size_t most_bytes;
    bool fixed_name; /* the user cannot choose another */
} stored_kind;

/* Reads a file of that kind, or says why it cannot and what to do. */
mcaload_status stored_read(arena *memory, const stored_kind *kind, const char *path,
                           file_content *content, mcaload_error *error);

/* Returns the start of a file, enough to tell its kind; NULL if the file cannot be read. */
const char *stored_head(arena *memory, const char *path);

/* Returns true if `magic` is the first word after any comments. A script or a note that only
 * mentions the word is of another kind. */
bool stored_has_magic(const char *head, const char *magic);

/* Fails if `path` cannot be written, as far as can be told without writing it. */
mcaload_status stored_check(arena *memory, const stored_kind *kind, const char *path,
                            mcaload_error *error);

/* Replaces the file atomically if stored_check() allows it. Writes straight to a device or FIFO. */
mcaload_status stored_write(arena *memory, const stored_kind *kind, const char *path,
                            const text *content, mcaload_error *error);

#endif
