/* Time that never jumps, counted from an arbitrary moment. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <time.h>

static inline double clock_seconds(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline long long clock_ms(void)
{
    return (long long)(clock_seconds() * 1000);
}

#endif
