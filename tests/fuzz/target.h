/* A fuzz target feeds arbitrary bytes to one reader, which must neither crash, hang nor leak. It is
 * two files, which the build, tests/fuzz/run and the replay test find by themselves:
 *
 *   targets/NAME.c    defines FUZZ_TARGET(NAME)
 *   targets/NAME.sh   writes inputs that the target accepts into seeds/; see seeds.sh */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Says whether the bytes were accepted. It may write to the working directory. */
typedef bool fuzz_target(const uint8_t *bytes, size_t size);

#define FUZZ_TARGET(name)                                                                          \
    static fuzz_target fuzz_##name;                                                                \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        fuzz_target_add(#name, fuzz_##name);                                                       \
    }                                                                                              \
    static bool fuzz_##name(const uint8_t *bytes, size_t size)

/* Supplied by what drives the targets: entry.c or replay_test.c. */
void fuzz_target_add(const char *name, fuzz_target *target);

void fuzz_write_file(const char *path, const uint8_t *bytes, size_t size);

/* Aborts unless the text is UTF-8 with no control character but newline. */
void fuzz_require_printable(const char *text);

#endif
