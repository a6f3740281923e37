/* What keeps an object mapped after dlclose. */
#ifndef RULES_UNLOADING_H
#define RULES_UNLOADING_H

#include "model/slots.h"

typedef enum unloading_cause {
    STAYS_NOT,
    STAYS_FROM_START,        /* the process started with it */
    STAYS_NO_DELETE,         /* it is linked with -z nodelete */
    STAYS_UNIQUE,            /* it supplies the unique `symbol` */
    STAYS_NEEDED,            /* `holder` links it */
    STAYS_BOUND,             /* `holder` is bound to its `symbol` */
    STAYS_THREAD_DESTRUCTOR, /* a thread_local destructor may not have run */
    STAYS_STATIC_TLS,        /* it has static TLS, which only keeps a namespace from being freed */
    STAYS_OPENED             /* something else has opened it */
} unloading_cause;

typedef struct unloading_hold {
    unloading_cause cause;
    const char *symbol;
    const ldso_object *holder;
} unloading_hold;

/* Returns whatever in the file itself may keep a namespace from being freed. */
unloading_hold unloading_find_own_hold(const elf_object *object);

/* Returns why an object that was closed is still in the space; STAYS_NOT if nothing that is visible
 * from outside ld.so explains it. */
unloading_hold unloading_find_hold(const ldso_space *space, const slots_memory *layout,
                                   ldso_object *object);

/* Returns the cause as words that follow the file's name or "it". */
const char *unloading_hold_text(arena *memory, unloading_hold hold);

#endif
