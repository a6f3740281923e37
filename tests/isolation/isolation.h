/* Scripts that start with this folder's prelude. */
#ifndef TESTS_ISOLATION_H
#define TESTS_ISOLATION_H

#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRELUDE ". \"$SOURCE_DIR/tests/isolation/prelude.sh\"\n"
#define script(...) must(PRELUDE __VA_ARGS__)

/* Runs fixtures/scripted_host.c, which lists the steps, and gives what it printed. */
#define host(...) script("host " __VA_ARGS__)

/* Of the library under test, which for a trial is not this build's. */
#define SANITIZED (*SANITIZE && !getenv("TARGET_BUILD_DIR"))
#define THREAD_SANITIZED (SANITIZED && strstr(SANITIZE, "thread"))

#define skip_unless(condition, what)                                                               \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("skipped: this needs %s\n", what);                                              \
            skip();                                                                                \
        }                                                                                          \
    } while (0)

#endif
