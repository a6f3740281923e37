#include "support.h"

#include "base/error.h"
#include "base/file.h"
#include "base/map.h"
#include "base/replace.h"
#include "base/words.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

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

TEST(filtering_an_array_keeps_the_order_and_asks_once_about_each_item)
{
    arena memory = {0};
    string_vec names = {0};
    int asked = 0;
    VEC_KEEP(name, &names, ++asked);
    assert_int_equal(names.count, 0);
    names = text_split(&memory, "xa b xc xd e f xg", " ");
    VEC_KEEP(name, &names, ++asked && **name != 'x');
    assert_string_equal(words_join(&memory, &names, " "), "b e f");
    assert_int_equal(asked, 7);
    VEC_KEEP(name, &names, **name == 'x');
    assert_int_equal(names.count, 0);
    arena_free(&memory);
}

TEST(a_map_makes_a_zeroed_value_once_for_each_key)
{
    arena memory = {0};
    map table = {0};
    bool fresh = false;
    long *first = map_obtain(&memory, &table, "ab", 2, sizeof *first, &fresh);
    assert_true(fresh);
    assert_int_equal(*first, 0);
    assert_ptr_equal(map_obtain(&memory, &table, "abc", 2, sizeof *first, &fresh), first);
    assert_false(fresh);
    assert_ptr_not_equal(map_obtain(&memory, &table, "abc", 3, sizeof *first, NULL), first);
    assert_null(map_obtain(&memory, &table, "huge", 4, SIZE_MAX, &fresh));
    assert_false(fresh);
    assert_null(map_get_string(&table, "huge"));
    arena_free(&memory);
}

/* AddressSanitizer would otherwise end the process when malloc fails. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}

TEST(a_map_that_cannot_store_a_key_returns_no_value)
{
    static char key[4 << 20];
    arena memory = {0};
    map table = {0};
    bool fresh = true;
    struct rlimit usual;
    assert_non_null(map_obtain(&memory, &table, "small", 5, 8, NULL));
    assert_int_equal(getrlimit(RLIMIT_AS, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){0, usual.rlim_max}), 0);
    const void *value = map_obtain(&memory, &table, key, sizeof key, 8, &fresh);
    assert_int_equal(setrlimit(RLIMIT_AS, &usual), 0);
    assert_null(value);
    assert_false(fresh);
    arena_free(&memory);
}

TEST(words_are_split_joined_counted_and_listed)
{
    arena memory = {0};
    string_vec words = words_split(&memory, ":a,,b:c,d,", ",:");
    assert_string_equal(words_join(&memory, &words, "--"), "a--b--c--d");
    assert_string_equal(words_list(&memory, &words, 4), "a, b, c and d");
    assert_string_equal(words_list(&memory, &words, 3), "a, b, c and 1 more");
    assert_string_equal(words_list(&memory, &words, 1), "a and 3 more");
    words.count = 1;
    assert_string_equal(words_list(&memory, &words, 6), "a");
    words = words_split(&memory, ",,", ",");
    assert_string_equal(words_list(&memory, &words, 6), "");
    assert_string_equal(words_join(&memory, &words, ","), "");
    assert_string_equal(words_count(&memory, 0, "file"), "0 files");
    assert_string_equal(words_count(&memory, 1, "file"), "1 file");
    arena_free(&memory);
}

TEST(a_file_is_read_whole_up_to_the_limit)
{
    arena memory = {0};
    must("seq 500000 >long; : >empty");
    const char *expected = must("cat long");
    const size_t size = strlen(expected);
    for (int is_text = 0; is_text < 2; is_text++) {
        __typeof__(file_read) *reader = is_text ? file_read_text : file_read;
        const file_content all = reader(&memory, "long", size);
        assert_int_equal(all.error, 0);
        assert_int_equal(all.size, size);
        assert_string_equal(all.bytes, expected);
        assert_int_equal(reader(&memory, "long", SIZE_MAX).size, size);
        assert_int_equal(reader(&memory, "long", size - 1).error, FILE_TOO_LARGE);
        assert_string_equal(reader(&memory, "long", 4).bytes, "1\n2\n");
        assert_int_equal(reader(&memory, "empty", 0).error, 0);
        assert_string_equal(reader(&memory, "empty", 9).bytes, "");
        /* Its size reads as 0, and it is longer than the first guess. */
        const file_content maps = reader(&memory, "/proc/self/smaps", SIZE_MAX);
        assert_true(maps.size > 4096);
        assert_has(maps.bytes, "[stack]");
    }
    arena_free(&memory);
}

