/* What /proc says of the processes around mcaload. Each `pid` is the number that /proc uses, which
 * differs from getpid()'s if /proc belongs to an outer pid namespace. */
#ifndef CLI_PROCFS_H
#define CLI_PROCFS_H

#include "base/arena.h"

typedef struct procfs_status {
    char state; /* as ps shows it; 0 if there is no such process */
    long parent;
    unsigned long long start_time; /* in ticks since boot */
} procfs_status;

/* 0 without /proc. */
long procfs_self(void);

procfs_status procfs_read_status(long pid);

/* A file of /proc/PID, or "" if it cannot be read. */
const char *procfs_read_text(arena *memory, long pid, const char *name);

#endif
