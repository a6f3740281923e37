/* The parser of pins files. */
#include "support.h"

#include "audit/pin/format.h"
#include "base/arena.h"

#include <string.h>

#define ID_A "build-id:00112233445566778899aabbccddeeff00112233"
#define ID_B "digest:0123456789abcdef"
#define START "mcaload-pins 1\nfile a.so " ID_A "\n"
#define SECOND "mcaload-pins 2\nfile a.so " ID_A " /opt/a.so\n"

static arena memory;

static bool parse(const char *content, size_t size, pin_set *set, pin_damage *damage)
{
    arena_free(&memory);
    char *copy = memcpy(arena_alloc(&memory, size + 1, 1), content, size);
    return pin_set_parse("pins", copy, size, arena_alloc(&memory, pin_set_room(copy, size), 1), set,
                         damage);
}

static const char sound[] = "# why\n" START "  file a.so#2 " ID_B " # /opt/other/a.so\n\n"
                            "pin a.so f@V1 -> a.so#2@V2\n"
                            "pin a.so\tf -> a.so\n"
                            "pin a.so#2 odd\\x20\\x40name -> a.so#2\nend";

TEST(a_pin_is_found_by_build_symbol_and_version)
{
    pin_set set;
    pin_damage damage;
    assert_true(parse(sound, strlen(sound), &set, &damage));
    const pin_file *first = pin_set_match(&set, "/moved/a.so", NULL, ID_A);
    const pin_file *second = pin_set_match(&set, "a.so.1.2", "a.so", ID_B);
    assert_true(first && second && first != second);
    assert_ptr_equal(pin_set_match(&set, "0-cached-copy", NULL, ID_A), first);
    assert_null(pin_set_match(&set, "a.so", NULL, "digest:0123456789abcdee"));

    assert_ptr_equal(pin_set_find(&set, first, "f", "V1")->definer, second);
    assert_string_equal(pin_set_find(&set, first, "f", "V1")->definition_version, "V2");
    assert_ptr_equal(pin_set_find(&set, first, "f", NULL)->definer, first);
    assert_null(pin_set_find(&set, first, "f", "V2"));
    assert_null(pin_set_find(&set, second, "f", NULL));
    assert_non_null(pin_set_find(&set, second, "odd @name", NULL));
}

TEST(a_file_that_is_cut_anywhere_is_refused)
{
    for (size_t size = 0; size < strlen(sound); size++) {
        pin_set set;
        pin_damage damage;
        assert_false(parse(sound, size, &set, &damage));
        assert_int_equal(set.pin_count, 0);
    }
}

TEST(damage_is_named_with_its_line)
{
    static const struct {
        const char *content, *cause;
        size_t line;
    } rows[] = {
        {"\npins 1\nend\n", "does not start with", 2},
        {"mcaload-pins 10\nend\n", "format version", 1},
        {START "file a.so " ID_B "\nend\n", "listed twice", 3},
        {START "file a.so#2 " ID_A "\nend\n", "listed twice", 3},
        {START "file b.so digest:0123\nend\n", "an identity is", 3},
        {START "file b.so digest:0123456789abcdeg\nend\n", "an identity is", 3},
        {START "file b.so\nend\n", "expected 'file", 3},
        {START "pin a.so f -> b.so\nend\n", "no earlier 'file' line", 3},
        {START "pin a.so f a.so\nend\n", "expected 'pin", 3},
        {START "pin a.so f -> a.so and more\nend\n", "expected 'pin", 3},
        {START "pin a.so f@ -> a.so\nend\n", "empty", 3},
        {START "pin a.so f\\x00 -> a.so\nend\n", "backslash", 3},
        {START "pin a.so f\\x4 -> a.so\nend\n", "backslash", 3},
        {START "pin a.so f -> a.so\npin a.so f -> a.so\nend\n", "pinned twice", 4},
        {START "unpin\nend\n", "a line must start", 3},
        {START "\r\n\rpin a.so f -> a.so\rpin a.so g -> a.so\runpin\r", "a line must start", 7},
        {START "skip a.so\nend\n", "needs 'mcaload-pins 2'", 3},
        {START "file b.so " ID_B " /b.so\nend\n", "expected 'file", 3},
        {SECOND "file b.so " ID_B " b.so\nend\n", "start with a slash", 3},
        {SECOND "keep b.so\nend\n", "no earlier 'file' line", 3},
        {SECOND "keep a.so a.so\nend\n", "take one file", 3},
        {SECOND "global a.so\nlocal a.so\nend\n", "both global and local", 4},
        {START "end\n" START, "more after 'end'", 4},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        pin_set set;
        pin_damage damage;
        assert_false(parse(rows[i].content, strlen(rows[i].content), &set, &damage));
        assert_has(damage.cause, rows[i].cause);
        assert_int_equal(damage.line, rows[i].line);
    }
}
