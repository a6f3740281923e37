/* Finds a name for a job's report when other processes may want the same one: NAME, or else
 * NAME.other1, NAME.other2 and so on. A file is replaced only if it is an earlier run's.
 *
 * It is not an earlier run's if it appeared while this process ran, or if its origin, which is kept
 * in an extended attribute, is another process of the same job. */
#ifndef CLI_OUTPUT_CLAIM_H
#define CLI_OUTPUT_CLAIM_H

#include "job/launch/origin.h"

#include <sys/stat.h>

/* Start with `memory` and `own` set. */
typedef struct output_claim {
    arena *memory;
    origin own;
    const char *name;
    VEC(struct stat) earlier; /* the files that had the names at the start */
    size_t number;            /* of the name that was taken; 0 for NAME itself */
    struct stat written;      /* this process's own report, if st_ino is not 0 */
} output_claim;

/* Notes which files have the names now. It creates none. */
void output_claim_begin(output_claim *claim, const char *name);

/* Whether the file has the extended attribute that marks a report of --run. */
bool output_claim_is_report(const char *path);

/* Renames the draft to the first free name. Returns that name, or NULL with errno set. */
const char *output_claim_place(output_claim *claim, const char *draft);

#endif
