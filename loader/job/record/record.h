/* A record, as plain data: a report, and all else that is needed to compare it with another on any
 * machine. docs/comparing.md lists what it holds. A string may be NULL unless it is a `path`, a
 * `program` or a `name`. */
#ifndef JOB_RECORD_RECORD_H
#define JOB_RECORD_RECORD_H

#include "model/ranks.h"
#include "report/report.h"

#define RECORD_MEMBER "record" /* the first member of the document, which holds the format */

enum {
    RECORD_FORMAT = 1,
    RECORD_CODE_DIGITS = 6,
    RECORD_NONE = -1 /* in place of a rank, or of an index into `files` */
};

typedef rank_set record_indexes; /* sorted, as ranks are */

/* Another build that the search would have found later. */
typedef struct record_copy {
    const char *path, *build, *found;
} record_copy;

typedef enum record_mode {
    RECORD_UNKNOWN, /* its dlopen may not have returned */
    RECORD_START,
    RECORD_GLOBAL,
    RECORD_LOCAL,
    RECORD_NAMESPACE,
    RECORD_FAILED, /* it is part of a load that failed */
    RECORD_MODES
} record_mode;

/* Values of `found` besides the steps of the search. */
#define RECORD_BY_PATH "its path"
#define RECORD_BY_PRELOAD "LD_PRELOAD"

typedef struct record_file {
    const char *path;
    const char *target; /* the file's own name, if `path` is a link to another */
    const char *build;  /* "build-id:" or "digest:", and hex digits */
    long size;
    long asker; /* the file that linked or opened it first */
    const char *found;
    VEC(record_copy) lost;
    const char
        *serves; /* record_name_code() of each name that other files get from it, end to end */
    record_mode mode;
    bool opened; /* by dlopen, and not as a dependency */
    bool deepbind;
} record_file;

typedef struct record_failure {
    const char *name; /* that was asked for */
    long asker;
    const char *missing; /* the library that was not found */
    const char *cause;
} record_failure;

typedef struct record_service {
    long server;
    record_indexes users;
} record_service;

/* Names that the same files define, and that are served alike. */
typedef struct record_contest {
    string_vec names;
    bool weak; /* every definition is weak or unique, as those of C++ templates are */
    record_indexes definers;
    VEC(record_service) services;
} record_contest;

typedef struct record_setting {
    const char *name, *value; /* the value is NULL if it is withheld */
} record_setting;

typedef VEC(record_setting) record_settings;

/* Processes that did the same, or one target of a check. */
typedef struct record_process {
    const char *program;
    const char *stuck;        /* where in ld.so it was last seen to make no progress */
    record_settings settings; /* by name */
    VEC(record_file) files;   /* in load order */
    VEC(record_failure) failures;
    VEC(record_contest) contests;
} record_process;

typedef enum record_end {
    RECORD_RUNNING,
    RECORD_TOLD_TO_END,
    RECORD_SUCCEEDED, /* or the check passed */
    RECORD_ENDED_BADLY,
    RECORD_ENDS
} record_end;

/* What is known of the machine. */
typedef enum record_fact {
    RECORD_HOST,
    RECORD_SYSTEM,
    RECORD_GLIBC,
    RECORD_KERNEL,
    RECORD_PROCESSOR,
    RECORD_FACTS
} record_fact;

typedef struct record {
    report shown;
    const char *facts[RECORD_FACTS];
    long rank, rank_count; /* the count is 0 if it is not known */
    const char *job;       /* a digest of the id that its launcher gave the job */
    record_end end;
    VEC(record_process) processes;
} record;

/* How the document spells each value. */
extern const char *const record_mode_names[RECORD_MODES];
extern const char *const record_end_names[RECORD_ENDS];
extern const char *const record_fact_names[RECORD_FACTS];

/* Whether it loaded all that it meant to. A check has, and so has a live process that is not stuck.
 */
bool record_is_finished(const record *whole);

/* Returns what is equal for one finding in any record. Its key is the same whichever file captures
 * the other. */
const char *record_finding_key(arena *memory, const report_finding *finding);

/* Returns the hex digits that stand for a symbol. Whole names would be most of a record. */
const char *record_name_code(arena *memory, const char *name);

/* Whether the file served a name with that code. */
bool record_serves(const record_file *file, const char *code);

/* Returns NULL if the variable was not set. */
const record_setting *record_find_setting(const record_process *each, const char *name);
void record_sort_settings(record_settings *settings);

/* Returns the process with the most files, or NULL if there is none. */
const record_process *record_main_process(const record *whole);

#endif
