/* The interface between the auditors' runtime and its client: the recorder, or the library that
 * applies pins. The runtime answers ld.so, keeps the process as it would be alone, and calls the
 * client's hooks.
 *
 * A program may confine itself with seccomp, and be killed for a call that it would not have made.
 * So a client may make any system call only where audit_confinement_now() allows. Otherwise it has
 * those of audit/kernel.h during a load, and none at all in the other hooks. */
#ifndef AUDIT_CLIENT_H
#define AUDIT_CLIENT_H

#include "audit/loader.h"

/* Why the runtime leaves a process, and what it does then. */
typedef enum audit_departure {
    AUDIT_NO_STATIC_TLS, /* the program is executed again, without mcaload's auditors */
    AUDIT_UNFIT_LOADER,  /* likewise: ld.so is not as expected, or its auditing breaks programs */
    AUDIT_OLD_DLMOPEN    /* ld.so is told to stop auditing */
} audit_departure;

/* All but `bind` and `exit` are called under ld.so's lock. Those from `close` on may be NULL. */
typedef struct audit_hooks {
    /* Called first. Returns false if the client has nothing to do here, and wants no more calls. */
    bool (*start)(void);

    /* Called next, once ld.so has been inspected. Its table of calls can still be changed. */
    void (*ready)(const loader_state *loader);

    /* During a load: a search, with one of the LA_SER_ flags; each object, once it is mapped and
     * before any of that load is relocated; and the load's end, before constructors run. Whether
     * the objects are relocated by then depends on the release of glibc. `search` returns the name
     * that ld.so is to use. */
    const char *(*search)(audit_map *asker, const char *name, unsigned step);
    void (*open)(audit_map *object, Lmid_t space);
    void (*loaded)(void);

    /* Called last, if the runtime must leave the process alone. */
    void (*depart)(audit_departure cause);

    /* An object that is about to be unloaded; the end of that dlclose; and the process's exit. */
    void (*close)(audit_map *object);
    void (*closed)(void);
    void (*exit)(void);

    /* A call is bound, in any thread or in a signal handler; or dlsym has found a name. */
    void (*bind)(audit_map *referrer, audit_map *definer, unsigned symbol, uintptr_t value);
    void (*look_up)(void);

    /* Whether the process started in a container, whose mounts may change under it. */
    bool (*is_apart)(void);

    /* The process, or a fork, is about to execute a program without the auditors. No system call
     * may be made. */
    void (*shed)(void);
} audit_hooks;

extern const audit_hooks audit_client;

typedef enum audit_confinement {
    AUDIT_FREE,     /* start-up, or the thread has no filter that it did not start with */
    AUDIT_CONFINED, /* the thread has a new filter, or that cannot be told just now */
    AUDIT_CUT_OFF   /* from /proc, as after chroot, and so perhaps confined too */
} audit_confinement;

/* Tells whether the calling thread may make any system call. Call it only during a load. */
audit_confinement audit_confinement_now(void);

/* Returns what filters_count() gave at start-up. */
long audit_first_filters(void);

/* Whether start-up is over, so that the program's own code may have run. */
bool audit_is_running(void);

#endif
