# The binaries against the stored descriptions of the last release. Additions pass.
# shellcheck shell=sh disable=SC2154
STORED=$SOURCE_DIR/tests/abi
# shellcheck source=tests/abi/describe.sh
. "$STORED/describe.sh"

# compare NAME DESCRIBE_COMMAND... leaves the incompatible changes in $breaks.
compare() {
    command -v abidiff >/dev/null || skip abidiff
    stored=$STORED/$1.abi
    shift
    "$@" >now.abi
    # The two lowest bits of the status are abidiff's own failures.
    abidiff --leaf-changes-only --no-added-syms "$stored" now.abi >report ||
        [ $(($? & 3)) = 0 ] || fail "abidiff failed"
    breaks=$(awk -f "$STORED/breaks.awk" report)
}

compare_library() {
    readelf -S "$BUILD_DIR/lib/$1.so" | grep -q debug_info || skip "debug information"
    compare "$1" describe_library "$1"
    equal "$breaks" ""
}

# Applies a sed script to a copy of the headers.
compare_edited() {
    cp -r "$SOURCE_DIR/include" .
    sed -i "$1" include/mcaload/*.h
    ! diff -r "$SOURCE_DIR/include" include >/dev/null || fail "the edit changed nothing: $1"
    compare component describe_component "$PWD/include"
}

test_libmcaload_keeps_what_was_released() {
    compare_library libmcaload
}

test_libmcaload_coll_keeps_what_was_released() {
    compare_library libmcaload-coll
}

test_the_types_of_components_keep_what_was_released() {
    compare component describe_component "$SOURCE_DIR/include"
    equal "$breaks" ""
}

test_a_member_added_at_the_end_passes() {
    compare_edited 's/^} mcaload_component;/void *extra; &/'
    has "$(cat report)" extra
    equal "$breaks" ""
}

test_a_member_added_elsewhere_is_noticed() {
    compare_edited 's/^    int priority; .. arrives.*/int priority, in_padding;/'
    has "$breaks" in_padding
    compare_edited 's/^} mcaload_reason;/char more[8]; &/'
    has "$breaks" mcaload_reason
}

test_a_change_to_the_entry_table_is_noticed_even_beside_an_addition() {
    compare_edited 's/^    const char .framework;/const char *name, *framework;/
                    /^    const char .name;/d; s/^} mcaload_component;/void *extra; &/'
    has "$breaks" "offset changed"
}

test_a_change_behind_a_callback_is_noticed() {
    compare_edited 's/^    int priority; .. arrives.*/long priority;/'
    has "$breaks" mcaload_answer
    compare_edited 's/^    unsigned offers; .*/float offers;/'
    has "$breaks" mcaload_coll_module
}

test_a_removed_function_is_noticed() {
    echo 'int other;' | shared_object libmcaload.so.0 -g -Wl,-soname,libmcaload.so.0
    compare libmcaload describe libmcaload.so.0 "$SOURCE_DIR/include"
    has "$breaks" mcaload_context_new
}

test_the_descriptions_hold_no_path_and_no_private_member() {
    expect 1 grep -E "='[^']*/|arena" "$STORED"/*.abi
    has "$(cat "$STORED/libmcaload.abi")" "name='mcaload_context_options' size-in-bits"
}
