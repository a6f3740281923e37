/* Runs the fuzz targets, briefly and with no fuzzer: on the seeds, on damaged copies of them, and
 * on each input that once broke something (findings/<target>/). */
#include "support.h"
#include "target.h"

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

static struct {
    const char *name;
    fuzz_target *run;
} targets[MOST_TESTS];
static size_t target_count;

static void seeds_are_accepted_and_damage_is_survived(void)
{
    const char *name = test_name();
    size_t at = 0;
    while (strcmp(targets[at].name, name) != 0)
        at++;
    must("SEED_CASES='unversioned-ref-gets-compat copy-reloc-size'\n"
         ". \"$SOURCE_DIR/tests/fuzz/seeds.sh\"; make_seeds %s",
         name);
    const size_t count = count_of(must("ls seeds"), "\n");
    assert_true(count > 0);
    assert_int_equal(replay(targets[at].run, "seeds/*", DAMAGED_COPIES), count);
    replay(targets[at].run, formatted(SOURCE_DIR "/tests/fuzz/findings/%s/*", name), 0);
}

/* Each target is a test of its own name. */
void fuzz_target_add(const char *name, fuzz_target *target)
{
    add_test(name, seeds_are_accepted_and_damage_is_survived, 0);
    targets[target_count].name = name;
    targets[target_count++].run = target;
}
