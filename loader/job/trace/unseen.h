/* Finds the programs of a job that the recorder could not enter. Nothing announces them, so the
 * job's processes are sampled from time to time. */
#ifndef JOB_TRACE_UNSEEN_H
#define JOB_TRACE_UNSEEN_H

#include "base/procfs.h"
#include "job/trace/trace.h"
#include "model/observed.h"

enum {
    UNSEEN_NAME_LENGTH = 15 /* the kernel cuts a process's name to this */
};

typedef struct unseen_search {
    arena *memory;
    const string_vec *command;
    string_vec programs; /* that were seen to run, the command's first */
    map listed;
    map contained;         /* those of them that had other mounts than mcaload */
    long pid;              /* of the command */
    const char *last_name; /* the kernel's name for that process when it ended; NULL until then */
} unseen_search;

unseen_search unseen_begin(arena *memory, const string_vec *command);

/* Adds the programs that the processes are running. */
void unseen_sample(unseen_search *search, const procfs_numbers *processes);

/* Returns whether the traced process went on to execute a program that the command names. */
bool unseen_was_replaced(const unseen_search *search, const trace *traced);

/* The containers that a job started. All zeroes is none. */
typedef struct unseen_containers {
    string_vec
        awaited; /* a launcher for each of its runs that no process in a container followed */
    const char *shed_by; /* a program that is known to have run one without the recorder, or NULL */
} unseen_containers;

/* Takes each trace in turn. */
void unseen_count_containers(arena *memory, unseen_containers *launched, const trace *traced);

/* Appends the programs whose real paths are not in `recorded`, or else what those launchers ran.
 * Returns whether there are any. */
bool unseen_list(const unseen_search *search, const map *recorded,
                 const unseen_containers *launched, unseen_programs *list);

#endif
