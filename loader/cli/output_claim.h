/* Finds a name for a job's report when other processes may want the same one: NAME, or else
 * NAME.other1, NAME.other2 and so on. A file is replaced only if it is an earlier run's.
 *
 * It is not an earlier run's if it appeared while this process ran, or if its origin, which is kept
 * in an extended attribute, is another process of the same job. */
#ifndef CLI_OUTPUT_CLAIM_H
#define CLI_OUTPUT_CLAIM_H

#include "job/launch/origin.h"

/* Start with `memory` and `own` set. */
typedef struct output_claim {
    arena *memory;
    origin own;
    const char *name;
    string_vec earlier; /* the stamps of the files that had the names at the start; NULL for none */
    size_t number;      /* of the name that was taken; 0 for NAME itself */
    const char *written; /* the stamp of this process's own report, or NULL */
} output_claim;

/* Notes which files have the names now. It creates none. */
void output_claim_begin(output_claim *claim, const char *name);

/* Returns whether the file is marked as a report of --run, and has not been written since. */
bool output_claim_is_report(arena *memory, const char *path);

/* Renames the draft to the first free name, and sets `number`. Returns 0, or errno. */
int output_claim_place(output_claim *claim, const char *draft);

#endif
