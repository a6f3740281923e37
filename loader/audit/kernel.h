/* Memory and files for the auditors. These make only system calls that ld.so makes in any dlopen,
 * so a program that can load a file at all is not killed for them. Call them under ld.so's lock. */
#ifndef AUDIT_KERNEL_H
#define AUDIT_KERNEL_H

#include "audit/arch.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>

/* Returns zeroed memory that is never freed, aligned to 16; or NULL. */
void *kernel_allocate(size_t size);

/* Returns a lasting copy, or NULL. A program may write over its environment, as PostgreSQL does. */
char *kernel_copy_string(const char *string);

/* Returns zeroed pages of their own, or NULL. */
void *kernel_map(size_t size);

/* Opens a file that ld.so has opened, or one in /proc. Returns a descriptor or a negated errno. */
static inline long kernel_open(const char *path)
{
    return KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

/* Reads until `size` bytes have come or the file ends. Returns their number, or a negated errno. */
long kernel_read(long file, void *bytes, size_t size);

typedef struct kernel_contents {
    char *bytes; /* with one byte to spare */
    size_t size;
} kernel_contents;

/* Reads a whole file of at most `most` bytes, and returns 0 or an errno. For start-up only: it
 * avoids blocking on a FIFO, with calls that a seccomp filter may forbid. */
int kernel_read_file(const char *path, size_t most, kernel_contents *contents);

#endif
