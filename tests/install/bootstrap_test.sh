# What ./bootstrap installs, and how. No real package manager is within its reach here.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/support/assertions.sh"

. "$SOURCE_DIR/tests/install/machine.sh"

nothing_was_called() { diff /dev/null calls; }

test_a_complete_machine_needs_neither_root_nor_a_package_manager() {
    machine 1000 cc make cmake apt-get sudo
    expect 0 bootstrap packages demo
    has "$out" 'no package is missing'
    nothing_was_called
}

test_apt_installs_only_what_is_missing_and_says_which() {
    machine 0 cc make apt-get sudo
    echo uthash.h >absent
    expect 0 bootstrap packages demo
    has "$stdout" "installing with apt-get: cmake uthash-dev$NL"
    expect 0 cat calls
    has "$stdout" "apt-get -qq update$NL" "install -y --no-install-recommends cmake uthash-dev$NL"
    lacks "$out" sudo
}

test_a_user_goes_through_sudo_and_dnf_has_its_own_names() {
    machine 1000 dnf sudo make
    echo glibc-devel >installed
    expect 0 bootstrap packages demo
    diff - calls <<'EOF'
sudo dnf install -y gcc cmake elfutils-libelf-devel uthash-devel capstone-devel jansson-devel
dnf install -y gcc cmake elfutils-libelf-devel uthash-devel capstone-devel jansson-devel
EOF
}

test_the_demo_needs_no_mpi_and_no_test_package() {
    machine 0 apt-get
    expect 0 bootstrap packages demo
    has "$stdout" ": gcc make cmake libc6-dev libelf-dev uthash-dev libcapstone-dev libjansson-dev$NL"
    expect 0 bootstrap packages test
    has "$out" ' libcmocka-dev ' ' libopenmpi-dev'
    lacks "$out" clang
}

test_a_package_is_named_once_and_one_that_dnf_lacks_is_left_out() {
    machine 0 dnf
    expect 0 bootstrap packages ci
    occurs 1 "$out" clang-tools-extra
    lacks "$out" ' -' hpcc
}

test_without_sudo_it_gives_the_command_to_run() {
    machine 1000 cc make apt-get
    expect 2 bootstrap demo
    has "$stderr" 'there is no sudo' "$NL    apt-get update && apt-get install cmake$NL"
    nothing_was_called
}

test_without_apt_or_dnf_it_names_what_is_missing() {
    machine 0 cc cmake
    expect 2 bootstrap demo
    has "$err" 'neither apt nor dnf. Install what Debian calls: make.'
}

test_a_failed_installation_stops_before_the_build() {
    machine 0 cc cmake
    recording dnf 'exit 1'
    expect 2 bootstrap demo
    has "$stderr" EPEL "$NL    dnf install make$NL"
    lacks "$(cat calls)" cmake
}

test_a_failed_update_does_not_stop_the_installation() {
    machine 0 cc cmake
    recording apt-get "[ \$2 != update ]"
    expect 0 bootstrap packages demo
    expect 0 cat calls
    has "$stdout" "--no-install-recommends make$NL"
}

test_test_builds_in_the_checkout_from_any_directory_and_fails_with_the_tests() {
    machine 0 cc apt-get
    recording cmake pwd
    recording ctest 'exit 8'
    expect 8 bootstrap test -DMCALOAD_WERROR=ON
    has "$stdout" "$(realpath "$SOURCE_DIR")$NL"
    has "$(cat calls)" 'cmake --preset dev -DMCALOAD_WERROR=ON
cmake --build --preset dev
ctest --preset dev'
}

test_bad_usage_installs_nothing() {
    machine 0 apt-get
    expect 2 bootstrap
    expect 2 bootstrap packages
    expect 2 bootstrap dmeo
    has "$err" Usage:
    expect 0 bootstrap --help
    nothing_was_called
}
