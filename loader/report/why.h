/* The answer to --why: why a library is here and why this copy, or who defines a symbol and who
 * wins. It is gathered from the objects and bindings of any number of processes. */
#ifndef REPORT_WHY_H
#define REPORT_WHY_H

#include "model/process.h"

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

/* Set the first two members and zero the rest. With no name, nothing is gathered. */
typedef struct why_answer {
    arena *memory;
    const char *name;
    VEC(why_library *) libraries;
    VEC(why_definer) definers;
    VEC(why_landing *) landings;
    map known, openers;
} why_answer;

/* What is known of the dlopen that made a load. Members that are not known are zero. */
typedef struct why_opening {
    const ldso_object *opener;
    const char *asked;
    bool is_start; /* so it was no dlopen */
} why_opening;

/* Call it while the world has the environment of the load's process. */
void why_add_load(why_answer *answer, const ldso_load *load, why_opening opening);
void why_add_binding(why_answer *answer, const ldso_binding *binding, bool observed);

/* Everything of a process that was made from files. */
void why_add_predicted(why_answer *answer, process *model);

#endif
