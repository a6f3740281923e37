/* Sorts records into classes that loaded and bound alike, as far as each got. */
#ifndef JOB_COMPARE_CLASSES_H
#define JOB_COMPARE_CLASSES_H

#include "job/compare/differences.h"
#include "job/compare/tally.h"

typedef struct record_class {
    const record *example; /* one that got furthest */
    roster_set members;
    roster_set unfinished; /* those that ended before they had loaded as much */
    const char *unreached; /* the first file that some of those lack */
    size_t number;
} record_class;

typedef VEC(record_class) record_classes;

/* Returns the classes, the largest first. */
record_classes classes_sort(const tally *counts);

#endif
