/* Answers lookups in a global scope of very many objects. Predicting each lazy call of each library
 * would otherwise search all the libraries before it. */
#ifndef JOB_TRACE_GLOBAL_INDEX_H
#define JOB_TRACE_GLOBAL_INDEX_H

#include "ldso/space.h"

/* An index points into itself, so it must not move. All zeroes is an empty one. */
typedef struct global_index {
    ldso_oracle oracle; /* first, so that its callbacks can find the rest */
    map members;        /* each object of the scope; the value is NULL once it has left */
    struct first_definer *table;
    size_t count, capacity;
} global_index;

/* Takes in the members of the space's global scope from that place on. If the scope is large, the
 * index becomes the space's oracle. Place 0 starts it anew. */
void global_index_extend(global_index *index, ldso_space *space, size_t from);

void global_index_remove(global_index *index, const ldso_space *space, const ldso_object *object);

#endif
