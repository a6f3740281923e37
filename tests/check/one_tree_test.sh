# Captures within one link tree, bundled copies, and C++ objects that are meant to be one.
# shellcheck shell=sh disable=SC2016
. "$SOURCE_DIR/tests/check/prelude.sh"

EMPTY='int main(void) { return 0; }'

# app LIBRARY... links a program, whose source is $MAIN if that is set.
app() {
    echo "${MAIN:-$EMPTY}" |
        $CC -xc - -xnone -o app -Wl,--no-as-needed "$@" '-Wl,-rpath,$ORIGIN/lib'
}

# verdict ARGUMENT... prints the severity and rule of each error and warning, and leaves report.json.
verdict() {
    mcaload --check --json "$@" >report.json || [ $? = 1 ]
    jq -r '.findings[] | select(.severity != "note") | "\(.severity) \(.rule)"' report.json
}

# functions PREFIX COUNT VALUE
functions() { for i in $(seq "$2"); do echo "int $1$i(int x) { return x * $i + $3; }"; done; }

ordering() { functions order 12 "$1"; echo 'int sort(int x) { return order1(x) + order2(x); }'; }

test_a_bundled_copy_is_no_second_build() {
    ordering 1 | lib liborder.so.3
    { ordering 2; functions solve 100 0; } | lib libsolver.so.7
    app lib/libsolver.so.7 lib/liborder.so.3
    equal "$(verdict app)" 'warning tree-capture'
    has "$(cat report.json)" 'libsolver.so.7 also defines 13 of the 13 functions of liborder.so.3'
    lacks "$(cat report.json)" 'two builds'
}

test_a_release_that_grew_is_still_a_second_build() {
    ordering 1 | lib liborder.so.3
    { ordering 2; functions solve 100 0; } | lib liborder-4.so.0
    app lib/liborder-4.so.0 lib/liborder.so.3
    equal "$(verdict app)" 'error duplicate-runtime'
}

test_a_bundled_copy_that_captures_a_sibling_is_an_error() {
    ordering 1 | lib liborder.so.3
    { ordering 2; functions solve 100 0; } | lib libsolver.so.7
    echo | shared_object plugins/a.so lib/libsolver.so.7 "$RPATH"
    echo | shared_object plugins/b.so lib/liborder.so.3 "$RPATH"
    equal "$(verdict plugins --host none --mode global)" 'error sibling-capture'
    equal "$(verdict plugins --host none --mode local)" ''
}

test_two_builds_that_plugins_keep_apart_are_a_note() {
    for n in 1 2; do
        ordering $n | lib liborder.so.$n
        echo | shared_object plugins/p$n.so lib/liborder.so.$n "$RPATH"
    done
    equal "$(verdict plugins --host none --mode local)" ''
    has "$(cat report.json)" 'two builds of one library'
    equal "$(verdict plugins --host none --mode global)" 'error duplicate-runtime'
}

test_a_file_that_links_two_generations_reaches_only_the_first() {
    for n in 1 2; do echo "int wire_version(void) { return $n; }" | lib libwire$n.so.$n; done
    MAIN='int wire_version(void); int main(void) { return wire_version() != 2; }' app lib/libwire1.so.1 lib/libwire2.so.2
    expect 1 ./app
    equal "$(verdict app)" 'warning duplicate-runtime'
    has "$(cat report.json)" 'app links both and calls wire_version'
    app lib/libwire1.so.1 lib/libwire2.so.2
    equal "$(verdict app)" ''
}

test_a_library_may_replace_a_function_of_one_that_it_links() {
    echo 'int parse(void) { return 1; } int use(void) { return parse(); }' | lib liblower.so.1
    echo 'int parse(void) { return 2; }' | lib libupper.so.1 lib/liblower.so.1 '-Wl,-rpath,$ORIGIN'
    app lib/libupper.so.1
    equal "$(verdict app)" 'warning tree-capture'
    equal "$(verdict lib/libupper.so.1 --host none --mode local)" 'warning tree-capture'
    echo | plugin x lib/libupper.so.1 "$RPATH"
    equal "$(verdict plugins --host none --mode local)" 'error tree-capture'
    echo 'int parse(void) { return 2; }' | lib libupper.so.1
    app lib/libupper.so.1 lib/liblower.so.1
    equal "$(verdict app)" 'error tree-capture'
}

test_a_plugin_may_not_replace_a_function_of_a_library_that_it_shares() {
    echo 'int parse(void) { return 1; } int use(void) { return parse(); }' | lib liblower.so.1
    echo 'int parse(void) { return 2; }' | shared_object plugins/a.so -Wl,-soname,a.so lib/liblower.so.1 "$RPATH"
    echo | shared_object plugins/b.so lib/liblower.so.1 "$RPATH"
    has "$(verdict plugins --host none --mode local)" 'error tree-capture'
}

test_twins_with_state_have_always_been_one_within_a_tree() {
    for each in a b; do
        echo "static int n; int next(void) { return ++n; } int use_$each(void) { return next(); }" | lib lib$each.so.1
        echo | shared_object plugins/$each.so lib/lib$each.so.1 "$RPATH"
    done
    app lib/liba.so.1 lib/libb.so.1
    equal "$(verdict app)" ''
    equal "$(verdict plugins --host none --mode global)" 'warning sibling-capture'
}

