/* Finds the references that two paired processes serve from different files. */
#ifndef JOB_COMPARE_BINDINGS_H
#define JOB_COMPARE_BINDINGS_H

#include "job/compare/match.h"

typedef struct rebinding {
    const char *name;
    long user;       /* on side 0 */
    long servers[2]; /* each on its own side */
    bool weak;
} rebinding;

typedef VEC(rebinding) rebindings;

rebindings bindings_compare(arena *memory, const match *pair);

#endif
