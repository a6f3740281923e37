/* The signals that mcaload has received, each with whether the witness got it too. */
#ifndef JOB_LAUNCH_INBOX_H
#define JOB_LAUNCH_INBOX_H

#include "job/launch/witness.h"

typedef struct inbox_signal {
    struct signalfd_siginfo info;
    long long time_ms; /* when it was read */
    bool witnessed;
} inbox_signal;

typedef VEC(inbox_signal) inbox_signals;

/* Start with `memory`, `signals` and `helper` set. */
typedef struct inbox {
    arena *memory;
    int signals; /* a signalfd that does not block */
    witness helper;
    inbox_signals received; /* by mcaload, in order */
    size_t taken;           /* of those */
    inbox_signals sighted;  /* by the witness, and so far not by mcaload */
    long long checked_ms;   /* both lists have all that was sent before this */
} inbox;

/* Waits at most that long for a signal, or for the answer about one that came earlier. */
void inbox_wait(inbox *box, long milliseconds);

/* The oldest signal, once it is known whether the witness got it. */
bool inbox_take(inbox *box, inbox_signal *signal);

bool inbox_is_empty(const inbox *box);

#endif