test_a_table_that_may_differ_is_not_excused_within_a_tree() {
    for n in 1 2; do
        lib lib$n.so -O2 -s <<END
static const int stencil[9] = {9, $n, 7, 6, 5, 6, 7, 8, 9};
__attribute__((noipa)) static int at(const int *centre, int i) { return centre[i]; }
int weight(int i) { return at(stencil + 4, i); }
int use$n(void) { return weight(-3); }
END
    done
    MAIN='int use2(void); int main(void) { return use2(); }' app lib/lib1.so lib/lib2.so
    expect 1 ./app
    equal "$(verdict app)" 'warning tree-capture'
}

test_a_copy_of_a_lapack_routine_is_a_note_within_a_tree() {
    echo 'int lsame_(void) { return 1; } int dgemm_(void) { return lsame_(); }' | lib libblas.so.3
    echo 'int lsame_(void) { return 2; }' | lib libsolver.so.1
    app lib/libsolver.so.1 lib/libblas.so.3
    equal "$(verdict app)" ''
    echo 'int lsame_(void) { return 1; } int other_(void) { return lsame_(); }' | lib libblas.so.3
    equal "$(verdict app)" 'error tree-capture'
}

test_a_program_built_from_its_librarys_sources_is_a_note() {
    ordering 1 | lib liborder.so.3
    MAIN="$(functions order 12 2) int main(void) { return 0; }" app lib/liborder.so.3
    equal "$(verdict app)" ''
    MAIN="$(functions order 1 2) int main(void) { return 0; }" app lib/liborder.so.3
    equal "$(verdict app)" 'warning host-capture'
}

test_a_library_that_is_made_to_be_preloaded_loses_to_libc_without_harm() {
    lib libpool.so.1 -ftls-model=initial-exec -fno-builtin <<'END'
__thread char pool[8192];
void *malloc(unsigned long size) { return pool + size; }
void *twice(unsigned long size) { return malloc(2 * size); }
END
    equal "$(verdict lib/libpool.so.1 --host none --mode local)" ''
    lib libspy.so.1 -ldl <<'END'
void *dlsym(void *, const char *);
int getpagesize(void) { return ((int (*)(void))dlsym((void *)-1, "getpagesize"))(); }
int pages(int size) { return size / getpagesize(); }
END
    equal "$(verdict lib/libspy.so.1 --host none --mode local)" ''
    echo 'int getpagesize(void) { return 1; } int pages(int size) { return size / getpagesize(); }' | lib libspy.so.1
    equal "$(verdict lib/libspy.so.1 --host none --mode local)" 'warning shadowed'
}

test_a_soname_that_one_tree_finds_twice_is_an_error_only_if_a_name_is_missing() {
    mkdir lib/own
    echo 'int old(void) { return 1; }' | lib libz.so.1
    echo 'int old(void) { return 2; } int new(void) { return 2; }' | lib own/libz.so.1
    for row in 'old warning' 'new error'; do
        echo "int ${row% *}(void); int use(void) { return ${row% *}(); }" |
            lib libuser.so.1 lib/own/libz.so.1 '-Wl,-rpath,$ORIGIN/own'
        app lib/libz.so.1 lib/libuser.so.1 -Wl,--allow-shlib-undefined
        has "$(verdict app)" "${row#* } soname-conflict"
    done
}

# vtable ENTRIES VALUE: as link-time optimisation leaves it, GLOBAL and with private members.
vtable() {
    echo "static int member(void) { return $2; } int (*const _ZTV5Token[$1])(void) = {member};"
    echo "const void *make$2(void) { return _ZTV5Token; }"
}

test_a_global_vtable_is_one_among_the_users_of_a_library_that_has_it() {
    vtable 4 1 | lib libcore.so.1
    for n in 2 3; do vtable 4 $n | shared_object plugins/p$n.so lib/libcore.so.1 "$RPATH"; done
    equal "$(verdict plugins --host none --mode global)" ''
    vtable 5 3 | shared_object plugins/p3.so lib/libcore.so.1 "$RPATH"
    has "$(verdict plugins --host none --mode global)" error
    for n in 2 3; do vtable 4 $n | shared_object plugins/p$n.so; done
    equal "$(verdict plugins --host none --mode global)" 'error sibling-capture'
}

singleton() { echo "inline int &count() { static int n = $1; return n; } int use_$2() { return count()++; }"; }

test_libraries_share_a_unique_object_on_purpose_unless_it_differs() {
    LANGUAGE=c++
    singleton 1 a | lib liba.so.1
    singleton 1 b | lib libb.so.1
    app lib/liba.so.1 lib/libb.so.1
    equal "$(verdict app)" ''
    singleton 2 b | lib libb.so.1
    equal "$(verdict app)" 'warning shared-unique'
}

test_two_builds_of_a_library_share_a_unique_object_by_accident() {
    LANGUAGE=c++
    for n in 1 2; do
        { singleton 1 a; ordering $n; } | lib liborder.so.$n
        echo | shared_object plugins/p$n.so lib/liborder.so.$n "$RPATH"
    done
    equal "$(verdict plugins --host none --mode local)" 'warning shared-unique'
}
