/* A process that runs one command in a session of its own, and then ends everything that the
 * command started. It does so too if mcaload is killed. */
#ifndef JOB_CURE_SUPERVISOR_H
#define JOB_CURE_SUPERVISOR_H

#include "base/arena.h"

#include <sys/types.h>

typedef struct supervisor_request {
    const string_vec *command, *settings;
    int input, output;     /* for the command's standard input, and for both its other streams */
    int unwanted[2];       /* descriptors that only mcaload may hold; -1 for none */
    const char *temporary; /* a file to remove at the end, or NULL */
} supervisor_request;

typedef struct supervisor {
    pid_t pid;
    int channel;  /* readable once the command has ended */
    long command; /* its number in /proc */
} supervisor;

/* Returns 0 once the command has been executed, or errno. Call supervisor_end() in either case. */
int supervisor_start(arena *memory, const supervisor_request *request, supervisor *started);

/* Returns the command's status as waitpid gives it. Call it once the channel is readable. */
int supervisor_status(const supervisor *started);

/* Returns when the command and all its descendants are gone. */
void supervisor_end(const supervisor *started);

#endif
