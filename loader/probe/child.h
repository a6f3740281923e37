/* Runs code that may crash, hang or fork, in a process that cannot outlive the command. */
#ifndef PROBE_CHILD_H
#define PROBE_CHILD_H

#include <stdbool.h>

typedef enum child_channel {
    CHILD_RECORD, /* what the child wrote to `records` */
    CHILD_OUTPUT  /* its standard output and error */
} child_channel;

typedef struct child_task {
    /* Runs in a fork of the command, and returns its exit status. `records` is a descriptor that
     * was free, since a fixed number could be somebody's: ld.so's log, say. */
    int (*body)(void *data, int records);
    /* In the command, for each line as it arrives, without the newline; long ones are cut. */
    void (*hear)(void *data, child_channel channel, const char *line);
    void *data;
    double timeout; /* seconds, for the whole of it */
} child_task;

typedef enum child_end {
    CHILD_EXITED,
    CHILD_KILLED,
    CHILD_TIMED_OUT,
    CHILD_NOT_STARTED
} child_end;

typedef struct child_result {
    child_end end;
    int code; /* the exit status, the signal, 0, or errno */
} child_result;

/* Returns once the child and everything that it started, daemons too, are gone. */
child_result child_run(const child_task *task);

/* "SIGSEGV", or "signal 40"; valid until the next call. */
const char *child_signal_name(int number);

#endif
