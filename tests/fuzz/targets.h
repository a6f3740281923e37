/* Each feeds arbitrary bytes to one reader, which must neither crash, hang nor leak. They write to
 * the working directory. The result says whether the bytes were accepted. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef bool fuzz_target(const uint8_t *bytes, size_t size);
fuzz_target fuzz_elf, fuzz_manifest, fuzz_cache, fuzz_settings, fuzz_baseline;

#endif
