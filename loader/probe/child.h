/* Runs code that may crash, hang or fork in a child process that cannot outlive the command, and
 * carries the child's messages back. --probe and --load both use it. */
#ifndef PROBE_CHILD_H
#define PROBE_CHILD_H

#include <stddef.h>

/* A plugin can write to any descriptor, so the receiver must check each member. */
typedef struct child_message {
    char kind;        /* a letter; each task defines its own */
    size_t index;     /* of the file or component that the message is about */
    size_t number;    /* its meaning depends on the kind */
    const char *text; /* never NULL */
} child_message;

typedef struct child_task {
    /* Runs in a fork of the command. `channel` is the descriptor for child_send(). Its number is
     * one that was free, since a fixed one could be in use: by ld.so's log, say. */
    void (*body)(void *data, int channel);
    /* Run in the command, for each message and each line of standard output or error. */
    void (*on_message)(void *data, const child_message *message);
    void (*on_output)(void *data, const char *line);
    void *data;
    double timeout; /* in seconds, for the child's whole life */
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

/* Runs the task, and returns once the child and everything that it started, daemons too, are gone.
 * Messages and lines of output are cut at about 8 KiB. */
child_result child_run(const child_task *task);

/* Sends a message from the child; a text with a newline is escaped. Takes no lock and allocates
 * nothing, so it works in a signal handler and beside a stalled thread. */
void child_send(int channel, child_message message);

/* Returns "SIGSEGV", or "signal 40", which is valid until the next call. */
const char *child_signal_name(int number);

#endif
