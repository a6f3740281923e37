/* Makes fork() wait while another thread of mcaload holds a lock, its own or the loader's. The
 * child would inherit such a lock with no thread to release it. Any thread may call, and calls may
 * nest. */
#ifndef BASE_FORK_GATE_H
#define BASE_FORK_GATE_H

#include <link.h>
#include <pthread.h>

/* A fork waits for the code between these two, for a second at most. */
void fork_gate_enter(void);
void fork_gate_leave(void);

/* These are the usual calls, made inside the gate. */
void gated_lock(pthread_mutex_t *lock);
void gated_unlock(pthread_mutex_t *lock);
void *gated_dlopen(const char *name, int flags);
void *gated_dlmopen(Lmid_t space, const char *name, int flags);
int gated_iterate_phdr(int (*visit)(struct dl_phdr_info *info, size_t size, void *data),
                       void *data);

#endif
