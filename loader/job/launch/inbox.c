#include "job/launch/inbox.h"

#include "base/clock.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    SPREAD_MS = 50, /* Slurm and pkill signal processes one by one, within this time */
    MOST_ROUNDS = 8,
    MOST_PER_ROUND = 1024,
    FIRST_QUEUED_SIGNAL = 32 /* the kernel's SIGRTMIN */
};

static bool is_stop(uint32_t number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* SIGCONT and the stop signals discard each other while they are pending. The witness may have lost
 * its copy in that way, and passing on ours would then undo the later signal. */
static void cancel_opposites(inbox *box, uint32_t number)
{
    if (number != SIGCONT && !is_stop(number))
        return;
    VEC_KEEP(earlier, &box->received,
             earlier < box->received.items + box->taken ||
                 (number == SIGCONT ? !is_stop(earlier->info.ssi_signo)
                                    : earlier->info.ssi_signo != SIGCONT));
}

/* Returns true for a child's news, SIGPIPE from mcaload's own write, and the witness's SIGCONT. */
static bool is_internal(const inbox *box, const struct signalfd_siginfo *info)
{
    if (info->ssi_code > 0)
        return info->ssi_signo == SIGCHLD;
    const pid_t sender = (pid_t)info->ssi_pid;
    return sender && (sender == getpid() || sender == box->witness.pid);
}

static bool read_own(inbox *box)
{
    size_t count = 0;
    struct signalfd_siginfo info;
    for (; count < MOST_PER_ROUND && read(box->signals, &info, sizeof info) == sizeof info;
         count++) {
        if (is_internal(box, &info))
            continue;
        cancel_opposites(box, info.ssi_signo);
        VEC_PUSH(box->memory, &box->received, (inbox_signal){info, clock_ms(), false});
    }
    return count > 0;
}

static void read_witness(inbox *box)
{
    witness_ask(&box->witness);
    for (struct signalfd_siginfo info; witness_next_signal(&box->witness, &info);)
        VEC_PUSH(box->memory, &box->unmatched, (inbox_signal){info, clock_ms(), false});
}

/* Marks mcaload's copy of a signal that the witness got, and returns whether there is one. Standard
 * signals merge while they are pending, so one that the witness got may stand for several. */
static bool match(inbox *box, const struct signalfd_siginfo *copy)
{
    const bool merges = copy->ssi_signo < FIRST_QUEUED_SIGNAL;
    bool found = false;
    for (size_t i = box->taken; i < box->received.count && (merges || !found); i++) {
        inbox_signal *own = &box->received.items[i];
        if (own->info.ssi_signo == copy->ssi_signo &&
            (merges || (!own->witnessed && own->info.ssi_pid == copy->ssi_pid &&
                        own->info.ssi_code == copy->ssi_code)))
            found = own->witnessed = true;
    }
    return found;
}

/* Returns the time until signal `first` stops waiting for its other copy, if that is less. */
static long shorten(long milliseconds, const inbox_signals *waiting, size_t first)
{
    if (first >= waiting->count)
        return milliseconds;
    const long long left = waiting->items[first].time_ms + SPREAD_MS - clock_ms();
    return left < 0 ? 0 : left < milliseconds ? (long)left : milliseconds;
}

void inbox_wait(inbox *box, long milliseconds)
{
    const long timeout =
        shorten(shorten(milliseconds, &box->received, box->taken), &box->unmatched, 0);
    struct pollfd ready[] = {{box->signals, POLLIN, 0},
                             {box->witness.socket, POLLIN, 0},
                             {box->entrance.socket, POLLIN, 0}};
    poll(ready, COUNT_OF(ready), (int)timeout);
    if (ready[2].revents)
        door_answer(&box->entrance);
    box->checked_ms = clock_ms();
    read_own(box);
    if (inbox_is_empty(box) && !ready[1].revents && !box->unmatched.count)
        return;
    /* The witness is asked last, so that it has answered for all that mcaload has read. */
    read_witness(box);
    for (int round = 0; round < MOST_ROUNDS && read_own(box); round++)
        read_witness(box);
    VEC_KEEP(copy, &box->unmatched,
             !match(box, &copy->info) && box->checked_ms < copy->time_ms + SPREAD_MS);
}

bool inbox_take(inbox *box, inbox_signal *signal)
{
    if (inbox_is_empty(box)) {
        box->received.count = box->taken = 0;
        return false;
    }
    *signal = box->received.items[box->taken];
    if (!signal->witnessed && box->checked_ms < signal->time_ms + SPREAD_MS)
        return false;
    box->taken++;
    return true;
}

bool inbox_is_empty(const inbox *box)
{
    return box->taken == box->received.count;
}
