/* Where ld.so looks for a library that is not loaded yet. */
#ifndef LDSO_SEARCH_H
#define LDSO_SEARCH_H

#include "ldso/space.h"

typedef struct ldso_found {
    ldso_file *file; /* NULL if the search found nothing; it may have a defect */
    const char *path;
    ldso_route route; /* the step that chose it */
} ldso_found;

typedef enum ldso_outcome {
    LDSO_CHOSEN,     /* `file`, at `path`, ends the search; it may have a defect */
    LDSO_SHADOWED,   /* `file`, at `path`, would end it, but comes after the chosen one */
    LDSO_SKIPPED,    /* ld.so passes over `file`, at `path`, because of its defect */
    LDSO_PINNED_OUT, /* a pin skips `file`, at `path` */
    LDSO_ENDS_LIST,  /* ld.so skips `file`, and the later directories of this step too */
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

/* Returns the file that ld.so would choose. `requester` is NULL if there is no program. */
ldso_found ldso_search(const ldso_space *space, const ldso_object *requester, const char *name);

/* Returns the file that a plugin's own DT_RPATH or DT_RUNPATH chooses, if they decide. If that is
 * the one that `expected` was loaded from, it is not parsed again, and has no path in the result.
 */
ldso_found ldso_search_own(const ldso_space *space, const ldso_object *requester, const char *name,
                           const ldso_object *expected);

/* Returns the steps of ldso_search(), in order. With `losers` the search goes on past the file that
 * it chooses, and lists each file once, however many paths lead to it. */
ldso_steps ldso_search_steps(const ldso_space *space, const ldso_object *requester,
                             const char *name, bool losers);

/* Whether the name has a token that ld.so expands, such as $ORIGIN. */
bool ldso_search_has_token(const char *name);

#endif
