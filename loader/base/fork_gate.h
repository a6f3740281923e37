/* Makes fork() wait while another thread of mcaload holds a lock, its own or the loader's. The
 * child would inherit such a lock with no thread to release it. Any thread may call, and calls may
 * nest. */
#ifndef BASE_FORK_GATE_H
#define BASE_FORK_GATE_H

#include <link.h>
#include <pthread.h>

/* A fork waits, for a second at most, until every thread that has entered has left. */
void fork_gate_enter(void);
void fork_gate_leave(void);

/* Each makes the call of libc that it is named for, inside the gate. */
void gated_lock(pthread_mutex_t *lock);
void gated_unlock(pthread_mutex_t *lock);
void *gated_dlopen(const char *name, int flags);
void *gated_dlmopen(Lmid_t space, const char *name, int flags);
int gated_iterate_phdr(int (*visit)(struct dl_phdr_info *info, size_t size, void *data),
                       void *data);

#endif
