/* STB_GNU_UNIQUE objects, which ld.so merges by name alone across a whole namespace. */
#ifndef RULES_UNIQUE_H
#define RULES_UNIQUE_H

#include "ldso/space.h"

/* Whether two definitions have one size and start with the same value, pointers aside. */
bool unique_look_alike(ldso_definition a, ldso_definition b);

#endif
