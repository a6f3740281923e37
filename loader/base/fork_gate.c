#include "base/fork_gate.h"

#include "base/clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Both waits are bounded, since either side may hold a lock that the other needs: constructors
 * run inside the gate, and other fork handlers run while it is closed. The fork gives up first. */
enum {
    FORK_PATIENCE_MS = 1000,
    ENTRY_PATIENCE_MS = 2000,
    PAUSE_NS = 50000
};

static atomic_uint threads_inside, forks_waiting;

/* The key of the calling thread's nesting depth in the gate. A thread-local variable would not do:
 * ld.so allocates those on first use where the library is opened or audited, and ends the process
 * if it cannot. If the depth cannot be stored, each nested entry counts as a thread. */
static pthread_key_t depth_key;
static bool has_depth_key;

/* Returns the depth from before the change. */
static intptr_t add_to_depth(intptr_t change)
{
    const intptr_t depth = has_depth_key ? (intptr_t)pthread_getspecific(depth_key) : 0;
    if (has_depth_key && depth + change >= 0)
        (void)pthread_setspecific(depth_key, (const void *)(depth + change));
    return depth;
}

/* Waits until the count has fallen to `most`. False if the deadline came first. */
static bool wait_for_count(const atomic_uint *count, unsigned most, int64_t deadline)
{
    /* Sleeping is a cancellation point, and neither fork nor dlopen is one. */
    const int saved = errno;
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    while (*count > most && clock_ms() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    pthread_setcancelstate(cancelling, NULL);
    errno = saved;
    return clock_ms() < deadline;
}

void fork_gate_enter(void)
{
    if (add_to_depth(1))
        return;
    threads_inside++;
    if (!forks_waiting)
        return;
    const int64_t deadline = clock_ms() + ENTRY_PATIENCE_MS;
    for (bool in_time = true; in_time && forks_waiting; threads_inside++) {
        threads_inside--;
        in_time = wait_for_count(&forks_waiting, 0, deadline);
    }
}

void fork_gate_leave(void)
{
    if (add_to_depth(-1) <= 1)
        threads_inside--;
}

/* The forking thread counts as inside meanwhile, so that other fork handlers may call mcaload. */
static void close_gate(void)
{
    const bool was_inside = add_to_depth(1) > 0;
    forks_waiting++;
    wait_for_count(&threads_inside, was_inside, clock_ms() + FORK_PATIENCE_MS);
}

static void open_in_parent(void)
{
    add_to_depth(-1);
    forks_waiting--;
}

static void open_in_child(void)
{
    threads_inside = add_to_depth(-1) > 1;
    forks_waiting = 0;
}

__attribute__((constructor)) static void register_handlers(void)
{
    has_depth_key = pthread_key_create(&depth_key, NULL) == 0;
    (void)pthread_atfork(close_gate, open_in_parent, open_in_child);
}

void gated_lock(pthread_mutex_t *lock)
{
    fork_gate_enter();
    pthread_mutex_lock(lock);
}

void gated_unlock(pthread_mutex_t *lock)
{
    pthread_mutex_unlock(lock);
    fork_gate_leave();
}

void *gated_dlopen(const char *name, int flags)
{
    fork_gate_enter();
    void *handle = dlopen(name, flags);
    fork_gate_leave();
    return handle;
}

void *gated_dlmopen(Lmid_t space, const char *name, int flags)
{
    fork_gate_enter();
    void *handle = dlmopen(space, name, flags);
    fork_gate_leave();
    return handle;
}

int gated_iterate_phdr(int (*visit)(struct dl_phdr_info *info, size_t size, void *data), void *data)
{
    fork_gate_enter();
    const int result = dl_iterate_phdr(visit, data);
    fork_gate_leave();
    return result;
}
