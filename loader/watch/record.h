/* What the recorder writes and `mcaload --run` reads: one file in memory for the whole job.
 *
 * The file starts with a watch_job. Each process claims a slice of it, maps that, and appends
 * events, so whatever it had recorded is there however it ends. An object is known by the address
 * of its link map. */
#ifndef WATCH_RECORD_H
#define WATCH_RECORD_H

#include <stdatomic.h>
#include <stdint.h>

#define WATCH_LIBRARY "libmcaload-watch.so"
#define WATCH_VARIABLE                                                                             \
    "MCALOAD_WATCH" /* PATH:NAME, where PATH is a link in /proc to memfd NAME                      \
                     */

/* An MPI launcher's come first, since it may run inside a step of Slurm. */
#define WATCH_RANK_VARIABLES                                                                       \
    "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID", "FLUX_TASK_RANK", "SLURM_PROCID"

enum {
    WATCH_FORMAT = 1,
    WATCH_UNIT = 1 << 16, /* slices start and end at multiples; no page is larger */
    WATCH_MOST_BUILD_ID = 32
};

typedef struct watch_job {
    uint64_t format, size;
    _Atomic uint64_t claimed; /* past `size` if some process found no room */
} watch_job;

typedef struct watch_slice {
    uint64_t size;
    _Atomic uint64_t used;         /* with this header; past `size` if events were dropped */
    uint64_t earlier, earlier_end; /* the slice that this one goes on from, and where; or 0 */
    uint32_t pid;
    uint32_t given_up; /* the process outgrew its share, and recorded no more */
} watch_slice;

typedef enum watch_kind {
    WATCH_UNFINISHED, /* the process ended while it wrote the event */
    WATCH_PROGRAM,    /* text: the program's path, and the working directory */
    WATCH_SETTING,    /* text: a variable of the environment, and its value */
    WATCH_REQUEST,
    WATCH_OPEN,
    WATCH_GLOBAL,
    WATCH_SLOTS,
    WATCH_CALL,
    WATCH_LOOKUP, /* an older object's first dlsym after an open, so dlopen has most likely returned
                   */
    WATCH_CLOSE,
    WATCH_ABANDON, /* closed before it was relocated: its dlopen has failed */
    WATCH_EXIT,    /* `object` is the id of the process that calls exit */
    WATCH_EXECUTED /* text: the path that was given to execve, and "" */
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
    uint64_t by_dlopen; /* else it is a dependency or a preload */
} watch_request;

/* Text: the path as opened, and the working directory if that is relative. */
typedef struct watch_open {
    watch_event event;
    uint64_t base;
    uint64_t loader;     /* 0 for the root of a dlopen */
    uint64_t size, time; /* of the file; the time in nanoseconds */
    uint32_t space;
    uint32_t step; /* the LA_SER_ flag of the path that ended the search; 0 if there was none */
    uint32_t deepbind, build_id_size;
    unsigned char build_id[WATCH_MOST_BUILD_ID];
} watch_open;

/* WATCH_GLOBAL: the object heads a namespace, and the members of its global scope follow.
 * WATCH_SLOTS: the object has been relocated, and these follow, in the order of its relocations. */
typedef struct watch_slot {
    uint64_t address, value;
} watch_slot;

/* One of the object's PLT slots is given a value. */
typedef struct watch_call {
    watch_event event;
    uint64_t definer, symbol, value; /* the symbol is an index in the definer's table */
} watch_call;

#endif
