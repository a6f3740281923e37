# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/disasm/architectures.sh
. "$SOURCE_DIR/tests/disasm/architectures.sh"
CALLS="$SOURCE_DIR/tests/disasm/fixtures/calls.c"

sites() { "$ASK" "$@" | sed 's/^0x[0-9a-f]* //' | LC_ALL=C sort; }

finds_flags_in() {
    equal "$(sites dlopen "$1")" "8 calls, 3 not constant
? 0x9
NULL 0x6
any ?
changed ?
either 0x1 0x101
lazy 0x1
now-global 0x102
sometimes 0x2 ?"
    equal "$(sites dlmopen "$1")" "1 calls, 0 not constant
apart 0x2"
}

finds_flags() {
    target "$1"
    for flags in -O0 -O2 "-O2 -fno-plt"; do
        echo "with $flags" >&2
        # shellcheck disable=SC2086
        build calls.so "$CALLS" $flags
        finds_flags_in calls.so
    done
}

test_x86_64_flags_are_found() { finds_flags x86_64; }
test_aarch64_flags_are_found() { finds_flags aarch64; }
test_ppc64le_flags_are_found() { finds_flags powerpc64le; }

test_a_second_plt_is_followed() {
    target x86_64
    build calls.so "$CALLS" -O2 -fcf-protection -Wl,-z,ibtplt
    finds_flags_in calls.so
}

test_a_program_at_a_fixed_address_is_read() {
    echo 'int ask, change, keep; int main(void) { return 0; }' >main.c
    $CC -O2 -fno-pie -no-pie -s -o program main.c "$CALLS" -ldl
    finds_flags_in program
}

test_flags_computed_without_a_branch_are_found() {
    cat >choice.c <<'END'
#include <dlfcn.h>
void *open_it(const char *path, unsigned local) { return dlopen(path, local ? 1 : 0x101); }
END
    build choice.so choice.c -O2
    equal "$("$ASK" dlopen choice.so | grep -o ' 0x[0-9a-f]*\| ?$' | sort -u | tr -d '\n')" " 0x1 0x101"
}

test_a_value_from_a_cold_part_is_not_overlooked() {
    cat >cold.c <<'END'
#include <dlfcn.h>
__attribute__((cold)) int rare(void);
int ask(void);
void open_all(void)
{
    int flags = RTLD_NOW;
    if (ask())
        flags = rare() + rare();
    while (dlopen("file", flags))
        ask();
}
END
    build cold.so cold.c -O2
    has "$(sites dlopen cold.so)" "file 0x2 ?"
}

test_a_kept_address_is_a_gap() {
    printf '#include <dlfcn.h>\nvoid *(*opener)(const char *, int) = dlopen;\n' >kept.c
    build kept.so kept.c
    has "$(sites dlopen kept.so)" "0 calls, 0 not constant; the function's address is kept"
}

test_capstone_is_not_needed_unless_the_function_is_imported() {
    echo 'int nothing;' >none.c
    build none.so none.c
    build calls.so "$CALLS"
    mkdir broken
    for major in 4 5 6; do : >"broken/libcapstone.so.$major"; done
    export LD_LIBRARY_PATH=broken
    equal "$(sites dlopen none.so)" "0 calls, 0 not constant"
    has "$(sites dlopen calls.so)" "cannot be read without Capstone"
}
