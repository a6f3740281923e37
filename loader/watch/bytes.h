/* The little of libc that the recorder needs. */
#ifndef WATCH_BYTES_H
#define WATCH_BYTES_H

#include <stddef.h>

size_t bytes_length(const char *string);

/* Returns the end of the copy. */
char *bytes_copy(char *to, const char *from, size_t count);

/* What follows `prefix` in `string`, or NULL if it starts otherwise. */
const char *bytes_after(const char *string, const char *prefix);

/* The variable's value, or NULL. */
const char *bytes_setting(char *const *environment, const char *name);

#endif
