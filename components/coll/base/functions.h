/* The table of collectives. A new one is a row here, and an entry in each component that offers it.
 */
#ifndef COLL_FUNCTIONS_H
#define COLL_FUNCTIONS_H

#include "common/team.h"

/* How many blocks of `count` elements a buffer holds. */
typedef enum buffer_shape {
    SHAPE_ABSENT,
    SHAPE_ONE,
    SHAPE_ONE_AT_ROOT,
    SHAPE_ONE_PER_RANK,
    SHAPE_ONE_PER_RANK_AT_ROOT
} buffer_shape;

typedef struct function_row {
    const char *name;
    buffer_shape send, receive;
    bool reduces, has_root;
} function_row;

extern const function_row function_table[FUNCTION_COUNT];

#endif
