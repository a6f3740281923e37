/* What every test program shares: a scratch directory for each test, and a shell to build real
 * shared objects and run real programs in it. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Defines a test. It starts in a fresh directory, which is also $HOME, with no MCA variables set.
 * main() is supplied: it runs the tests in the order of their definition, or only those whose names
 * match its argument, a cmocka pattern. KEEP_SCRATCH=1 leaves the directories behind. */
#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        add_test(#name, name, __LINE__);                                                           \
    }                                                                                              \
    static void name(void)

enum {
    MOST_TESTS = 256 /* in one program */
};

void add_test(const char *name, void (*body)(void), int line);

/* The name and the line of the test that is running. */
const char *test_name(void);
int test_line(void);

/* Skips the test, which needs `what`, and logs that for report-skips. cmocka's own skip() would
 * not be counted. */
void skip_without(const char *what);
#undef skip

/* Strings from these functions live until the test ends. */
typedef struct ran {
    int status; /* 128 + the signal, if one ended it */
    const char *out, *err;
} ran;

/* Runs a shell script after prelude.sh, which lists the helpers and variables. A script that takes
 * over two minutes is killed. */
__attribute__((format(printf, 1, 2))) ran sh(const char *format, ...);

/* The same under `set -e`; the test fails unless the script succeeds. Gives standard output. */
#define must(...) must_at(__FILE__, __LINE__, __VA_ARGS__)
__attribute__((format(printf, 3, 4))) const char *must_at(const char *file, int line,
                                                          const char *format, ...);

/* Fails or skips the test if the script that gave `result` did so through assertions.sh, and fails
 * it if the script's status is not 0. */
void assert_script_at(const char *file, int line, ran result);

__attribute__((format(printf, 1, 2))) const char *formatted(const char *format, ...);
const char *scratch(void); /* the test's directory, as a real path */
void write_file(const char *path, const char *content);
const char *read_file(const char *path);
size_t count_of(const char *text, const char *part);

#define assert_has(text, part) assert_part_at(__FILE__, __LINE__, text, part, true)
#define assert_lacks(text, part) assert_part_at(__FILE__, __LINE__, text, part, false)
#define assert_status(result, expected) assert_status_at(__FILE__, __LINE__, result, expected)
void assert_part_at(const char *file, int line, const char *text, const char *part, bool present);
void assert_status_at(const char *file, int line, ran result, int expected);

#endif
