# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/disasm/architectures.sh
. "$SOURCE_DIR/tests/disasm/architectures.sh"
TWINS="$SOURCE_DIR/tests/disasm/fixtures/twins"

# build_both SOURCE FLAG... makes a.so and b.so.
build_both() {
    build a.so -DSECOND=0 "$@"
    build b.so -DSECOND=1 "$@"
}

# Each name of the fixture starts with its verdict.
verdicts_match_names() {
    expect 0 "$ASK" twins a.so b.so
    verdicts=$(echo "$out" | grep -E '^(same|stateful|different)_')
    equal "$(echo "$verdicts" | grep -c .)" "$1"
    equal "$(echo "$verdicts" | grep -vE '^([a-z]+)_[a-z_]* \1(:|$)')" ""
}

judges_fixtures() {
    target "$1"
    for flags in "-O0 -DMOVED" "-O2 -DMOVED -fdata-sections" "-O2 -fdata-sections"; do
        echo "with $flags" >&2
        # shellcheck disable=SC2086
        build_both "$TWINS.c" $flags
        verdicts_match_names 40
    done
    # GCC may reach all of a file's constants from one anchor. They then count as one table, which
    # costs false alarms but must hide nothing.
    build_both "$TWINS.c" -O2
    expect 0 "$ASK" twins a.so b.so
    equal "$(echo "$out" | grep '^different_' | grep -v '^[a-z_]* different:')" ""
    need "$CXX"
    build_both "$TWINS.cc" -O2
    verdicts_match_names 3
}

test_x86_64_twins_are_told_from_lookalikes() { judges_fixtures x86_64; }
test_aarch64_twins_are_told_from_lookalikes() { judges_fixtures aarch64; }
test_ppc64le_twins_are_told_from_lookalikes() { judges_fixtures powerpc64le; }

test_how_a_file_was_linked_does_not_matter() {
    target x86_64
    build a.so "$TWINS.c" -DSECOND=0 -O2 -fcf-protection -Wl,-z,now,-z,ibtplt
    build b.so "$TWINS.c" -DSECOND=1 -O2 -DMOVED -fcf-protection -fno-plt \
        -Wl,-z,noseparate-code,-z,pack-relative-relocs
    verdicts_match_names 40
}

test_a_fact_says_what_differs() {
    build_both "$TWINS.c" -O2
    expect 0 "$ASK" twins a.so b.so
    has "$out" 'one has the string "huge" where the other has "vast"' \
        "one uses imported where the other uses other_import" "one has 4 bytes and the other 8" \
        "stateful_counter stateful: each has writable data of its own, at 0x"
}

test_loaded_objects_get_the_verdicts_of_their_files() {
    echo 'int imported, other_import, imported_variable, consume, complain;' >imports.c
    build_both "$TWINS.c" imports.c -O2 -DMOVED -Wl,-z,pack-relative-relocs
    expect 0 "$ASK" loaded ./a.so ./b.so
    equal "$(echo "$out" | grep -E '^(same|stateful|different)_' | grep -vE '^([a-z]+)_[a-z_]* \1(:|$)' |
        cut -d: -f1 | sort)" "different_first_value stateful
different_variable unknown
stateful_variable unknown"
}

test_a_callee_bound_to_its_own_file_is_followed() {
    build a.so "$TWINS.c" -DSECOND=0 -O2
    build b.so "$TWINS.c" -DSECOND=1 -O2 -Wl,-Bsymbolic-functions
    expect 0 "$ASK" twins a.so b.so same_exported_callee same_import
    has "$out" "same_exported_callee different" "same_import same"
}

test_two_versions_of_an_import_differ() {
    echo 'int versioned(void) { return 0; }' >provider.c
    echo 'int versioned(void); int user(void) { return versioned() + 1; }' >user.c
    for version in a b; do
        echo "V_$version { versioned; };" >map
        build "provider_$version.so" provider.c -Wl,--version-script=map
        build "$version.so" user.c "./provider_$version.so"
    done
    expect 0 "$ASK" twins a.so b.so user
    equal "$out" "user different: one uses versioned@V_a where the other uses versioned@V_b"
}

