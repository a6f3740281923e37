/* What glibc's loader really binds: truth.sh, for tests in C. */
#ifndef TESTS_CHECK_TRUTH_H
#define TESTS_CHECK_TRUTH_H

#include "support.h"

/* Starts a script that uses the helpers of naive.sh. */
#define NAIVE ". \"$SOURCE_DIR/tests/check/naive.sh\"\n"

typedef struct binding {
    const char *referrer, *symbol, *version, *definer;
} binding;

typedef struct truth {
    const binding *bindings; /* sorted and distinct */
    size_t count;
    size_t refusals;
} truth;

/* `files` are shell words. Valid until the next call. */
truth ask_loader(const char *mode, const char *files);

/* Fails unless --bindings predicts just what the loader does, refusals included. */
truth assert_predicted(const char *mode, const char *files);

/* Where a symbol of the file of that name binds, relative to the scratch directory; or "". */
const char *definer_of(truth real, const char *referrer, const char *symbol);

const char *file_name(const char *path);

#endif
