/* The signals that mcaload has received, each with whether the witness got it too. */
#ifndef JOB_LAUNCH_INBOX_H
#define JOB_LAUNCH_INBOX_H

#include "job/launch/door.h"
#include "job/launch/witness.h"

typedef struct inbox_signal {
    struct signalfd_siginfo info;
    long long time_ms; /* when it was read */
    bool witnessed;
} inbox_signal;

typedef VEC(inbox_signal) inbox_signals;

/* Start with `memory`, `signals`, `witness` and `entrance` set. */
typedef struct inbox {
    arena *memory;
    int signals; /* a signalfd that does not block */
    witness witness;
    door entrance;           /* is answered during every wait */
    inbox_signals received;  /* by mcaload, in order */
    size_t taken;            /* how many of those inbox_take() has returned */
    inbox_signals unmatched; /* received by the witness, and so far not by mcaload */
    long long checked_ms;    /* both lists have all that was sent before this */
} inbox;

/* Waits at most that long for a signal, or for the answer about one that came earlier. */
void inbox_wait(inbox *box, long milliseconds);

/* Takes the oldest signal. Returns false until it is known whether the witness got that one. */
bool inbox_take(inbox *box, inbox_signal *signal);

bool inbox_is_empty(const inbox *box);

#endif
