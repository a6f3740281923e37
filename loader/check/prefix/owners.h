/* Asks a prefix's own metadata which package installed a file: conda's, dpkg's, Spack's or
 * EasyBuild's. */
#ifndef CHECK_PREFIX_OWNERS_H
#define CHECK_PREFIX_OWNERS_H

#include "model/process.h"

typedef struct owner_question {
    const char *file;    /* an absolute path; or a bare name, for a library that is missing */
    const char *package; /* the answer, or NULL */
} owner_question;

typedef VEC(owner_question *) owner_questions;

/* Answers all the questions with one reading of the metadata. */
void owners_find(arena *memory, const machine *on, const char *prefix,
                 const owner_questions *questions);

/* Fills in the prefix's `removed`. A root has no outside that could
 * stand in for one, so only conda is asked. */
void owners_list_removed(arena *memory, const machine *on, process_prefix *prefix);

#endif
