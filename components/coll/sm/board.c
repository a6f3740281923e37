#include "sm/board.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    LINE = 128, /* a cache line on ppc64le, and a prefetched pair on x86-64 */
    DEPTH = 8,
    POLLS_PER_PROGRESS = 64,
    YIELDS_BEFORE_SLEEP = 2,
    SLEEP_NANOSECONDS = 2000000
};

/* A short note shares the line of its flag, so that it arrives in one cache miss. */
typedef struct cell {
    alignas(LINE) _Atomic uint64_t posted;
    uint64_t signature;
    char note[LINE - 2 * sizeof(uint64_t)];
} cell;

typedef struct desk {
    cell cells[DEPTH];
    alignas(LINE) _Atomic uint64_t finished;
    alignas(LINE) atomic_uint bell; /* a futex: 1 if somebody sleeps until this rank moves */
} desk;

size_t board_bytes(int ranks, size_t fragment_bytes)
{
    return (size_t)ranks * (sizeof(desk) + DEPTH * fragment_bytes);
}

board board_on(void *memory, const mcaload_coll_transport *transport, size_t fragment_bytes,
               int64_t spins)
{
    return (board){.transport = transport,
                   .desks = memory,
                   .fragments = (char *)memory + (size_t)transport->ranks * sizeof(desk),
                   .fragment_bytes = fragment_bytes,
                   .spins = spins,
                   .step = 1,
                   .self = transport->rank,
                   .ranks = transport->ranks};
}

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* The writer looks at the bell without a fence, which would slow every step. So it can, rarely,
 * miss a rank that is just falling asleep, and the timeout covers that. */
static void doze(desk *owner, const _Atomic uint64_t *counter, uint64_t wanted)
{
    const struct timespec timeout = {0, SLEEP_NANOSECONDS};
    atomic_store(&owner->bell, 1);
    if (atomic_load(counter) < wanted)
        syscall(SYS_futex, &owner->bell, FUTEX_WAIT, 1, &timeout, NULL, 0);
}

static void announce(desk *own, _Atomic uint64_t *counter, uint64_t step)
{
    atomic_store_explicit(counter, step, memory_order_release);
    if (atomic_load_explicit(&own->bell, memory_order_relaxed)) {
        atomic_store(&own->bell, 0);
        syscall(SYS_futex, &own->bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    }
}

/* The awaited rank may itself be stuck in the host's library, on a message that only this rank's
 * progress can deliver. So with a progress function it never sleeps. */
static uint64_t await(const board *notes, desk *owner, const _Atomic uint64_t *counter,
                      uint64_t wanted)
{
    const mcaload_coll_transport *transport = notes->transport;
    for (int64_t polls = 1;; polls++) {
        const uint64_t seen = atomic_load_explicit(counter, memory_order_acquire);
        if (seen >= wanted)
            return seen;
        const bool spinning = polls <= notes->spins;
        if (transport->progress && (!spinning || polls % POLLS_PER_PROGRESS == 0))
            transport->progress(transport->data);
        if (spinning)
            relax();
        else if (transport->progress || polls - notes->spins <= YIELDS_BEFORE_SLEEP)
            sched_yield();
        else
            doze(owner, counter, wanted);
    }
}

static cell *cell_of(const board *notes, int rank)
{
    return &notes->desks[rank].cells[notes->step % DEPTH];
}

static char *note_of(const board *notes, int rank, size_t bytes)
{
    cell *flag = cell_of(notes, rank);
    if (bytes <= sizeof flag->note)
        return flag->note;
    return notes->fragments + ((size_t)rank * DEPTH + notes->step % DEPTH) * notes->fragment_bytes;
}

char *board_draft(board *notes, size_t bytes)
{
    if (notes->all_finished + DEPTH < notes->step) {
        uint64_t slowest = UINT64_MAX;
        for (desk *peer = notes->desks; peer < notes->desks + notes->ranks; peer++) {
            const uint64_t finished = await(notes, peer, &peer->finished, notes->step - DEPTH);
            slowest = finished < slowest ? finished : slowest;
        }
        notes->all_finished = slowest;
    }
    return note_of(notes, notes->self, bytes);
}

char *board_draft_next(const board *notes, size_t bytes)
{
    board next = *notes;
    next.step++;
    return note_of(&next, notes->self, bytes);
}

void board_post(board *notes)
{
    cell *own = cell_of(notes, notes->self);
    own->signature = notes->signature;
    announce(&notes->desks[notes->self], &own->posted, notes->step);
}

uint64_t board_signature(board *notes, int rank)
{
    const cell *theirs = cell_of(notes, rank);
    if (rank != notes->self &&
        atomic_load_explicit(&theirs->posted, memory_order_acquire) < notes->step)
        await(notes, &notes->desks[rank], &theirs->posted, notes->step);
    /* A writer that has gone ahead has filled the next cell too. */
    __builtin_prefetch(&notes->desks[rank].cells[(notes->step + 1) % DEPTH]);
    return theirs->signature;
}

const char *board_read(board *notes, int rank, size_t bytes)
{
    board_signature(notes, rank);
    return note_of(notes, rank, bytes);
}

void board_finish(board *notes, bool heard_all)
{
    desk *own = &notes->desks[notes->self];
    if (heard_all)
        notes->all_finished = notes->step - 1;
    announce(own, &own->finished, notes->step++);
}
