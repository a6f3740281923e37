# How a baseline tells apart files of one name, wherever their prefix is.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/check/prelude.sh"

# sound DIRECTORY and faulty DIRECTORY each put a mca_coll_x.so there.
sound() { mkdir -p "$1"; echo 'int x;' | shared_object "$1/mca_coll_x.so"; }
faulty() { mkdir -p "$1"; echo 'not ELF' >"$1/mca_coll_x.so"; }

test_the_same_fault_in_another_directory_is_new() {
    faulty old/a
    sound old/b
    expect 0 mcaload --check old/a old/b --write-baseline known
    has "$(cat known)" 'corrupt-file a/mca_coll_x.so'
    mkdir deeper
    mv old deeper/new
    expect 0 mcaload --check deeper/new/b "$PWD/deeper/new/a" --baseline known
    expect 0 mcaload --check deeper/new/a --baseline known
    sound deeper/new/a
    faulty deeper/new/b
    expect 1 mcaload --check deeper/new/a deeper/new/b --baseline known
}

test_a_name_that_has_come_to_fit_two_files_accepts_neither() {
    faulty a
    expect 0 mcaload --check a --write-baseline known
    sound a
    faulty b
    expect 1 mcaload --check a b --baseline known
}

test_a_subdirectory_is_part_of_the_name() {
    faulty plugins
    sound plugins/below
    check 0 --recursive --write-baseline known
    has "$(cat known)" 'corrupt-file ./mca_coll_x.so'
    mv plugins moved
    expect 0 mcaload --check moved --recursive --baseline known

    rm -r moved/below
    echo | shared_object moved/mca_coll_y.so
    expect 0 mcaload --check moved --recursive --write-baseline known
    rm moved/mca_coll_x.so
    faulty moved/below
    expect 1 mcaload --check moved --recursive --baseline known
}

test_a_library_with_a_namesake_outside_the_prefix_moves_too() {
    mkdir -p old/plugins old/lib system/lib
    echo 'int one(void) { return 1; }' | shared_object old/lib/libz.so -Wl,-soname,libz.so
    echo 'int two(void) { return 2; }' | shared_object system/lib/libz.so -Wl,-soname,libz.so
    # shellcheck disable=SC2016 # for the loader
    echo 'int one(void); int a(void) { return one(); }' |
        shared_object old/plugins/mca_coll_a.so old/lib/libz.so '-Wl,-rpath,$ORIGIN/../lib'
    echo 'int two(void); int b(void) { return two(); }' |
        shared_object old/plugins/mca_coll_b.so system/lib/libz.so "-Wl,-rpath,$PWD/system/lib"
    expect 0 mcaload --check old/plugins --write-baseline known
    has "$(cat known)" ' ../lib/libz.so ' ' system/lib/libz.so'
    mkdir deeper
    mv old deeper/new
    expect 0 mcaload --check deeper/new/plugins --baseline known --strict
    lacks "$out" stale
}
