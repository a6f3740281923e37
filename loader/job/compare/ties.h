/* Ties a difference to an error or a warning that only the suspect record has, or has more gravely.
 */
#ifndef JOB_COMPARE_TIES_H
#define JOB_COMPARE_TIES_H

#include "base/map.h"
#include "job/record/record.h"

/* Each map gives the first such finding that has a name. */
typedef struct ties {
    const report_finding *first_error; /* may be NULL */
    map files, symbols, headlines;
    map blamed;       /* the files whose paths an error gives as evidence */
    string_vec codes; /* of the first error's symbols, if they landed nowhere */
} ties;

ties ties_find(arena *memory, const record *suspect, const record *other);

/* These are about the suspect's files, names and loads. Each may return NULL. */
const report_finding *ties_of_file(const ties *known, const record_file *file);
const report_finding *ties_of_symbol(const ties *known, const char *name);
const report_finding *ties_of_failure(const ties *known, const record_process *own,
                                      const record_failure *failure);

/* Whether the file is the one that lacks something, and not the one that suffers. */
bool ties_blame(const ties *known, const record_file *file);

/* Returns a symbol of the first error that a file of the other record serves, or NULL. */
const char *ties_served_by(const ties *known, const record_file *file);

#endif
