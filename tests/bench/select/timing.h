#ifndef BENCH_SELECT_TIMING_H
#define BENCH_SELECT_TIMING_H

#include <stdio.h>
#include <time.h>

/* In microseconds. On a busy machine the longest task is interrupted most, which flatters the
 * shorter ones by the wall clock; processor time does not. */
typedef struct moment {
    double wall, processor;
} moment;

static inline double microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static inline moment this_moment(void)
{
    return (moment){microseconds(CLOCK_MONOTONIC), microseconds(CLOCK_THREAD_CPUTIME_ID)};
}

/* Prints the times since `start`, and the module's answer, which is its priority. */
static inline int report(moment start, const void *module)
{
    const moment end = this_moment();
    size_t (*const *measure)(const char *) = module;
    printf("%.0f %.0f %zu\n", end.wall - start.wall, end.processor - start.processor,
           (*measure)(""));
    return 0;
}

#endif
