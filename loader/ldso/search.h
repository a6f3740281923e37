/* Where ld.so looks for a library that is not loaded yet. */
#ifndef LDSO_SEARCH_H
#define LDSO_SEARCH_H

#include "ldso/space.h"

typedef struct ldso_found {
    ldso_file *file; /* NULL if the search found nothing; it may have a problem */
    const char *path;
    ldso_route route; /* the step that chose it */
} ldso_found;

typedef enum ldso_outcome {
    LDSO_CHOSEN,    /* `file`, at `path`, ends the search; it may have a problem */
    LDSO_SHADOWED,  /* `file`, at `path`, would have, had an earlier one not */
    LDSO_SKIPPED,   /* ld.so passes over `file`, at `path`, because of its problem */
    LDSO_ENDS_LIST, /* the same, and over the later directories of this step too */
    LDSO_ABSENT, /* not in `directory`; without one, nothing at `path`, or no entry in the cache */
    LDSO_NO_DIRECTORY,
    LDSO_UNSET,         /* LD_LIBRARY_PATH */
    LDSO_OVERRULED,     /* an RPATH, because the requester has a RUNPATH */
    LDSO_NOT_INHERITED, /* the RUNPATH of an object that brought the requester */
    LDSO_BARRED         /* the requester is linked with -z nodefaultlib */
} ldso_outcome;

/* Members that the outcome does not speak of are NULL. */
typedef struct ldso_step {
    ldso_route route;
    ldso_outcome outcome;
    const char *directory, *path;
    const ldso_file *file;
} ldso_step;

typedef VEC(ldso_step) ldso_steps;

/* `requester` is NULL if there is no program to ask. */
ldso_found ldso_search(const ldso_space *space, const ldso_object *requester, const char *name);

/* The file that a plugin's own DT_RPATH or DT_RUNPATH would choose, if they decide the search. */
ldso_found ldso_search_own(const ldso_space *space, const ldso_object *requester, const char *name);

/* What ldso_search() does, in order. With `losers` it goes on past the file that it chooses; a
 * file is then listed once, however many paths lead to it. */
ldso_steps ldso_search_steps(const ldso_space *space, const ldso_object *requester,
                             const char *name, bool losers);

/* Whether ld.so would expand a part of it, such as $ORIGIN. */
bool ldso_search_has_token(const char *name);

#endif
