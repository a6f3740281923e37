/* Between the auditors' runtime and its client, which is the recorder or the library that applies
 * pins. The runtime answers ld.so, leaves the process as it would be alone, and tells the client
 * what happens.
 *
 * A program may confine itself with seccomp, and be killed for a call that it would not have made.
 * So a client may make any system call only where audit_confinement_now() allows. Otherwise it has
 * those of audit/kernel.h during a load, and none at all in the other hooks. */
#ifndef AUDIT_CLIENT_H
#define AUDIT_CLIENT_H

#include "audit/maps.h"

typedef enum audit_departure {
    /* For these the program is started again without mcaload's auditors. */
    AUDIT_NO_STATIC_TLS,
    AUDIT_UNFIT_LOADER, /* ld.so is not as expected, or its auditing breaks every program */
    /* For this one, ld.so is told to stop auditing. */
    AUDIT_OLD_DLMOPEN
} audit_departure;

/* All but `bind` and `exit` are called under ld.so's lock. The last four may be NULL. */
typedef struct audit_hooks {
    /* First. False if the client has nothing to do in this process; it then hears no more. */
    bool (*start)(void);

    /* During a load: a search, with one of the LA_SER_ flags; each object, once it is mapped and
     * before any of that load is relocated; and the load's end, before constructors run. Whether
     * the objects are relocated by then depends on the release of glibc. */
    void (*search)(audit_map *asker, const char *name, unsigned step);
    void (*open)(audit_map *object, Lmid_t space);
    void (*loaded)(void);

    /* Last, if the runtime must leave the process alone. */
    void (*depart)(audit_departure cause);

    /* An object that is about to be unloaded; the end of that dlclose; and the process's exit. */
    void (*close)(audit_map *object);
    void (*closed)(void);
    void (*exit)(void);

    /* A call is bound, in any thread or in a signal handler; or dlsym has found a name. */
    void (*bind)(audit_map *referrer, audit_map *definer, unsigned symbol, uintptr_t value);
    void (*look_up)(audit_map *asker);
} audit_hooks;

extern const audit_hooks audit_client;

typedef enum audit_confinement {
    AUDIT_FREE,     /* start-up, or the thread has no filter that it did not start with */
    AUDIT_CONFINED, /* or that cannot be told just now */
    AUDIT_CUT_OFF   /* from /proc, as after chroot, and so perhaps confined too */
} audit_confinement;

/* For use during a load. */
audit_confinement audit_confinement_now(void);

/* What filters_count() gave at the start. */
long audit_first_filters(void);

/* Whether start-up is over, so that the program's own code may have run. */
bool audit_is_running(void);

#endif
