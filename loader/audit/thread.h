/* The first thread's control block, with the static TLS beside it and its dtv. ld.so has made them
 * for the program alone. All this is for start-up only, while no other thread exists and no
 * variable in static TLS has its value yet. */
#ifndef AUDIT_THREAD_H
#define AUDIT_THREAD_H

#include "audit/loader.h"

enum {
    RSEQ_LEAST_BYTES = 32 /* of an rseq area, and its least alignment */
};

/* `alignment` is a power of two. */
static inline uintptr_t round_up(uintptr_t value, size_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

typedef struct thread_layout {
    size_t counted_size;  /* how much of ld.so's size of static TLS is the control block's */
    uintptr_t *first_dtv; /* the word in which ld.so remembers the first dtv */
    bool rseq_in_tls;     /* as from glibc 2.41; else any rseq area is in the control block */
} thread_layout;

/* Measures the control block, given the size and alignment of static TLS that ld.so has chosen.
 * Returns NULL if the thread is not as expected; thread_provide() may not be called then. */
const thread_layout *thread_inspect(const loader_state *state, size_t static_size,
                                    size_t alignment);

typedef struct thread_needs {
    size_t room, alignment; /* of static TLS */
    size_t modules;
    size_t rseq_offset; /* from the origin, like a block's; 0 if the area is not in static TLS */
} thread_needs;

/* Meets the needs, by moving the control block if it must. After false, the thread is still good
 * for its earlier needs. */
bool thread_provide(const thread_needs *needs);

#endif
