/* The answer to --why, as plain data: why a library is here and why this copy, or who defines a
 * symbol and who wins. */
#ifndef REPORT_WHY_ANSWER_H
#define REPORT_WHY_ANSWER_H

#include "base/arena.h"

#include <stdint.h>

typedef struct why_loser {
    const char *path, *cause;
} why_loser;

typedef struct why_library {
    const char *path;  /* NULL if it was asked for and not found */
    const char *asked; /* NULL if that is not known */
    string_vec chain;  /* from the program or a plugin down to it */
    const char *step;  /* of the search */
    VEC(why_loser) losers;
    string_vec searched; /* if it was not found */
    string_vec users;    /* all that link it */
} why_library;

typedef struct why_definer {
    const char *path, *version, *kind;
    uint64_t size;
} why_definer;

/* The files whose references land in one place. */
typedef struct why_landing {
    const char *winner; /* NULL if they are unresolved */
    bool observed;
    const char *condition; /* under which this happens; may be NULL */
    string_vec referrers;
} why_landing;

typedef struct why_answer {
    const char *name; /* NULL if nothing was asked */
    VEC(why_library *) libraries;
    VEC(why_definer) definers;
    VEC(why_landing *) landings;
} why_answer;

#endif
