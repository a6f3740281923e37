/* usage: measure RUNS COMMAND...
 * Writes the median wall time in milliseconds and the peak memory in KiB to descriptor 3. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_RUNS = 1000
};

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    static double times[MOST_RUNS];
    const long runs = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (runs < 1 || runs > MOST_RUNS)
        return 2;
    struct rusage usage = {0};
    for (long run = 0; run < runs; run++) {
        const double start = milliseconds();
        pid_t child;
        int status;
        if (posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
            wait4(child, &status, 0, &usage) != child || !WIFEXITED(status))
            return 1;
        times[run] = milliseconds() - start;
    }
    qsort(times, (size_t)runs, sizeof *times, compare);
    dprintf(3, "%.2f %ld\n", times[runs / 2], usage.ru_maxrss);
    return 0;
}
