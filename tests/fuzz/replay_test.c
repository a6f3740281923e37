/* Runs the fuzz targets, briefly and with no fuzzer: on the seeds, on damaged copies of them, and
 * on each input that once broke something (findings/<target>/). */
#include "support.h"
#include "targets.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST = 1 << 20,
    DAMAGED_COPIES = 60
};

/* A copy of exactly that size, so that a sanitizer sees any read past it. */
static bool feed(fuzz_target *target, const uint8_t *bytes, size_t size, unsigned damage)
{
    uint8_t *copy = malloc(size + !size);
    assert_non_null(copy);
    memcpy(copy, bytes, size);
    for (unsigned i = 0; size && i < damage; i++)
        copy[(size_t)random() % (size < 2048 || i % 2 ? size : 2048)] = (uint8_t)random();
    const bool accepted = target(copy, damage % 7 == 6 ? size / 2 : size);
    free(copy);
    return accepted;
}

/* The number of files that were accepted as they are. */
static size_t replay(fuzz_target *target, const char *pattern, unsigned damaged_copies)
{
    static uint8_t bytes[LARGEST];
    size_t accepted = 0;
    glob_t files;
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "r");
        assert_non_null(file);
        const size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        accepted += feed(target, bytes, size, 0);
        for (unsigned copy = 0; copy < damaged_copies; copy++)
            feed(target, bytes, size, 1 + copy % 8);
    }
    globfree(&files);
    return accepted;
}

TEST(seeds_are_accepted_and_damage_is_survived)
{
    static const struct {
        const char *name;
        fuzz_target *target;
    } targets[] = {{"elf", fuzz_elf},
                   {"manifest", fuzz_manifest},
                   {"cache", fuzz_cache},
                   {"settings", fuzz_settings},
                   {"baseline", fuzz_baseline}};
    must("SEED_CASES='unversioned-ref-gets-compat copy-reloc-size'; . "
         "\"$SOURCE_DIR/tests/fuzz/seeds.sh\"");
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        const char *name = targets[i].name;
        const size_t count = count_of(must("ls seeds/%s", name), "\n");
        assert_true(count > 0);
        assert_int_equal(replay(targets[i].target, formatted("seeds/%s/*", name), DAMAGED_COPIES),
                         count);
        replay(targets[i].target, formatted(SOURCE_DIR "/tests/fuzz/findings/%s/*", name), 0);
    }
}