TEST(the_start_of_a_large_file_costs_no_more_memory_than_its_length)
{
    arena memory = {0};
    must("truncate -s 1G large");
    assert_int_equal(file_read(&memory, "large", 100).size, 100);
    assert_true(memory.total < 4096);
    arena_free(&memory);
}

TEST(text_loses_its_byte_order_mark_and_may_hold_no_nul)
{
    arena memory = {0};
    write_file("marked", "\xef\xbb\xbfx\xff");
    assert_string_equal(file_read_text(&memory, "marked", 9).bytes, "x\xff");
    assert_int_equal(file_read_text(&memory, "marked", 9).size, 2);
    assert_int_equal(file_read(&memory, "marked", 9).size, 5);
    must("seq 500000 >late; head -c 1 /dev/zero >>late");
    assert_int_equal(file_read_text(&memory, "late", SIZE_MAX).error, FILE_NOT_TEXT);
    assert_int_equal(file_read(&memory, "late", SIZE_MAX).error, 0);
    arena_free(&memory);
}

TEST(what_is_no_regular_file_is_refused_with_the_cause)
{
    arena memory = {0};
    must("mkfifo pipe; ln -s absent dangling");
    assert_int_equal(mknod("socket", S_IFSOCK | 0600, 0), 0);
    assert_int_equal(file_read(&memory, "pipe", 9).error, FILE_NOT_REGULAR);
    assert_int_equal(file_read(&memory, "socket", 9).error, FILE_NOT_REGULAR);
    assert_int_equal(file_read(&memory, ".", 9).error, EISDIR);
    assert_string_equal(file_error_text(&memory, EISDIR), "it is a directory");
    const file_content absent = file_read_text(&memory, "absent", 9);
    const file_content dangling = file_read_text(&memory, "dangling", 9);
    assert_true(absent.error == ENOENT && !absent.is_link && !*absent.bytes);
    assert_true(dangling.error == ENOENT && dangling.is_link);
    assert_false(memory.failed);
    arena_free(&memory);
}

static text text_of(arena *memory, const char *string)
{
    text content = {.memory = memory};
    text_add(&content, "%s", string);
    return content;
}

TEST(writing_waits_for_a_full_pipe_that_does_not_block)
{
    arena memory = {0};
    const text content = text_of(&memory, must("seq 100000 | tee expected"));
    FILE *reader = popen("sleep 0.1; cat >received", "w");
    assert_int_equal(fcntl(fileno(reader), F_SETFL, O_NONBLOCK), 0);
    assert_int_equal(file_write(fileno(reader), &content), 0);
    assert_int_equal(pclose(reader), 0);
    must("cmp expected received");
    assert_int_equal(file_write(-1, &content), EBADF);
    arena_free(&memory);
}

TEST(replacing_a_file_keeps_its_mode_and_a_link_to_it_and_leaves_no_draft)
{
    arena memory = {0};
    const text content = text_of(&memory, "new");
    must("mkdir d d/folder; cd d; printf old >file; chmod 640 file; ln -s file link; ln file held");
    assert_int_equal(replace_file(&memory, "d/link", &content), 0);
    assert_string_equal(must("cat d/file d/held; stat -c %%a d/file; readlink d/link"),
                        "newold640\nfile\n");
    assert_int_equal(replace_file(&memory, "d/fresh", &content), 0);
    assert_int_equal(replace_file(&memory, "d/folder", &content), EISDIR);
    assert_int_equal(replace_file(&memory, "d/absent/file", &content), ENOENT);
    assert_string_equal(must("ls -A d"), "file\nfolder\nfresh\nheld\nlink\n");
    arena_free(&memory);
}

static bool is_blocked(int number)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}

TEST(signals_wait_while_a_draft_exists)
{
    arena memory = {0};
    const text content = text_of(&memory, "new");
    replace_draft draft;
    assert_int_equal(replace_begin(&memory, "file", &content, &draft), 0);
    const bool was_blocked = is_blocked(SIGTERM);
    assert_string_equal(file_read(&memory, draft.path, 9).bytes, "new");
    replace_end(&draft);
    assert_true(was_blocked && !is_blocked(SIGTERM));
    assert_int_equal(file_read(&memory, draft.path, 9).error, ENOENT);
    assert_int_equal(file_read(&memory, "file", 9).error, ENOENT);
    arena_free(&memory);
}
