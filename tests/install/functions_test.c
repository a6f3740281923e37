/* mcaload_add_component() and mcaload_add_check(), as another project sees them. */
#include "install.h"

#define PLAIN "CFLAGS= CXXFLAGS=; "

static void write_component(const char *file, const char *more)
{
    write_file(file, formatted("#include <mcaload/component.h>\n%s\n"
                               "MCALOAD_MANIFEST(kit, one, \"1\", 1, 10, \"One\");\n"
                               "MCALOAD_ENTRY(kit, one, NULL, NULL, NULL, NULL);\n",
                               more));
}

TEST(a_cpp_component_with_a_static_library_has_one_export)
{
    write_file("helper.cpp", "int helper() { return 1; }\n");
    write_component("one.cpp", "#include <map>\n#include <string>\nint helper();\n"
                               "std::map<std::string, int> table = {{\"one\", helper()}};");
    const char *exports = step("install_and_move; " PLAIN "project CXX <<END\n"
                               "set(CMAKE_POSITION_INDEPENDENT_CODE ON)\n"
                               "add_library(helper STATIC helper.cpp)\n"
                               "mcaload_add_component(kit one SOURCES one.cpp)\n"
                               "target_link_libraries(mca_kit_one helper)\nEND\n"
                               "exports_of build/mca_kit_one.so");
    assert_string_equal(exports, "mcaload_entry_kit_one\n");
    assert_lacks(step("readelf -d build/mca_kit_one.so"), "libmcaload");
}

static void expect_refusal(const char *arguments, const char *message)
{
    const ran result = sh(HELPERS PLAIN "echo 'mcaload_add_component(%s)' | project C", arguments);
    assert_int_not_equal(result.status, 0);
    assert_has(result.err, message);
}

TEST(mistakes_fail_the_build_and_say_why)
{
    step("install_and_move");
    write_component("one.c", "");
    write_component("loose.c", "int nowhere(void); int call(void) { return nowhere(); }");
    expect_refusal("kit one SOURCES loose.c", "nowhere");
    expect_refusal("kit two SOURCES one.c", "mcaload_entry_kit_two");
    expect_refusal("my_kit one SOURCES one.c", "Cannot name a component my_kit/one");
    expect_refusal("kit one one.c", "Write mcaload_add_component(");
}

TEST(the_check_fails_on_a_clash_and_takes_options)
{
    const char *results =
        step("install_and_move\n"
             "for name in a b; do\n"
             "    echo \"int same(void) { return 1; } int $name(void) { return same(); }\" |\n"
             "        plugin $name\n"
             "done\n"
             "project C <<END\nenable_testing()\nmcaload_add_check(both ../plugins)\n"
             "mcaload_add_check(one ../plugins coll=^b)\nEND\n"
             "! ctest --test-dir build --output-on-failure");
    assert_has(results, "[sibling-capture]");
    assert_has(results, "1 tests failed out of 2");
    assert_has(results, "1 - both (Failed)");
}
