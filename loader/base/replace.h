/* Files that mcaload writes to read again later. The old one stays unless the new one is whole on
 * disk, and a file of another kind is never replaced. */
#ifndef BASE_REPLACE_H
#define BASE_REPLACE_H

#include "base/error.h"

typedef struct store_kind {
    const char *noun;  /* "baseline" */
    const char *magic; /* the first word of each such file, comments aside */
    bool fixed_name;   /* the user cannot choose another */
} store_kind;

/* The text that a file starts with, up to any NUL. NULL if it cannot be read. */
const char *store_read_head(arena *memory, const char *path);
bool store_starts_with(const char *head, const char *magic);

/* Whether `path` may be written, as far as can be told without writing it. */
mcaload_status store_check(arena *memory, const store_kind *kind, const char *path,
                           mcaload_error *error);

mcaload_status store_write(arena *memory, const store_kind *kind, const char *path,
                           const text *content, mcaload_error *error);

#endif
