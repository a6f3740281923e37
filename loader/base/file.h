/* Reading a whole file, and the other small calls on files that every folder needs. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/text.h"

#include <errno.h>

/* Values of errno that reading gives a meaning of its own. */
enum {
    FILE_NOT_REGULAR = ESPIPE, /* a FIFO, socket or device; a directory is EISDIR */
    FILE_TOO_LARGE = EFBIG,
    FILE_NOT_TEXT = EILSEQ
};

typedef struct file_content {
    const char *bytes; /* never NULL, and followed by a NUL */
    size_t size;
    int error;    /* 0, or errno. Only with FILE_TOO_LARGE are there bytes too: the first `most`. */
    bool is_link; /* the path names a symbolic link; only file_read_text() sets this */
} file_content;

/* Reads a regular file or one of /proc, up to `most` bytes. It never blocks on a FIFO. */
file_content file_read(arena *memory, const char *path, size_t most);

/* Reads as file_read() does, but skips a byte-order mark, and fails with FILE_NOT_TEXT at a NUL. */
file_content file_read_text(arena *memory, const char *path, size_t most);

/* Returns strerror()'s words for the error, or plainer ones for those of reading. */
const char *file_error_text(arena *memory, int error);

/* Writes all the bytes, waiting if the descriptor does not block. Returns 0, or errno. */
int file_write(int descriptor, const text *content);

/* Returns the path with its links resolved, or unchanged if that fails. */
const char *file_real_path(arena *memory, const char *path);

#endif
