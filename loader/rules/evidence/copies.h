/* How a loaded library was found, and which other builds of it lost the search. */
#ifndef RULES_EVIDENCE_COPIES_H
#define RULES_EVIDENCE_COPIES_H

#include "ldso/search.h"
#include "rules/rule.h"

typedef struct lost_copy {
    const ldso_file *file;
    const char *path;
    ldso_route route;
} lost_copy;

typedef enum copy_arrival {
    COPY_SEARCHED, /* `route` found it */
    COPY_PRELOADED,
    COPY_EARLIER /* it was there already, under the name that was asked for */
} copy_arrival;

typedef struct library_origin {
    const ldso_object *loaded;
    copy_arrival arrival;
    ldso_route route;
    VEC(lost_copy) lost; /* in the order of the search */
} library_origin;

/* Returns the origin of `loaded`, which `requester` got for `name`; NULL if memory ran out. The
 * copies under its soname count too, since a stub may be asked for by another name than its twin.
 */
const library_origin *copies_find(rules_pass *pass, const ldso_space *space,
                                  const ldso_object *requester, const char *name,
                                  const ldso_object *loaded);

/* Returns the origin of an object of a real process, as it was first asked for; or NULL if no
 * search was made, or none is known. */
const library_origin *copies_of(rules_pass *pass, const history_object *item);

/* Returns the first lost copy that defines the name, or NULL. */
const lost_copy *copies_defining(const library_origin *origin, const elf_query *query);

/* Whether the library only stands for another at link time, and can do none of its work. */
bool copies_is_stub(rules_pass *pass, const ldso_object *library);

/* Returns "/opt/x/libx.so.1, found by LD_LIBRARY_PATH", or the like. */
const char *copies_describe(rules_pass *pass, const library_origin *origin);

/* Returns how a user can have `better` loaded instead. */
const char *copies_advise(rules_pass *pass, const library_origin *origin, const lost_copy *better);

/* Adds rows on the copy that lost, which `has` something, and sets `avoid` and `wrong_copy`. */
void copies_offer(rules_pass *pass, rule_finding *finding, const library_origin *origin,
                  const lost_copy *better, const char *has);

/* Does the same after a row on the copy that was loaded, and sets `fix` too. */
void copies_blame(rules_pass *pass, rule_finding *finding, const library_origin *origin,
                  const lost_copy *better, const char *has);

/* If only a preload brought the object, adds a row that says so, and sets `avoid` if it is unset.
 */
void copies_blame_preload(rules_pass *pass, rule_finding *finding, const ldso_space *space,
                          const ldso_object *object);

#endif
