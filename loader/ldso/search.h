/* Where ld.so looks for a library that is not loaded yet. */
#ifndef LDSO_SEARCH_H
#define LDSO_SEARCH_H

#include "ldso/space.h"

typedef struct link_found {
    link_file *file; /* NULL if the search found nothing; it may have a problem */
    const char *path;
    link_route route; /* the step that chose it */
} link_found;

typedef enum link_outcome {
    LINK_CHOSEN,    /* `file`, at `path`, ends the search; it may have a problem */
    LINK_SHADOWED,  /* `file`, at `path`, would have, had an earlier one not */
    LINK_SKIPPED,   /* ld.so passes over `file`, at `path`, because of its problem */
    LINK_ENDS_LIST, /* the same, and over the later directories of this step too */
    LINK_ABSENT, /* not in `directory`; without one, nothing at `path`, or no entry in the cache */
    LINK_NO_DIRECTORY,
    LINK_UNSET,         /* LD_LIBRARY_PATH */
    LINK_OVERRULED,     /* an RPATH, because the requester has a RUNPATH */
    LINK_NOT_INHERITED, /* the RUNPATH of an object that brought the requester */
    LINK_BARRED         /* the requester is linked with -z nodefaultlib */
} link_outcome;

/* Members that the outcome does not speak of are NULL. */
typedef struct link_step {
    link_route route;
    link_outcome outcome;
    const char *directory, *path;
    const link_file *file;
} link_step;

typedef VEC(link_step) link_steps;

/* `requester` is NULL if there is no program to ask. */
link_found link_search(const link_space *space, const link_object *requester, const char *name);

/* The file that a plugin's own DT_RPATH or DT_RUNPATH would choose, if they decide the search. */
link_found link_search_own(const link_space *space, const link_object *requester, const char *name);

/* What link_search() does, in order. With `losers` it goes on past the file that it chooses; a
 * file is then listed once, however many paths lead to it. */
link_steps link_search_steps(const link_space *space, const link_object *requester,
                             const char *name, bool losers);

/* Whether ld.so would expand a part of it, such as $ORIGIN. */
bool link_search_has_token(const char *name);

#endif
