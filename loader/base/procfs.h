/* Reads what /proc says of a process. Each `pid` is the number that /proc uses, which differs from
 * getpid()'s if /proc belongs to an outer pid namespace. */
#ifndef BASE_PROCFS_H
#define BASE_PROCFS_H

#include "base/file.h"

typedef struct procfs_status {
    char state; /* as ps shows it; 0 if there is no such process */
    long parent;
    unsigned long long start_time; /* in ticks since boot */
} procfs_status;

typedef VEC(long) procfs_numbers;

/* Returns this process's number in /proc, or 0 without /proc. */
long procfs_self(void);

procfs_status procfs_read_status(long pid);

/* Reads the file /proc/PID/NAME. Its bytes are "" if that fails. */
file_content procfs_read(arena *memory, long pid, const char *name);

/* Returns where the link /proc/PID/NAME leads, or "". */
const char *procfs_read_link(arena *memory, long pid, const char *name);

/* Lists the directory /proc/PID/NAME, "task" or "fd", in `found`. Returns false if it is hidden. */
bool procfs_list(arena *memory, long pid, const char *name, procfs_numbers *found);

/* Adds the children that one thread of the process has made to `found`. */
void procfs_add_children(arena *memory, long pid, long thread, procfs_numbers *found);

/* Returns the process and its descendants, parents first. */
procfs_numbers procfs_family(arena *memory, long pid);

/* Returns the NAME=VALUE strings of a block such as /proc/PID/environ. */
string_vec procfs_split_environment(arena *memory, file_content block);

#endif
