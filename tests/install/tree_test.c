/* An installed tree, used after it has been moved. */
#include "install.h"

TEST(a_moved_command_finds_its_own_components_and_site_files)
{
    step("install_and_move; mkdir moved/etc; echo coll=^sm >moved/etc/mcaload-mca-params.conf");
    const char *listing = step("mcaload --list coll");
    assert_has(listing, formatted("Components in %s/moved/lib", scratch()));
    assert_has(listing, "moved/etc/mcaload-mca-params.conf");
    assert_has(step("mcaload --load coll"), "2 loaded, 0 errors");
    step("mcaload --check \"$(pkg-config --variable=componentdir mcaload)\" --strict");
}

TEST(nothing_installed_points_back_at_the_checkout_or_the_first_prefix)
{
    step("install_and_move; cd moved; test -f share/man/man1/mcaload.1\n"
         "test -f share/bash-completion/completions/mcaload; test -f share/doc/mcaload/copyright");
    const char *facts = step("find moved -type f '(' -name '*.so*' -o -path '*/bin/*' ')' "
                             "-exec readelf -d {} + | grep -E 'SONAME|PATH'\n"
                             "find moved '(' -name '*.pc' -o -name '*.cmake' ')' -exec cat {} +");
    assert_has(facts, "[libmcaload.so.0]");
    assert_has(facts, "[libmcaload-coll.so.0]");
    assert_lacks(facts, SOURCE_DIR "/");
    assert_lacks(facts, BUILD_DIR "/");
    assert_lacks(facts, "/first");
}

TEST(pkg_config_builds_hosts_against_a_moved_tree)
{
    const char *printed =
        step("install_and_move; rpath=-Wl,-rpath,$(pkg-config --variable=libdir mcaload)\n"
             "$CC $CFLAGS $FIXTURES/host/pick.c $(pkg-config --cflags --libs mcaload) $rpath\n"
             "ldd a.out\n"
             "$CC $CFLAGS $SOURCE_DIR/components/coll/example/example.c -pthread $rpath "
             "$(pkg-config --cflags --libs mcaload-coll); ./a.out");
    assert_has(printed, formatted("%s/moved/lib", scratch()));
    assert_has(printed, "every rank has the sum");
    assert_string_equal(step("echo mcaload $(pkg-config --modversion mcaload)"),
                        step("mcaload --version"));
}

TEST(the_cmake_package_has_coll_and_refuses_a_version_that_it_is_not)
{
    assert_has(step("install_and_move; project C <<END\n"
                    "add_executable(example $SOURCE_DIR/components/coll/example/example.c)\n"
                    "target_link_libraries(example mcaload::coll -pthread)\nEND\nbuild/example"),
               "every rank has the sum");
    const ran result = attempt("echo 'find_package(mcaload 99 REQUIRED)' | project C");
    assert_status(result, 1);
    assert_has(result.err, "\"99\"");
}
