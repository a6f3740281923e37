/* Finds the names that two files of one tree define, from the hashes that the files hold. Two names
 * with one hash look like a clash too, which costs only the binding that settles it. */
#ifndef CHECK_PREFIX_CLASHES_H
#define CHECK_PREFIX_CLASHES_H

#include "ldso/space.h"

typedef VEC(const ldso_load *) ldso_loads;

/* Two files that define the same names, with no third between them in the scope. */
typedef struct clash_pair {
    const ldso_file *first, *later;
    size_t names;
} clash_pair;

typedef VEC(clash_pair) clash_pairs;
typedef struct clash_finder clash_finder;

/* Prepares for these loads of one world. Test `memory->failed` before any other call. */
clash_finder *clashes_begin(arena *memory, const ldso_loads *loads);

/* Returns the load's pairs, until the next call. They leave out what is defined twice by design:
 * C++'s inline code, a program's copies of data, and whatever replaces a name of the C library. */
const clash_pairs *clashes_find(clash_finder *finder, const ldso_load *load);

/* Whether the latest load has a clash over a name with that hash. */
bool clashes_has(const clash_finder *finder, uint32_t hash);

#endif
