/* The programs of a job that the recorder could not enter. Nothing announces them, so they are
 * looked for among the job's processes from time to time, in the words of its command, and where a
 * record breaks off. */
#ifndef JOB_TRACE_UNSEEN_H
#define JOB_TRACE_UNSEEN_H

#include "base/map.h"
#include "job/trace/trace.h"

enum {
    UNSEEN_NAME_LENGTH = 15 /* the kernel cuts a process's name to this */
};

typedef enum unseen_reason {
    UNSEEN_STATIC,
    UNSEEN_PRIVILEGED,
    UNSEEN_FOREIGN, /* built for another machine, or 32-bit */
    UNSEEN_CUT_OFF, /* from the recorder's variables, or from the record */
    UNSEEN_BEHIND,  /* the path is that of the program that started it */
    UNSEEN_IN_PART, /* these two have a `gap` */
    UNSEEN_FORK     /* the path is that of the program that made it */
} unseen_reason;

typedef struct unseen_program {
    const char *path; /* with links resolved */
    bool ran;         /* else the command only names it */
    unseen_reason reason;
    watch_gap gap;
} unseen_program;

typedef VEC(unseen_program) unseen_programs;

/* Start with `unseen_search search = {.memory = memory};`. */
typedef struct unseen_search {
    arena *memory;
    unseen_programs candidates;
    map known;
    string_vec words; /* of the command, that name programs */
    long ended_pid;   /* the command's, once it has ended */
    const char *ended_name;
    const char *starter; /* a program that was replaced by an unknown one, or NULL */
} unseen_search;

void unseen_read_command(unseen_search *search, const string_vec *command);

/* Looks at a process and all its descendants. */
void unseen_sample(unseen_search *search, long pid);

/* `name` is what the kernel called the command's process when it ended. */
void unseen_note_end(unseen_search *search, long pid, const char *name);

/* Takes the last program that a process was recorded to run, and looks for signs of a later one. */
void unseen_follow(unseen_search *search, const trace *last);

/* `recorded` has the real path of each program that left a record. */
unseen_programs unseen_list(const unseen_search *search, const map *recorded);

#endif
