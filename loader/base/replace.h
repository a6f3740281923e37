/* Replaces a file atomically: readers see the old content, or all of the new. */
#ifndef BASE_REPLACE_H
#define BASE_REPLACE_H

#include "base/text.h"

#include <signal.h>

/* The new content, complete on disk under a name that no other process has. */
typedef struct replace_draft {
    const char *path;
    sigset_t old_mask;
} replace_draft;

/* Writes a draft beside `path`, with the permissions of any file there. Returns 0, or errno.
 * Signals wait until replace_end(), which must follow in either case. */
int replace_begin(arena *memory, const char *path, const text *content, replace_draft *draft);

/* Removes the draft, unless the caller has renamed it. */
void replace_end(const replace_draft *draft);

/* Writes a draft and renames it to `path`, or to the file that a link there leads to. A dangling
 * link is itself replaced. Returns 0, or errno. */
int replace_file(arena *memory, const char *path, const text *content);

#endif
