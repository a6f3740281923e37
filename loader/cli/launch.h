/* Runs a command as if mcaload were not there: with the same descriptors, process group, signal
 * mask and ignored signals. A signal that is sent to mcaload alone is passed on. */
#ifndef CLI_LAUNCH_H
#define CLI_LAUNCH_H

#include "process/unseen.h"

#include <signal.h>
#include <sys/types.h>

typedef struct launch {
    pid_t pid;
    int status;                             /* as waitpid gives it, once the command has ended */
    char last_name[UNSEEN_NAME_LENGTH + 1]; /* the kernel's name for it then, or "" */

    pid_t witness;
    int witness_socket;
    sigset_t caught;
    int interrupts;        /* from the terminal */
    long long deadline_ms; /* for ending after an interruption; 0 if none, -1 once it has passed */
} launch;

typedef enum launch_news {
    LAUNCH_RUNNING,
    LAUNCH_STUBBORN, /* it was told to end and has not; mcaload may soon be killed. Said once. */
    LAUNCH_ENDED
} launch_news;

/* `settings` are NAME=VALUE, for the command's environment. Returns 0, or errno. Most signals stay
 * blocked from then on, so that none cuts the report short. */
int launch_start(arena *memory, const string_vec *command, const string_vec *settings, launch *job);

/* Waits for at most that long. */
launch_news launch_wait(launch *job, long milliseconds);

#endif
