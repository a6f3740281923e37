/* What was seen of a real process, before any of its files is read: its objects, and the steps by
 * which they came and went. The recorder, a live process and a core file each give one. */
#ifndef JOB_TRACE_TRACE_H
#define JOB_TRACE_TRACE_H

#include "audit/layout.h"
#include "audit/watch/wire.h"
#include "job/trace/remote.h"

enum {
    TRACE_MOST_OBJECTS = 1 << 14,
    TRACE_MOST_STEPS = 1 << 16
};

/* What tells the file that was loaded from another at its path. Members not seen are zero. */
typedef struct trace_identity {
    elf_span build_id;
    elf_span segments; /* its program headers */
    uint64_t size, time;
    bool deleted;
} trace_identity;

typedef struct trace_object trace_object;

typedef struct trace_call {
    const trace_object *definer;
    uint64_t symbol, value;
    size_t after; /* the number of steps that came before it */
} trace_call;

struct trace_object {
    size_t number;      /* its place in the trace's `objects` */
    const char *name;   /* as it was opened, made absolute */
    const char *path;   /* where to read it */
    const char *mapped; /* a link in /proc to the very file, which needs privilege; or NULL */
    uint64_t base;
    trace_identity identity;

    const trace_object *loader; /* whose dependency it is; NULL for the root of a dlopen */
    bool is_loader;             /* ld.so */

    /* These two are known of a process that was read, or that was seen to stall. */
    bool awaits_constructors;
    bool is_closing; /* it is the root of a dlopen, and has no handle left */

    bool relocated; /* its `slots` were read after relocation */
    const watch_slot *slots;
    size_t slot_count;
    VEC(trace_call) calls;
};

typedef VEC(trace_object *) trace_objects;

typedef enum trace_step_kind {
    TRACE_LOAD,   /* the start or a dlopen adds the objects, root first; none if it found no file */
    TRACE_GLOBAL, /* the objects are now the namespace's global scope, or its new end */
    TRACE_CLOSE,
    TRACE_LOOKUP /* `opener` looks for `asked` in `scope`; the only object is the definer, if any */
} trace_step_kind;

typedef struct trace_step {
    trace_step_kind kind;
    uint32_t space; /* below LAYOUT_MOST_SPACES */
    trace_objects objects;

    const trace_object *opener; /* who called dlopen, and for which name; NULL if not seen */
    const char *asked;
    const char *directory;    /* the working directory then */
    bool names_relative_path; /* for itself or a dependency, so that the directory matters */
    bool deepbind;
    bool extends; /* the global scope keeps its earlier members */
    watch_scope scope;
    uint32_t depth; /* 1, or more for a dlopen within another; 0 if it is not known */
    bool returned;  /* the process was seen outside this dlopen afterwards */
    bool abandoned; /* the objects were mapped, and then dlopen failed */
} trace_step;

typedef struct trace {
    long pid;
    const char *program;
    const char *executed;   /* the path that execve was given, of a link or script too; or NULL */
    const char *directory;  /* the working directory; "" if it is not known */
    const char *root;       /* where its files are, if it has a file system of its own */
    const char *mounts;     /* the last mountinfo of a recorded process in a container; else NULL */
    bool has_same_root;     /* as mcaload, in that container */
    string_vec environment; /* NAME=VALUE; at least what bears on loading, and the rank */
    const elf_arch *arch;

    trace_objects objects;
    VEC(trace_step *) steps;
    remote *remote; /* its memory; NULL for a recording, whose objects hold slots and calls */

    uint64_t start_time,
        dlopen_time;      /* of a recorded program and its last dlopen; 0 if not known */
    uint32_t lock_depth;  /* of ld.so's lock, when the process was read or last seen to stall */
    uint64_t activity;    /* a digest of ld.so's state then, if it was in a call; else 0 */
    long long stalled_ms; /* for how long that state was seen not to change */
    bool exited;          /* it was seen to call exit */
    bool shed;            /* it ran a program in a container that lacks the recorder */
    watch_gap gap;        /* why it ends before the process did; WATCH_NO_ROOM past a limit too */
    watch_gap forks_gap;  /* why forks of the process are missing */
    int signal;           /* that killed it; this and the rest are only of a core file */
    uint64_t instruction; /* the address at which it died */
    uint64_t time;        /* of the dump, in nanoseconds */
} trace;

/* Each appends a new item and returns it, or NULL if memory ran out or the trace is full. */
trace_object *trace_add_object(arena *memory, trace *traced);
trace_step *trace_add_step(arena *memory, trace *traced, trace_step_kind kind, uint32_t space);

/* Returns the variable's value, or NULL. */
const char *trace_setting(const string_vec *environment, const char *name);

/* Returns the path made absolute from `directory`, or unchanged if that is not known. */
const char *trace_absolute(arena *memory, const char *directory, const char *path);

#endif
