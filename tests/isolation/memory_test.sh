# What one load has learnt of the process serves the next, and must follow the process as it changes.
# shellcheck shell=sh disable=SC2119
. "$SOURCE_DIR/tests/isolation/prelude.sh"

# calling NAME COUNT: vendor() answers 1 from its own helper(). With many other names to look up, a
# load first asks which objects are global.
calling() {
    {
        echo 'int helper(void) { return 1; } int vendor(void) { return helper(); }'
        seq "$2" | sed "s/.*/int $1_&(void) { return 0; } int (*$1_at_&)(void) = $1_&;/"
    } | lib "lib$1.so"
}

rival() { echo 'int helper(void) { return 2; } int other(void) { return 0; }' | lib librival.so; }

test_a_library_that_was_local_for_one_load_captures_the_next_once_it_is_global() {
    rival
    for names in 1 100; do
        calling first $names
        calling second $names
        drive local lib/librival.so open lib/libfirst.so run vendor \
            global lib/librival.so open lib/libsecond.so run vendor
        in_order "$out" 'libfirst.so, local' 'vendor gives 1' \
            'libsecond.so, namespace: otherwise' 'lands in librival.so' 'vendor gives 1'
    done
}

test_a_library_that_is_loaded_between_two_loads_counts_only_if_it_is_global() {
    rival
    echo 'int unrelated(void) { return 0; }' | lib libunrelated.so
    for name in first second third; do calling $name 100; done
    cp lib/librival.so lib/libcopy.so
    drive global lib/libunrelated.so open lib/libfirst.so local lib/librival.so open lib/libsecond.so \
        global lib/libcopy.so open lib/libthird.so run vendor
    in_order "$out" 'libsecond.so, local' 'libthird.so, namespace: otherwise' 'lands in libcopy.so' \
        'vendor gives 1'
}

test_the_first_of_two_global_definitions_is_that_which_became_global_first() {
    rival
    cp lib/librival.so lib/libcopy.so
    calling first 100
    drive local lib/librival.so global lib/libcopy.so global lib/librival.so open lib/libfirst.so
    has "$out" 'lands in libcopy.so'
}

# The second library is as large as the first, so ld.so gives it the same address.
test_a_library_that_takes_the_place_of_an_unloaded_one_is_read_anew() {
    plain keeper
    calling first 100
    echo 'int helpr2(void) { return 2; } int other(void) { return 0; }' | lib libquiet.so
    rival
    drive use keeper open lib/libquiet.so close global lib/librival.so open lib/libfirst.so run vendor
    in_order "$out" 'libfirst.so, namespace: otherwise' 'lands in librival.so' 'vendor gives 1'
}

test_a_library_that_calls_into_a_sibling_is_noticed_by_each_later_load() {
    echo 'int on_event(void); int run(void) { return on_event(); }' | lib libev.so
    for pair in a:1 b:2 c:3; do
        echo "int on_event(void) { return ${pair#*:}; }" >callback.c
        returning "${pair%:*}" run callback.c lib/libev.so "$RPATH"
    done
    drive set mcaload_isolation local use a use b use c
    in_order "$out" 'a answers 1' 'b is refused' '[sibling-capture]' 'c is refused' '[sibling-capture]'
}
