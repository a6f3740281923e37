/* A pin before it is written. */
#ifndef PINS_WISH_H
#define PINS_WISH_H

#include "ldso/space.h"

/* The referrer's reference to a name should go to `meant`. */
typedef struct pins_wish {
    ldso_object *referrer;
    const char *symbol, *version; /* the version is NULL if the reference has none */
    ldso_definition meant;
} pins_wish;

typedef VEC(pins_wish) pins_wishes;

#endif
