/* The demo's own small "coll" interface, which is not that of <mcaload/coll.h>. */
#ifndef DEMO_H
#define DEMO_H

#define DEMO_INTERFACE 2015

typedef struct demo_module {
    /* Sets up a barrier, and returns the name of the code that did it. */
    const char *(*barrier)(void);
} demo_module;

/* From the stand-in vendor library. */
const char *hcoll_barrier(void);

#endif
