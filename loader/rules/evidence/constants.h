/* The strings that an object's file holds, as evidence of what its code opens and looks up. */
#ifndef RULES_EVIDENCE_CONSTANTS_H
#define RULES_EVIDENCE_CONSTANTS_H

#include "elf/object.h"

/* `text` must follow a NUL or one of `after`, unless that is NULL, and precede a NUL or one of
 * `before`. */
typedef struct constants_pattern {
    const char *after, *text, *before;
} constants_pattern;

/* These read at most `*budget` bytes, and take them from it. A loaded image holds nothing. */
bool constants_hold(const elf_object *object, constants_pattern pattern, uint64_t *budget);

/* Whether a string is the plugin's name as hosts spell it: "exa" for libexa.so. */
bool constants_name_plugin(arena *memory, const elf_object *object, const char *path,
                           uint64_t *budget);

/* Whether a string is the file's name, or a path that ends in it. */
bool constants_name_file(const elf_object *object, const char *path, uint64_t *budget);

#endif
