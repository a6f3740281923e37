/* What ./bootstrap installs, and how. No real package manager is within its reach here. */
#include "support.h"

#define ON(setup, arguments)                                                                       \
    sh(". \"$SOURCE_DIR/tests/install/machine.sh\"; %s; bootstrap %s", setup, arguments)

TEST(a_complete_machine_needs_neither_root_nor_a_package_manager)
{
    const ran result = ON("machine 1000 cc make cmake apt-get sudo", "packages demo");
    assert_status(result, 0);
    assert_has(result.out, "no package is missing");
    assert_string_equal(read_file("calls"), "");
}

TEST(apt_installs_only_what_is_missing_and_says_which)
{
    const ran result = ON("machine 0 cc make apt-get sudo; echo uthash.h >absent", "packages demo");
    assert_status(result, 0);
    assert_has(result.out, "installing with apt-get: cmake uthash-dev\n");
    assert_has(read_file("calls"), "apt-get -qq update\n");
    assert_has(read_file("calls"), "install -y --no-install-recommends cmake uthash-dev\n");
    assert_lacks(read_file("calls"), "sudo");
}

TEST(a_user_goes_through_sudo_and_dnf_has_its_own_names)
{
    assert_status(ON("machine 1000 dnf sudo make; echo glibc-devel >installed", "packages demo"),
                  0);
    assert_string_equal(
        read_file("calls"),
        "sudo dnf install -y gcc cmake elfutils-libelf-devel uthash-devel capstone-devel\n"
        "dnf install -y gcc cmake elfutils-libelf-devel uthash-devel capstone-devel\n");
}

TEST(the_demo_needs_no_mpi_and_no_test_package)
{
    assert_has(ON("machine 0 apt-get", "packages demo").out,
               ": gcc make cmake libc6-dev libelf-dev uthash-dev libcapstone-dev\n");
    const char *for_tests = ON(":", "packages test").out;
    assert_has(for_tests, " libcmocka-dev ");
    assert_has(for_tests, " libopenmpi-dev");
    assert_lacks(for_tests, "clang");
}

TEST(a_package_is_named_once_and_one_that_dnf_lacks_is_left_out)
{
    const ran result = ON("machine 0 dnf", "packages ci");
    assert_int_equal(count_of(result.out, "clang-tools-extra"), 1);
    assert_lacks(result.out, " -");
    assert_lacks(result.out, "hpcc");
}

TEST(without_sudo_it_gives_the_command_to_run)
{
    const ran result = ON("machine 1000 cc make apt-get", "demo");
    assert_status(result, 2);
    assert_has(result.err, "there is no sudo");
    assert_has(result.err, "\n    apt-get update && apt-get install cmake\n");
    assert_string_equal(read_file("calls"), "");
}

TEST(without_apt_or_dnf_it_names_what_is_missing)
{
    const ran result = ON("machine 0 cc cmake", "demo");
    assert_status(result, 2);
    assert_has(result.err, "neither apt nor dnf. Install what Debian calls: make.");
}

TEST(a_failed_installation_stops_before_the_build)
{
    const ran result = ON("machine 0 cc cmake; recording dnf 'exit 1'", "demo");
    assert_status(result, 2);
    assert_has(result.err, "EPEL");
    assert_has(result.err, "\n    dnf install make\n");
    assert_lacks(read_file("calls"), "cmake");
}

TEST(a_failed_update_does_not_stop_the_installation)
{
    const ran result =
        ON("machine 0 cc cmake; recording apt-get '[ $2 != update ]'", "packages demo");
    assert_status(result, 0);
    assert_has(read_file("calls"), "--no-install-recommends make\n");
}

TEST(test_builds_in_the_checkout_from_any_directory_and_fails_with_the_tests)
{
    const ran result = ON("machine 0 cc apt-get; recording cmake pwd; recording ctest 'exit 8'",
                          "test -DMCALOAD_WERROR=ON");
    assert_status(result, 8);
    assert_has(result.out, must("cd -P \"$SOURCE_DIR\"; pwd"));
    assert_has(read_file("calls"), "cmake --preset dev -DMCALOAD_WERROR=ON\n"
                                   "cmake --build --preset dev\nctest --preset dev");
}

TEST(bad_usage_installs_nothing)
{
    assert_status(ON("machine 0 apt-get", ""), 2);
    assert_status(ON(":", "packages"), 2);
    assert_has(ON(":", "dmeo").err, "Usage:");
    assert_status(ON(":", "--help"), 0);
    assert_string_equal(read_file("calls"), "");
}
