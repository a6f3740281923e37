/* The strings that an object's file holds, as evidence of what its code opens and looks up. */
#ifndef HOSTS_CONSTANTS_H
#define HOSTS_CONSTANTS_H

#include "elf/object.h"

/* `text` must follow a NUL or one of `after`, unless that is NULL, and precede a NUL or one of
 * `before`. */
typedef struct constants_pattern {
    const char *after, *text, *before;
} constants_pattern;

/* These read at most `*budget` bytes, and take them from it. A loaded image holds nothing. */
bool constants_hold(const elf_object *object, constants_pattern pattern, uint64_t *budget);

#endif
