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
    size_t kept = box->taken;
    for (size_t i = box->taken; i < box->received.count; i++) {
        const uint32_t earlier = box->received.items[i].info.ssi_signo;
        if (number == SIGCONT ? !is_stop(earlier) : earlier != SIGCONT)
            box->received.items[kept++] = box->received.items[i];
    }
    box->received.count = kept;
}

/* News of a child, SIGPIPE for a write of mcaload's own, or the witness's call to go on. */
static bool is_internal(const inbox *box, const struct signalfd_siginfo *info)
{
    if (info->ssi_code > 0)
        return info->ssi_signo == SIGCHLD;
    const pid_t sender = (pid_t)info->ssi_pid;
    return sender && (sender == getpid() || sender == box->helper.pid);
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
    witness_ask(&box->helper);
    for (struct signalfd_siginfo info; witness_hear(&box->helper, &info);)
        VEC_PUSH(box->memory, &box->sighted, (inbox_signal){info, clock_ms(), false});
}

/* Marks what mcaload received of the same sending. Standard signals merge while they are pending,
 * so one that the witness got may stand for several. */
static bool match(inbox *box, const struct signalfd_siginfo *sighted)
{
    const bool merges = sighted->ssi_signo < FIRST_QUEUED_SIGNAL;
    bool found = false;
    for (size_t i = box->taken; i < box->received.count && (merges || !found); i++) {
        inbox_signal *own = &box->received.items[i];
        if (own->info.ssi_signo == sighted->ssi_signo &&
            (merges || (!own->witnessed && own->info.ssi_pid == sighted->ssi_pid &&
                        own->info.ssi_code == sighted->ssi_code)))
            found = own->witnessed = true;
    }
    return found;
}

static void match_all(inbox *box)
{
    size_t kept = 0;
    VEC_EACH(sighted, &box->sighted)
        if (!match(box, &sighted->info) && box->checked_ms < sighted->time_ms + SPREAD_MS)
            box->sighted.items[kept++] = *sighted;
    box->sighted.count = kept;
}

/* The time until a signal stops waiting for its twin, if that is sooner. */
static long shorten(long milliseconds, const inbox_signals *waiting, size_t first)
{
    if (first >= waiting->count)
        return milliseconds;
    const long long left = waiting->items[first].time_ms + SPREAD_MS - clock_ms();
    return left < 0 ? 0 : left < milliseconds ? (long)left : milliseconds;
}

void inbox_wait(inbox *box, long milliseconds)
{
    const long patience =
        shorten(shorten(milliseconds, &box->received, box->taken), &box->sighted, 0);
    struct pollfd ready[] = {{box->signals, POLLIN, 0}, {box->helper.socket, POLLIN, 0}};
    poll(ready, COUNT_OF(ready), (int)patience);
    box->checked_ms = clock_ms();
    read_own(box);
    if (inbox_is_empty(box) && !ready[1].revents && !box->sighted.count)
        return;
    /* The witness is asked last, so that it has answered for all that mcaload has read. */
    read_witness(box);
    for (int round = 0; round < MOST_ROUNDS && read_own(box); round++)
        read_witness(box);
    match_all(box);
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
