#include "support.h"

#include "base/error.h"
#include "base/map.h"

#include <string.h>

TEST(arrays_and_maps_keep_what_they_are_given_as_they_grow)
{
    arena memory = {0};
    string_vec names = {0};
    map table = {0};
    for (int i = 0; i < 5000; i++) {
        assert_true(VEC_PUSH(&memory, &names, text_format(&memory, "name%d", i)));
        assert_true(map_put_string(&memory, &table, names.items[i], (char *)names.items[i]));
    }
    VEC_EACH(name, &names)
        assert_ptr_equal(map_get_string(&table, *name), *name);
    assert_null(map_get_string(&table, "name5000"));
    assert_false(map_add(&memory, &table, "name7", 5));
    assert_false(memory.failed);
    arena_free(&memory);
}

TEST(an_impossible_size_marks_the_arena_as_failed)
{
    arena memory = {0};
    assert_null(arena_alloc(&memory, SIZE_MAX / 2, 4));
    assert_true(memory.failed);
}

TEST(controls_and_invalid_bytes_are_spelt_out)
{
    arena memory = {0};
    assert_string_equal(text_printable(&memory, "caf\xc3\xa9\n\x1b[2J\xff\xc2\x9b\xed\xa0\x80"),
                        "caf\xc3\xa9\\x0a\\x1b[2J\\xff\\xc2\\x9b\\xed\\xa0\\x80");
    arena_free(&memory);
}

TEST(a_long_message_is_cut_at_a_whole_character)
{
    char out[9];
    text_escape_into(out, sizeof out, "abcd\xc3\xa9\xc3\xa9\xc3\xa9");
    assert_string_equal(out, "abcd...");
}

TEST(option_structs_may_be_older_or_newer_than_the_library)
{
    size_t ours[2] = {9, 9};
    mcaload_error error;
    assert_int_equal(options_copy(ours, sizeof ours, (size_t[]){8}, "t", &error), MCALOAD_OK);
    assert_int_equal(ours[1], 0);
    assert_int_equal(options_copy(ours, sizeof ours, (size_t[]){24, 5, 0}, "t", &error),
                     MCALOAD_OK);
    assert_int_equal(ours[1], 5);
    assert_int_equal(options_copy(ours, sizeof ours, (size_t[]){24, 5, 1}, "t", &error),
                     MCALOAD_ERR_USAGE);
    assert_int_equal(options_copy(ours, sizeof ours, (size_t[]){0}, "t", &error),
                     MCALOAD_ERR_USAGE);
    assert_has(error.message, "set .size = sizeof(t)");
}
