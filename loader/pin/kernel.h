/* What libmcaload-pin.so asks of the kernel. It makes the calls itself: a C library in its
 * namespace would cost every process a second libc and its static TLS. */
#ifndef PIN_KERNEL_H
#define PIN_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed pages, or NULL. */
void *pin_memory_map(size_t size);
void pin_memory_unmap(const void *start, size_t size);
bool pin_memory_protect(uintptr_t start, size_t size, int protection);

typedef struct pin_contents {
    char *bytes;
    size_t size;
} pin_contents;

/* These give 0 or an errno, and keep no descriptor. The first makes a private copy with one byte to
 * spare, and the second a read-only mapping. */
int pin_contents_read(const char *path, size_t most, pin_contents *contents);
int pin_contents_map(const char *path, pin_contents *contents);

/* Whether both lead to one file. */
bool pin_paths_meet(const char *first, const char *second);

/* False if the link cannot be read or does not fit. */
bool pin_link_read(const char *path, char *target, size_t size);

/* Returns only if it failed. */
void pin_program_execute(const char *path, char *const *arguments, char *const *environment);

void pin_stderr_write(const char *bytes, size_t size);

#endif
