/* Runs a command as if mcaload were not there. The command gets the signals that are meant for it,
 * and mcaload stops, goes on and ends when and as the command does. */
#ifndef JOB_LAUNCH_LAUNCH_H
#define JOB_LAUNCH_LAUNCH_H

#include "job/launch/inbox.h"
#include "job/launch/spawn.h"
#include "job/trace/unseen.h"

typedef struct launch_request {
    const string_vec *command;
    string_vec written; /* the paths that mcaload will write to */
    bool reports_on_stderr;
} launch_request;

typedef struct launch {
    spawned child;
    int status;                             /* as waitpid gives it, once the command has ended */
    char last_name[UNSEEN_NAME_LENGTH + 1]; /* the kernel's name for it then, or "" */

    inbox box;
    pid_t parent;           /* mcaload's, at the start */
    bool had_terminal;      /* the command's own group had it, when the command last stopped */
    bool may_close_stderr;  /* mcaload has it open, and needs it only for messages */
    long long abandoned_ms; /* since when the command has had that closed, or 0 */
    int interrupts;         /* from the terminal */
    long long deadline_ms;  /* for ending after an interruption; 0 if none, -1 once it has passed */
} launch;

typedef enum launch_state {
    LAUNCH_RUNNING,
    LAUNCH_STUBBORN, /* it was told to end and has not, so mcaload may be killed; only once */
    LAUNCH_ENDED
} launch_state;

/* Makes the command's process, with the NAME=VALUE `settings` in its environment. Signals stay
 * blocked from then on, so that none cuts the report short. Returns 0, or errno. */
int launch_prepare(arena *memory, const launch_request *request, const string_vec *settings,
                   door entrance, launch *run);

/* Lets that process execute the command. Returns 0, or errno. */
int launch_start(launch *run);

/* Passes on signals until the command ends or the time is up, and longer while it is stopped. */
launch_state launch_wait(launch *run, long milliseconds);

/* Ends mcaload by the signal that ended the command, with no core dump. */
void launch_repeat_signal(int number);

#endif
