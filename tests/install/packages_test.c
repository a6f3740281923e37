/* The tutorial's framework, built outside the checkout against each thing that is shipped. */
#include "install.h"

static void need(const char *commands)
{
    const ran result = sh("for name in %s; do command -v $name || exit; done", commands);
    if (result.status != 0) {
        print_message("needs all of: %s\n", commands);
        skip();
    }
}

TEST(the_deb_builds_and_runs_a_third_partys_framework)
{
    need("dpkg-deb dpkg-shlibdeps file");
    step("cpack --config $BUILD_DIR/CPackConfig.cmake -B debs >&2");
    const char *depends = step("dpkg-deb -f debs/mcaload_*.deb Depends");
    assert_has(depends, "libelf1");
    assert_has(depends, "libc6");
    assert_lacks(depends, "mpi");
    assert_has(step("dpkg-deb -I debs/mcaload_*.deb shlibs"), "\nlibmcaload-coll 0 mcaload (>= ");
    assert_has(step("dpkg-deb -I debs/mcaload_*.deb triggers"), "ldconfig");
    assert_string_equal(step("dpkg-deb -c debs/mcaload_*.deb | awk '$2 != \"root/root\"'"), "");
    if (sh("test -e $BUILD_DIR/lib/libmcaload-mpi.so").status == 0) {
        assert_has(step("dpkg-deb -f debs/mcaload-mpi_*.deb Depends"), "mcaload (= ");
        assert_has(step("dpkg-deb -c debs/mcaload-mpi_*.deb"), "/libmcaload-mpi.so.0");
    }

    const char *printed = step("dpkg-deb -x debs/mcaload_*.deb root; use_prefix $PWD/root/usr\n"
                               "extract building-a-framework.md; follow\n"
                               "ldd build/acme; mcaload --load coll");
    assert_has(printed, formatted("libmcaload.so.0 => %s/root/usr/", scratch()));
    assert_has(printed, "3 loaded, 0 errors");
}

/* Fails the parent's configuration if mcaload changes how the parent's own targets are built. */
static const char watch[] =
    "macro(look result)\n"
    "  foreach(name COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_OPTIONS)\n"
    "    get_directory_property(value ${name})\n"
    "    string(APPEND ${result} \"${name}=${value} \")\n"
    "  endforeach()\n"
    "  foreach(name CMAKE_C_FLAGS CMAKE_BUILD_TYPE CMAKE_C_STANDARD BUILD_TESTING\n"
    "      CMAKE_EXPORT_COMPILE_COMMANDS CMAKE_INSTALL_DEFAULT_COMPONENT_NAME CPACK_GENERATOR)\n"
    "    string(APPEND ${result} \"${name}=${${name}} \")\n"
    "  endforeach()\n"
    "endmacro()\n"
    "look(before)\ninclude(fetch.cmake)\nlook(after)\n"
    "if(NOT before STREQUAL after)\n  message(FATAL_ERROR \"${before} -> ${after}\")\nendif()\n";

/* The repository is made from the tarball, so one build shows that both are complete. */
TEST(fetchcontent_of_the_source_tarball_does_too_and_leaves_the_parent_alone)
{
    need("git");
    step("cpack --config $BUILD_DIR/CPackSourceConfig.cmake -B tarball >&2\n"
         "mkdir origin; tar -xzf tarball/mcaload-*.tar.gz -C origin --strip-components 1");
    const char *names = step("ls -A origin");
    assert_has(names, "LICENSE\n");
    assert_lacks(names, ".git\n");
    assert_lacks(names, "build");
    step("cd origin; test -x bootstrap; git init -q; git checkout -qb main; git add -A\n"
         "git -c user.name=test -c user.email=test@example.invalid commit -qm Import");

    write_file("watch.cmake", formatted("set(MCALOAD_URL file://%s/origin)\n%s", scratch(), watch));
    step("extract installing.md; extract building-a-framework.md\n"
         "sed -i 's/^find_package(mcaload.*/include(watch.cmake)/' CMakeLists.txt\n"
         "CFLAGS= CXXFLAGS=; export CMAKE_BUILD_PARALLEL_LEVEL=2; follow");
    assert_has(step("ldd build/acme"), "/_deps/mcaload-build/lib/libmcaload.so.0");
    assert_has(step("ctest --test-dir build -N"), "Total Tests: 1\n");

    const char *flags = step("cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON >&2\n"
                             "jq -r '.[].command' build/compile_commands.json | grep /host.c$ |"
                             "grep acme.dir");
    assert_lacks(flags, " -W");
    assert_lacks(flags, " -f");
    assert_lacks(flags, "_GNU_SOURCE");
    assert_lacks(flags, "/loader");
}
