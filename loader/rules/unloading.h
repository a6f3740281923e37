/* What keeps an object mapped after dlclose. */
#ifndef RULES_UNLOADING_H
#define RULES_UNLOADING_H

#include "model/slots.h"
#include "rules/rule.h"

typedef enum unloading_cause {
    STAYS_NOT,
    STAYS_FROM_START,
    STAYS_NO_DELETE,
    STAYS_UNIQUE,            /* it supplies `symbol` */
    STAYS_NEEDED,            /* by `holder` */
    STAYS_BOUND,             /* `holder` is bound to its `symbol` */
    STAYS_THREAD_DESTRUCTOR, /* which may not have run */
    STAYS_STATIC_TLS,        /* which only counts against giving a namespace back */
    STAYS_OPENED             /* by somebody else */
} unloading_cause;

typedef struct unloading_hold {
    unloading_cause cause;
    const char *symbol;
    const ldso_object *holder;
} unloading_hold;

/* Whatever in the file itself may keep a namespace from being given back. */
unloading_hold unloading_find_own_hold(const elf_object *object);

/* Why an object that was closed is still in the space; STAYS_NOT if nothing to be seen from outside
 * ld.so explains it. */
unloading_hold unloading_find_hold(const ldso_space *space, const slots_memory *layout,
                                   ldso_object *object);

/* The cause, to follow the file's name or "it". */
const char *unloading_tell_hold(arena *memory, unloading_hold hold);

#endif
