/* Takes records one at a time, and counts which have each way of loading, finding, end and setting.
 * It keeps only those that bring something new, so like ranks take almost no memory. */
#ifndef JOB_COMPARE_TALLY_H
#define JOB_COMPARE_TALLY_H

#include "job/compare/roster.h"

/* Something that some records have. */
typedef struct tally_row {
    roster_set holders;
    const record *example;         /* of a way of loading, or a finding */
    const report_finding *finding; /* as the gravest that any record has it */
    roster_set gravest;            /* the holders that have it so */
    const char *words;             /* of an end, or a value */
    size_t number;
} tally_row;

typedef struct tally_table {
    VEC(tally_row *) rows;
    map by_key;
} tally_table;

/* The values of a variable, or of a fact about the machine. */
typedef struct tally_variable {
    const char *name;
    tally_table values; /* only the first few */
    roster_set holders;
} tally_variable;

/* Start with `members.memory` set, and end with tally_free(). */
typedef struct tally {
    roster members;
    tally_table loadings, findings, ends, stalls;
    VEC(tally_variable *) variables;
    map variable_by_name;
    const record *first[2];
    VEC(arena) kept;
} tally;

/* Adds a record that lies in the arena `own`, which it frees or keeps. */
void tally_add(tally *counts, const char *path, bool by_name, const record *whole, arena own);

void tally_free(tally *counts);

/* Returns "exited with status 0", "passed the check" or the like. */
const char *tally_end_words(arena *memory, const record *whole);

#endif
