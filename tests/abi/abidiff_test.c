/* The binaries against their stored descriptions. After an addition, run ./regenerate. */
#include "support.h"

#define STORED "$SOURCE_DIR/tests/abi/"

static ran compare(const char *stored, const char *describe)
{
    if (sh("command -v abidiff").status != 0) {
        print_message("abidiff is not installed\n");
        skip();
    }
    must(". " STORED "describe.sh; %s >now.abi", describe);
    return sh("abidiff " STORED "%s.abi now.abi", stored);
}

static void compare_library(const char *name)
{
    if (sh("readelf -S $BUILD_DIR/lib/%s.so | grep -q debug_info", name).status != 0) {
        print_message("this build has no debug information\n");
        skip();
    }
    assert_status(compare(name, formatted("describe_library %s", name)), 0);
}

TEST(libmcaload_is_as_described)
{
    compare_library("libmcaload");
}

TEST(libmcaload_coll_is_as_described)
{
    compare_library("libmcaload-coll");
}

TEST(the_reference_component_is_as_described)
{
    assert_status(compare("component", "describe_component $SOURCE_DIR/include"), 0);
}

/* Applies a sed script to a copy of the headers, and expects abidiff to name `what`. */
static void expect_noticed(const char *edit, const char *what)
{
    must("cp -r $SOURCE_DIR/include .; sed -i '%s' include/mcaload/*.h", edit);
    const ran result = compare("component", "describe_component $PWD/include");
    assert_true(result.status & 4);
    assert_has(result.out, what);
}

TEST(a_change_to_the_entry_table_is_noticed)
{
    expect_noticed("s/^    void (.close)(void .state);/& void *extra;/", "extra");
    expect_noticed("s/^    const char .framework;/const char *name, *framework;/;"
                   "/^    const char .name;/d",
                   "offset changed");
}

TEST(a_change_behind_a_callback_is_noticed)
{
    expect_noticed("s/^    int priority; .. arrives.*/long priority;/", "mcaload_answer");
    expect_noticed("s/^    unsigned offers; .*/float offers;/", "mcaload_coll_module");
}

TEST(the_descriptions_hold_no_path_and_no_private_member)
{
    assert_string_equal(sh("grep -E \"='[^']*/|arena\" " STORED "*.abi").out, "");
    assert_has(must("cat " STORED "libmcaload.abi"), "name='mcaload_context_options' size-in-bits");
}
