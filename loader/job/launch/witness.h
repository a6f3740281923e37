/* The witness is an idle process beside the job, with two tasks.
 *
 * Nothing in a signal says who else it was sent to. The witness shares the job's process group,
 * session and command line, and not mcaload's name or executable. So a signal that reaches both
 * mcaload and the witness has reached the job too.
 *
 * And a stopped process learns nothing of its children, so the witness continues mcaload when the
 * job has been continued without it. */
#ifndef JOB_LAUNCH_WITNESS_H
#define JOB_LAUNCH_WITNESS_H

#include "base/arena.h"

#include <sys/signalfd.h>
#include <sys/types.h>

#define WITNESS_FLAG "--signal-witness"

typedef struct witness {
    pid_t pid;
    int socket; /* readable when the witness has news; -1 if there is no witness */
} witness;

/* Starts the witness; all signals must be blocked. `job` is the job's number in /proc. mcaload can
 * do without a witness, so there is no failure. */
witness witness_start(const string_vec *command, long job);
void witness_end(witness *process);

/* Asks for the signals that the witness has got. Call witness_next_signal() until it fails. */
void witness_ask(witness *process);
bool witness_next_signal(witness *process, struct signalfd_siginfo *signal);

/* Tells the witness that the job has stopped, and that mcaload is about to. */
void witness_expect_stop(witness *process);

/* The program's main function if its first argument is WITNESS_FLAG. */
int witness_main(void);

#endif
