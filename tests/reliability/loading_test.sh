# Loading in a process that is short of something, or whose files change under it.
# shellcheck shell=sh disable=SC2119
. "$SOURCE_DIR/tests/isolation/prelude.sh"

test_a_shortage_of_descriptors_is_not_held_against_a_component() {
    clashing tree
    for spared in 0 1 2 3; do
        drive begin tree starve $spared select feed select
        in_order "$out" 'nothing is selected' 'Too many open files' 'tree answers 1, namespace'
    done
}

limited() { (ulimit -f 20 && host "$@") | cat; }

test_a_namespace_under_a_limit_on_file_size_fails_with_that_reason() {
    clashing tree
    expect 0 limited use tree shell 'echo survived'
    in_order "$out" 'tree is refused' 'raise ulimit -f' survived
}

test_closed_standard_descriptors_and_signals_do_not_disturb_it() {
    clashing tree
    drive deafen begin tree select drop tree fork pester begin tree select
    occurs 2 "$out" 'tree answers 1, namespace'
}

test_a_component_that_is_upgraded_during_a_job_is_not_used() {
    clashing tree
    cp plugins/mca_coll_tree.so old.so
    plugin tree <<'EOF'
#include <mcaload/component.h>
MCALOAD_MANIFEST(coll, tree, "2.0", 2, 10, "");
MCALOAD_ENTRY(coll, tree, NULL, (void *)8, NULL, NULL);
EOF
    mv plugins/mca_coll_tree.so new.so
    for isolation in auto local namespace; do
        cp old.so plugins/mca_coll_tree.so
        drive set mcaload_isolation $isolation begin tree \
            shell 'cp new.so next.so && mv next.so plugins/mca_coll_tree.so' select
        has "$out" 'was replaced while this process ran' '2.0 (interface 2) is loaded'
    done
}

test_two_components_that_define_one_librarys_callback_each_get_their_own() {
    echo 'int on_event(void); int run(void) { return on_event(); }' | lib libev.so
    for pair in a:1 b:2; do
        echo "int on_event(void) { return ${pair#*:}; }" >callback.c
        returning "${pair%:*}" run callback.c lib/libev.so "$RPATH"
    done
    for isolation in auto namespace; do
        drive use a set coll_b_isolation $isolation use b ask a
        has "$out" 'a answers 1, local' 'b answers 2, namespace' 'a still answers 1'
    done
    drive use a set coll_b_isolation local use b
    in_order "$out" 'b is refused' '[sibling-capture]'
}

# Puts the program headers 40 MB on, in a segment of their own or in none.
test_program_headers_at_the_end_of_a_large_file_are_found() {
    $CC -o move_headers "$HERE/move_headers.c"
    captive_library
    returning user vendor lib/libvendor.so "$RPATH"
    mv lib/libvendor.so original.so
    for place in mapped unmapped; do
        cp original.so lib/libvendor.so
        ./move_headers lib/libvendor.so $place
        drive set coll_base_verbose 1 use user
        has "$out" 'user answers 1, namespace' 'bindings in 2 files'
    done
}

test_the_child_of_load_reads_the_projects_variables() {
    PRIORITY=0 plain a
    export ACME_MCA_coll_a_priority=9 ACME_MCA_coll_a_isolation=namespace
    expect 0 mcaload --load coll --path plugins --project acme
    has "$out" 'a: loaded, namespace'
}

test_the_child_of_load_leaves_the_loaders_log_open() {
    plain a
    expect 0 env LD_DEBUG=files LD_DEBUG_OUTPUT="$PWD/log" mcaload --load coll --path plugins
    grep -q 'calling init: .*mca_coll_a.so' log.*
}

test_a_library_that_points_at_a_siblings_variable_is_not_shared() {
    for storage in '' __thread; do
        use='int *pointer = &setting; int run(void) { return *pointer; }'
        [ -z "$storage" ] || use='int run(void) { return setting; }'
        echo "extern $storage int setting; $use" | lib libev.so
        for pair in a:1 b:2; do
            echo "$storage int setting = ${pair#*:};" >setting.c
            returning "${pair%:*}" run setting.c lib/libev.so "$RPATH"
        done
        drive use a set coll_b_isolation namespace use b
        has "$out" 'a answers 1, local' 'b answers 2, namespace'
        drive use a use b
        has "$out" 'a answers 1, local' "libev.so's use of setting lands in mca_coll_a.so"
        lacks "$out" 'b answers 1'
    done
}

test_a_file_that_is_missing_for_a_moment_is_tried_again() {
    plain a
    drive begin a shell 'mv plugins/mca_coll_a.so away' select shell 'mv away plugins/mca_coll_a.so' select
    in_order "$out" 'No such file' 'a answers 1'
}

test_the_check_does_not_spoil_thread_local_data_for_static_use() {
    echo '__thread int slot = 4; int other;' | lib libcore.so
    echo 'extern __thread int slot __attribute__((tls_model("initial-exec")));
          static int answer(void) { return slot; }' | component user lib/libcore.so "$RPATH"
    drive global lib/libcore.so use user
    has "$out" 'user answers 4, local'
}
