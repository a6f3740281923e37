/* Runs a command as if mcaload were not there. The command gets the signals that are meant for it,
 * and mcaload stops, goes on and ends when and as the command does. */
#ifndef JOB_LAUNCH_LAUNCH_H
#define JOB_LAUNCH_LAUNCH_H

#include "job/launch/inbox.h"
#include "job/launch/spawn.h"
#include "job/trace/unseen.h"

typedef struct launch_request {
    const string_vec *command;
    const string_vec *settings; /* NAME=VALUE, for the command's environment */
    string_vec written;         /* the paths that mcaload will write to */
    bool reports_on_stderr;
} launch_request;

typedef struct launch {
    spawned child;
    int status;                             /* as waitpid gives it, once the command has ended */
    char last_name[UNSEEN_NAME_LENGTH + 1]; /* the kernel's name for it then, or "" */

    inbox box;
    pid_t parent;           /* mcaload's, at the start */
    bool had_terminal;      /* the command's own group did, when the command last stopped */
    bool may_close_stderr;  /* mcaload has it open, and needs it only for messages */
    long long abandoned_ms; /* since when the command has had that closed, or 0 */
    int interrupts;         /* from the terminal */
    long long deadline_ms;  /* for ending after an interruption; 0 if none, -1 once it has passed */
} launch;

typedef enum launch_news {
    LAUNCH_RUNNING,
    LAUNCH_STUBBORN, /* it was told to end and has not; mcaload may soon be killed. Said once. */
    LAUNCH_ENDED
} launch_news;

/* These return 0, or errno. The first makes the command's process, and the second lets it run.
 * Signals stay blocked from then on, so that none cuts the report short. */
int launch_prepare(arena *memory, const launch_request *request, launch *job);
int launch_start(launch *job);

/* Waits for that long at most, unless the command is stopped. */
launch_news launch_wait(launch *job, long milliseconds);

/* Ends mcaload by the signal that ended the command. Returns if none did. */
void launch_repeat_signal(const launch *job);

#endif
