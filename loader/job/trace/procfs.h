/* What /proc says of a process. Each `pid` is the number that /proc uses, which
 * differs from getpid()'s if /proc belongs to an outer pid namespace. */
#ifndef JOB_TRACE_PROCFS_H
#define JOB_TRACE_PROCFS_H

#include "base/arena.h"
#include "elf/image.h"

typedef struct procfs_status {
    char state; /* as ps shows it; 0 if there is no such process */
    long parent;
    unsigned long long start_time; /* in ticks since boot */
} procfs_status;

/* 0 without /proc. */
long procfs_self(void);

procfs_status procfs_read_status(long pid);

/* All of a small file of /proc/PID, with a NUL after it; no bytes, and errno, if that fails. */
elf_span procfs_read_file(arena *memory, long pid, const char *name);

/* Where a link of /proc/PID leads, or "". */
const char *procfs_read_link(arena *memory, long pid, const char *name);

/* The NAME=VALUE strings of a block such as /proc/PID/environ. */
string_vec procfs_split_environment(arena *memory, elf_span block);

typedef VEC(long) procfs_pids;

/* The children that one thread of the process has made. */
void procfs_add_children(arena *memory, long pid, long thread, procfs_pids *found);

/* A file of /proc/PID, or "" if it cannot be read. */
const char *procfs_read_text(arena *memory, long pid, const char *name);

#endif
