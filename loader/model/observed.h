/* What was observed in a real job, bindings aside: facts that only a process itself can give. */
#ifndef MODEL_OBSERVED_H
#define MODEL_OBSERVED_H

#include "model/history.h"
#include "model/ranks.h"

/* Whether the file at a path is still the one that a process loaded. */
typedef enum identity_doubt {
    IDENTITY_SAME,
    IDENTITY_UNPROVEN, /* it is used, though nothing shows that it is the same */
    IDENTITY_REPLACED, /* from here on, the file at the path is not used */
    IDENTITY_GONE,
    IDENTITY_UNREADABLE,
    IDENTITY_OUT_OF_REACH, /* on a mount that only its container has */
    IDENTITY_IN_MEMORY     /* there never was a file */
} identity_doubt;

typedef struct identity_result {
    ldso_file *file; /* a blank one if the real one cannot be had */
    identity_doubt doubt;
    bool held;              /* `file` is the old one, which the process keeps alive */
    const ldso_file *found; /* what is at the path now */
} identity_result;

typedef struct observed_file {
    const char *path; /* as it was opened */
    elf_span build_id;
    identity_result identity; /* not set for a rank's files */
} observed_file;

typedef VEC(observed_file) observed_files;

/* The files that some ranks of one program all loaded. */
typedef struct observed_ranks {
    const char *program;
    const rank_set *ranks;
    observed_files files;
} observed_ranks;

typedef enum unseen_reason {
    UNSEEN_STATIC,
    UNSEEN_PRIVILEGED,
    UNSEEN_FOREIGN,      /* built for another arch, or 32-bit */
    UNSEEN_CUT_OFF,      /* from the recorder's variables, or from the recording */
    UNSEEN_BEHIND,       /* the path is that of the program that executed it */
    UNSEEN_CONTAINED,    /* it ran in a container, which the recorder could not enter */
    UNSEEN_LAUNCHED,     /* likewise, and the path is that of the container's launcher */
    UNSEEN_OUT_OF_REACH, /* it was recorded, but needed a file that only its container has */
    UNSEEN_IN_PART,      /* this and the next have a `gap` */
    UNSEEN_FORK          /* the path is that of the program that forked */
} unseen_reason;

/* A program that ran, and that the recorder missed in whole or in part. */
typedef struct unseen_program {
    const char *path; /* with links resolved */
    unseen_reason reason;
    watch_gap gap;
    const char *detail; /* the path that is out of reach, or NULL */
} unseen_program;

typedef VEC(unseen_program) unseen_programs;

typedef struct process_observed {
    observed_files changed;
    unseen_programs unseen;
    VEC(observed_ranks) ranks;
    const process_history *history; /* may be NULL */
    const ldso_object *last_load;   /* the root of a dlopen that may never have returned */
} process_observed;

/* What was seen of one real dlopen. Members that were not seen are zero. */
typedef struct observed_load {
    const ldso_object *opener;
    const char *asked;            /* the name that dlopen was given */
    bool may_have_died;           /* the process was not heard of afterwards */
    bool failed_unexplained;      /* it failed, though its files look sound */
    bool has_blanks;              /* or rather, some files of the process cannot be read */
    const ldso_object *lacks_tls; /* it failed, since static TLS had no room for this object */
    ldso_scope tls_takers;        /* the earlier objects that took that room */
} observed_load;

#endif
