/* Searches a file's string constants, as evidence of what its code opens and looks up. */
#ifndef HOSTS_CONSTANTS_H
#define HOSTS_CONSTANTS_H

#include "elf/object.h"

typedef enum constants_match {
    MATCH_WHOLE,    /* the text is a whole string */
    MATCH_SUFFIX,   /* it ends one */
    MATCH_DIRECTORY /* it ends one, or is followed by "/", ":" or ";" */
} constants_match;

/* Whether the file holds `wanted`. Reads at most `*budget` bytes, and subtracts them from it. */
bool constants_hold(const elf_object *object, const char *wanted, constants_match match,
                    uint64_t *budget);

#endif
