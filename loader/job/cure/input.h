/* Gives each run of a command the same standard input. A file is rewound. A pipe is read only as
 * far as some run takes it, and that much is kept. A terminal is not passed on. */
#ifndef JOB_CURE_INPUT_H
#define JOB_CURE_INPUT_H

#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

typedef struct replayed_input {
    off_t start; /* in a file; -1 for anything else */
    FILE *kept;  /* what has been read of a pipe; NULL for anything else */
    off_t size;
    bool ended; /* the pipe has */

    int feed;  /* to the present run, or -1 */
    off_t fed; /* so far */
} replayed_input;

/* Returns 0, or errno. Call input_close() in either case. */
int input_open(replayed_input *input);
void input_close(const replayed_input *input);

/* Returns a new descriptor for a run to read, or -1 with errno. */
int input_begin_run(replayed_input *input);

/* Returns what to poll for, which may be nothing. When that is ready, call input_advance(); it
 * returns 0, or errno. */
struct pollfd input_wanted(const replayed_input *input);
int input_advance(replayed_input *input);

void input_end_run(replayed_input *input);

#endif
