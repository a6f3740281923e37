/* The format of a recording: one file in memory for the whole job, which `mcaload --run` reads.
 *
 * The file starts with a watch_job. Each process claims a slice of it, maps that, and appends
 * events, so whatever it had recorded is there however it ends. An object is known by the address
 * of its link map.
 *
 * A forked child claims a slice when it first loads something. That slice continues from the place
 * which the parent had reached at the fork. Until then the child may make no system call, so it
 * notes its lazy calls in a table at the end of the slice that it inherited.
 *
 * A process locks the first byte of its first slice. The lock belongs to the open file, which the
 * mapping holds. So it goes once the process and all its forks have ended or executed a program,
 * however they did, and mcaload may then free the slices. */
#ifndef AUDIT_WATCH_WIRE_H
#define AUDIT_WATCH_WIRE_H

#include <stdatomic.h>
#include <stdint.h>

#define WATCH_LIBRARY "libmcaload-watch.so"
/* PATH:NAME:FILTERS. PATH is a link in /proc to the memfd NAME, and FILTERS is what filters_count()
 * gives in mcaload itself. NAME is also that of an abstract socket, which hands the memfd out. */
#define WATCH_VARIABLE "MCALOAD_WATCH"
#define WATCH_MOUNT_SPACE "/proc/thread-self/ns/mnt"
#define WATCH_IMAGE_VARIABLE "APPTAINER_CONTAINER"

enum {
    WATCH_FORMAT = 6,
    WATCH_UNIT = 1 << 16, /* slices start and end at multiples; no page is larger */
    WATCH_MOST_BUILD_ID = 32,
    WATCH_MOST_NAME = 256 /* of a dlsym, with its NUL; a longer one is not recorded */
};

/* What tells a process that it sees mcaload's own files. */
typedef struct watch_home {
    uint64_t mount_space; /* the inode of WATCH_MOUNT_SPACE */
    uint64_t root_device, root_inode;
} watch_home;

typedef struct watch_job {
    uint64_t format, size;
    _Atomic uint64_t claimed; /* past `size` if some process found no room */
    watch_home home;
} watch_job;

/* Why some of what a process did is missing. */
typedef enum watch_gap {
    WATCH_NO_GAP,
    WATCH_NO_ROOM,
    WATCH_CONFINED, /* by seccomp, so that it could claim no more room */
    WATCH_CUT_OFF,  /* from the recording, or from the files that mcaload sees, as by chroot */
    WATCH_NO_STATIC_TLS,
    WATCH_UNFIT_LOADER,
    WATCH_OLD_DLMOPEN
} watch_gap;

/* What may become of a process's slices. Only the first of them says. */
typedef enum watch_fate {
    WATCH_KEPT,   /* they stay until the job ends */
    WATCH_LOCKED, /* mcaload decides once the lock has gone */
    WATCH_FOLDED  /* they stay only while those of a fork continue them */
} watch_fate;

typedef struct watch_slice {
    uint64_t offset, size;
    uint64_t events_end;     /* the forks' table takes the rest */
    _Atomic uint64_t used;   /* with this header; past `events_end` if events were dropped */
    uint64_t earlier;        /* the offset of the slice that this one continues, or 0 */
    uint64_t fork_place;     /* where in that slice, if it is the parent's; else 0 */
    uint32_t pid, outer_pid; /* as the process counts, and as mcaload does if that is known */
    _Atomic uint32_t exited; /* the process called exit */
    _Atomic uint32_t
        shed; /* it or a fork executed a program where the recorder's file is missing */
    _Atomic uint32_t gap, forks_gap; /* watch_gap */
    _Atomic uint64_t fork_calls;     /* in the table */
    _Atomic uint32_t closes;         /* how many of its events unload an object */
    uint32_t fate;                   /* watch_fate */
} watch_slice;

typedef enum watch_kind {
    WATCH_UNFINISHED, /* the process ended while it wrote the event */
    WATCH_PROGRAM,    /* text: the program's path, and the directory; `object` is the time */
    WATCH_SETTING,    /* text: NAME=VALUE from the environment, and "" */
    WATCH_REQUEST,
    WATCH_OPEN,
    WATCH_LOADED, /* a load has mapped all its objects */
    WATCH_GLOBAL,
    WATCH_JOINED,
    WATCH_SLOTS,
    WATCH_CALL,
    WATCH_RETURN, /* each dlopen of a greater depth than the event's `object` has returned */
    WATCH_CLOSE,
    WATCH_ABANDON,  /* closed before it was relocated: its dlopen has failed */
    WATCH_EXECUTED, /* text: the path that was given to execve, and "" */
    WATCH_LOOKUP,
    WATCH_MOUNTS,   /* text: a container's mountinfo, and ""; `object` is 1 with mcaload's root */
    WATCH_REAL_PATH /* text: the object's path in a container with no links, and "" */
} watch_kind;

/* Starts each event. Text is two strings, each with its NUL. */
typedef struct watch_event {
    uint32_t size; /* of the whole, a multiple of 8 */
    _Atomic uint32_t kind;
    uint64_t object;
} watch_event;

/* The object asks for a name that nothing loaded answers to. Text: the name, the directory. */
typedef struct watch_request {
    watch_event event;
    uint32_t by_dlopen; /* else it is a dependency or a preload */
    uint32_t depth;     /* of ld.so's lock: 1, or more within a constructor; 0 if it is not known */
    uint64_t time;      /* of CLOCK_MONOTONIC, in nanoseconds; 0 if it is not known */
} watch_request;

/* Text: the path as opened, and the working directory if that is relative. */
typedef struct watch_open {
    watch_event event;
    uint64_t base;
    uint64_t loader;       /* 0 for the root of a dlopen */
    uint64_t size, time;   /* of the file; the time in nanoseconds */
    uint32_t space, depth; /* the latter as in a request */
    uint32_t deepbind, build_id_size;
    unsigned char build_id[WATCH_MOST_BUILD_ID];
} watch_open;

/* WATCH_GLOBAL: the object heads a namespace, and the members of its global scope follow.
 * WATCH_JOINED: likewise, but only the members that the scope has gained at its end.
 * WATCH_SLOTS: watch_slots follow, in the order of the object's relocations. The event comes right
 * after the object's WATCH_OPEN, and is finished once the object is seen to be relocated. */
typedef struct watch_slot {
    uint64_t address, value;
} watch_slot;

/* One of the object's PLT slots is given a value. */
typedef struct watch_call {
    watch_event event;
    uint64_t definer, symbol, value; /* the symbol is an index in the definer's table */
} watch_call;

typedef enum watch_scope {
    WATCH_IN_HANDLE,  /* the event's object is the handle's */
    WATCH_IN_DEFAULT, /* for this and RTLD_NEXT, it is the caller */
    WATCH_IN_NEXT
} watch_scope;

/* A dlsym that found nothing, or that a handle's dependency answered. */
typedef struct watch_lookup {
    watch_event event;
    uint64_t definer; /* 0 if there is none */
    uint32_t scope;   /* watch_scope */
    char name[WATCH_MOST_NAME];
} watch_lookup;

/* An entry of the forks' table. Forks that make the same call share one. */
typedef struct watch_fork_call {
    _Atomic uint64_t key; /* 0 if the entry is free */
    uint64_t place;       /* in the slice, of the first of those forks */
    watch_call call;
} watch_fork_call;

#endif
