#ifndef BENCH_SELECT_TIMING_H
#define BENCH_SELECT_TIMING_H

#include <stdio.h>
#include <time.h>

static inline double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Prints the time since `start`, and the module's answer, which is its priority. */
static inline int report(double start, const void *module)
{
    const double elapsed = microseconds() - start;
    size_t (*const *measure)(const char *) = module;
    printf("%.0f %zu\n", elapsed, (*measure)(""));
    return 0;
}

#endif