test_a_pointer_into_a_table_does_not_hide_its_end() {
    cat >table.c <<'END'
static const int table[] = {1, 2, 3, 4 + SECOND};
const int *const inside = &table[2];
int look_up(int i) { return table[i]; }
END
    build_both table.c -O2
    expect 0 "$ASK" twins a.so b.so look_up
    has "$out" "look_up unknown: data differs just after a table"
}

# middle_of_table DIFFERING FLAG...: tables that differ only in that entry, before the pointer.
middle_of_table() {
    cat >table.c <<END
int use(const int *), puts(const char *);
#if SECOND && MOVED
int filler(void) { return puts("moves what follows, and is longer than the table's alignment"); }
#endif
static const int stencil[9] = {9, 8, 7, 6, 5, 6, 7, 8, 9, [$1] = 1 + SECOND};
static const int *const volatile centre = stencil + 4;
int passed(void) { return use(stencil + 4); }
int stored(int i) { return centre[i]; }
END
    shift
    for second in 0 1; do $CC -fPIC -shared -O2 -DSECOND=$second -o $second.so table.c "$@"; done
    expect 0 "$ASK" twins 0.so 1.so passed stored
}

test_a_pointer_into_a_table_does_not_hide_its_start() {
    for entry in 0 1 3; do
        middle_of_table $entry
        has "$out" 'passed different' 'stored different'
        for layout in -DMOVED=0 -DMOVED=1; do
            middle_of_table $entry -s $layout
            has "$out" 'passed unknown: data differs just before' 'stored unknown'
        done
    done
}

test_what_follows_a_files_handle_is_no_part_of_it() {
    cat >handle.c <<'END'
extern void *__dso_handle __attribute__((visibility("hidden")));
int __cxa_atexit(void (*)(void *), void *, void *);
void stop(void *);
__attribute__((used)) static long unrelated = 1 + SECOND;
int start(void) { return __cxa_atexit(stop, 0, &__dso_handle); }
END
    build_both handle.c -O2
    expect 0 "$ASK" twins a.so b.so start
    has "$out" 'start stateful'
}

test_a_table_walked_from_its_end_is_not_overlooked() {
    cat >table.c <<'END'
int use(int);
static const char table[40] = {1 + SECOND, 2, 3};
void descend(int n) { for (const char *at = table + sizeof table; n--;) use(*--at); }
END
    for level in -O0 -O2; do
        build_both table.c $level
        expect 0 "$ASK" twins a.so b.so descend
        lacks "$out" same
    done
}

test_a_loop_that_starts_before_its_table_hides_nothing() {
    target powerpc64le
    cat >table.c <<'END'
int use(int);
static const int walked[] = {5 + SECOND, 1, 2, 3, 4, 5, 6, 7}, before[] = {0x434241, 4 + SECOND};
const int *const start = walked;
void walk(int n) { for (int i = 0; i < n; i++) use(walked[i]); }
int look_up(int i) { return before[i]; }
END
    build_both table.c -O2 -fdata-sections
    expect 0 "$ASK" twins a.so b.so look_up walk
    lacks "$out" same
}

test_clang_hides_no_difference_and_its_relative_tables_are_followed() {
    CC=clang
    need $CC
    build_both "$TWINS.c" -O2
    expect 0 "$ASK" twins a.so b.so
    equal "$(echo "$out" | grep '^different_' | grep -v '^[a-z_]* different:')" ""
    has "$out" 'different_pointers different: one has the string "huge"' "same_switch same"
}

test_a_symbol_table_settles_where_a_table_ends() {
    cat >table.c <<'END'
static const int shared[] = {1, 2}, own[] = {3, 4 + SECOND};
const int *const inside = &own[1];
int look_up(int i) { return shared[i]; }
int look_up_own(int i) { return own[i]; }
END
    $CC -fPIC -shared -DSECOND=0 -o a.so table.c
    $CC -fPIC -shared -DSECOND=1 -o b.so table.c
    expect 0 "$ASK" twins a.so b.so look_up look_up_own
    has "$out" "look_up same" "look_up_own different"
}

test_private_callees_are_followed_without_unwind_tables() {
    build_both "$TWINS.c" -O2 -DMOVED -fno-asynchronous-unwind-tables -fno-unwind-tables
    expect 0 "$ASK" twins a.so b.so same_recursion different_callee
    has "$out" "same_recursion same" "different_callee different"
}

test_code_that_cannot_be_followed_is_unknown() {
    target x86_64
    cat >odd.s <<'END'
    .globl invalid, runs_on
    .type invalid, @function
    .type runs_on, @function
invalid: .byte 0x06
    ret
runs_on: inc %eax
    .size runs_on, . - runs_on
    ret
    .section .note.GNU-stack, "", @progbits
END
    build_both odd.s
    expect 0 "$ASK" twins a.so b.so invalid runs_on
    has "$out" "invalid unknown: Capstone does not know" "runs_on unknown: code runs past the end"
}

test_a_function_past_the_limit_is_unknown() {
    printf '%s\n' 'void huge(void) { __asm__(".rept 140000\nnop\n.endr"); }' >huge.c
    build_both huge.c
    expect 0 "$ASK" twins a.so b.so huge
    has "$out" "huge unknown: a function is too long"
}

test_without_capstone_code_is_unknown_and_data_is_still_compared() {
    build_both "$TWINS.c"
    mkdir broken
    for major in 4 5 6; do : >"broken/libcapstone.so.$major"; done
    expect 0 env LD_LIBRARY_PATH=broken "$ASK" twins a.so b.so same_leaf different_constant
    has "$out" "same_leaf unknown: code cannot be read without Capstone" "install libcapstone" \
        "different_constant different"
}

test_a_capstone_of_another_major_version_is_not_used() {
    build_both "$TWINS.c"
    # Calling any of these but the first would crash.
    shared_object other/libcapstone.so.4 <<'END'
unsigned cs_version(int *major, int *minor) { *major = 6; *minor = 0; return 6 << 8; }
int cs_open, cs_option, cs_malloc, cs_disasm_iter, cs_regs_access, cs_free, cs_close;
END
    ln -s libcapstone.so.4 other/libcapstone.so.5
    expect 0 env LD_LIBRARY_PATH=other "$ASK" twins a.so b.so same_leaf
    has "$out" "same_leaf unknown: code cannot be read" "is really Capstone 6; install Capstone"
}

test_functions_that_only_return_are_compared_without_capstone() {
    target x86_64
    cat >stubs.c <<'END'
void nothing(void) {}
int zero(void) { return 0; }
int seven(void) { return 7; }
int other(void) { return 7 + SECOND; }
END
    mkdir broken
    for major in 4 5 6; do : >"broken/libcapstone.so.$major"; done
    for protection in none full; do
        build_both stubs.c -O2 -fcf-protection=$protection
        expect 0 env LD_LIBRARY_PATH=broken "$ASK" twins a.so b.so nothing zero seven other
        has "$out" "nothing same" "zero same" "seven same" "other unknown"
    done
}

test_a_stray_constant_after_a_message_is_no_part_of_it_but_a_member_is() {
    cat >stray.c <<'END'
#define MESSAGE "a message that is long enough to be no mere name"
void use(const void *);
static const struct { char text[56]; long number; } record = {MESSAGE, 1 + SECOND};
void pass_record(void) { use(&record); }
extern const char message[] __attribute__((visibility("hidden")));
void pass_message(void) { use(message); }
#define SPELL(x) #x
#define PADDING(second) ".zero 8 * " SPELL(second)
__asm__(".pushsection .rodata\n.balign 8\nmessage: .string \"" MESSAGE "\"\n.balign 8\n"
        PADDING(SECOND) "\n.quad 0x5a587a37fd, 0\n.popsection");
END
    build_both stray.c -O2 -s
    expect 0 "$ASK" twins a.so b.so pass_message pass_record
    has "$out" "pass_message same" "pass_record different"
}
