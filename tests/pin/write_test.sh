# --check with --write-pins and --pins.
# shellcheck shell=sh disable=SC2034,SC2120,SC2119,SC2154,SC2016
. "$SOURCE_DIR/tests/pin/prelude.sh"
CC=gcc CXX=g++ # only GCC emits STB_GNU_UNIQUE

check() { expected_status=$1; shift; expect "$expected_status" mcaload --check plugins --preset none --mode global "$@"; }
pin_lines() { grep '^pin ' "${1:-pins}" || true; }

# refused REASON [OPTION...]: no pin is written or offered, and it says why.
refused() {
    reason=$1
    shift
    check 0 --write-pins pins "$@"
    has "$err" "no pin for [" "$reason" "wrote pins with no pins"
    lacks "$out" 'pin the' 'references:'
    equal "$(pin_lines)" ""
}

test_written_pins_cure_both_orders_and_pass_the_check() {
    own_clash
    library_clash
    rm pins
    check 1 --json
    has "$(printf '%s' "$out" | jq -r '.findings[0].avoid')" "coll=^" "--write-pins FILE"
    check 0 --write-pins pins
    has "$out" "would call into" "or keep everything, and pin the references"
    has "$err" "wrote 4 pins to pins" "no error or warning remains" "LD_AUDIT=$PIN_LIBRARY MCALOAD_PINS=$PWD/pins"
    equal "$(pin_lines)" "pin libhcoll.so.1 setup -> libhcoll.so.1
pin mca_coll_ml.so setup -> mca_coll_ml.so
pin mca_coll_new.so depth -> libtopo.so.15
pin mca_coll_old.so depth -> libtopo.so.5"
    cures "2 2 5 5" "2 1 5 15" "$HOST" +ml +hcoll +old +new ml hcoll old new
    cures "1 1 15 15" "2 1 5 15" "$HOST" lazy +hcoll +ml +new +old ml hcoll old new
    check 0 --pins pins --strict
    equal "$err" ""

    mkdir moved
    mv lib plugins moved
    cd moved || return
    check 0 --pins ../pins --strict
    check 0 --write-pins pins
    cmp pins ../pins
}

test_a_stale_pin_cures_nothing_and_writing_again_keeps_the_others() {
    own_clash
    library_clash
    check 0 --write-pins pins
    echo 'int depth(void) { return 16; } void more(void) {}' | lib libtopo.so.15
    check 1 --pins pins
    has "$out" "mca_coll_new.so would call into libtopo.so.5"
    has "$out" "stale: pins has pins for another build of libtopo.so.15"
    expect 0 mcaload --check plugins/mca_coll_old.so plugins/mca_coll_new.so --preset none --mode global \
        --pins pins --write-pins pins
    cures "2 5" "1 16" "$HOST" +ml +hcoll +old +new hcoll new
}

test_what_a_baseline_accepts_gets_no_pin() {
    own_clash
    check 0 --write-baseline known
    library_clash
    check 0 --baseline known --write-pins pins
    has "$(pin_lines)" depth
    lacks "$(pin_lines)$err" setup "no pin for"
}

test_builds_of_one_name_and_odd_names_are_told_apart() {
    for n in 1 2; do
        echo "int odd(void) __asm__(\"\\\"od#d\\\"\"); int odd(void) { return $n; } int answer(void) { return odd(); }" |
            shared_object "plugins/mca_coll_p$n.so" "-Wl,-soname,my plugin"
    done
    check 0 --write-pins pins
    has "$(pin_lines)" 'pin my\x20plugin#2 od\x23d -> my\x20plugin#2'
    cures "1 1" "1 2" "$HOST" +p1 +p2 p1 p2
}

test_a_unique_object_goes_with_its_guard_its_function_and_its_users() {
    LANGUAGE=c++
    for n in 1 2; do
        echo "int start$n() { return ${n}0; } inline int &tag() { static int t = start$n(); return t; }
              int bump$n() { return ++tag(); }" | lib libtag$n.so
        echo "int start$n(), bump$n(); inline int &tag() { static int t = start$n(); return t; }
              extern \"C\" int answer() { bump$n(); return tag(); }" | plugin p$n lib/libtag$n.so "$RPATH"
    done
    check 0 --write-pins pins
    has "$err" "no error or warning remains"
    cures "11 12" "11 21" "$HOST" +p1 +p2 p1 p2
    cures "21 22" "21 11" "$HOST" local +p2 +p1 p2 p1
}

test_a_singleton_of_one_plugins_libraries_is_not_split() {
    LANGUAGE=c++
    for n in 1 2; do
        echo "inline int &tag() { static int t; return t; } int bump() { return ++tag(); }" | lib libtag$n.so
    done
    plugin both lib/libtag1.so lib/libtag2.so "$RPATH" </dev/null
    refused "probably mean to share one"
}

test_a_missing_library_and_a_soname_conflict_get_no_pin() {
    for n in 1 2; do
        echo "int depth(void) { return $n; } int only$n;" | lib $n/libtopo.so.1
        echo 'int depth(void); int answer(void) { return depth(); }' |
            plugin p$n lib/$n/libtopo.so.1 "-Wl,-rpath,\$ORIGIN/../lib/$n"
    done
    refused "only one of these files ever is"
    rm -r lib/2
    refused "[missing-library]"
}

# twice SOURCE CALL [FLAG...]: two libraries from that source, where N is 1 or 2, and a user of each.
twice() {
    source=$1 call=$2
    shift 2
    for n in 1 2; do
        echo "$source" | lib libtwo$n.so -DN=$n -w "$@"
        echo "int $call(void); int answer(void) { return $call(); }" | plugin p$n lib/libtwo$n.so "$RPATH" -w
    done
}

test_two_generations_of_a_library_are_pinned_apart_but_two_builds_of_a_runtime_are_not() {
    interface=$(seq -f 'int call%g(void) { return N; }' 9)
    twice "$interface" call1
    check 0 --write-pins pins
    has "$out" '[duplicate-runtime]' --write-pins
    cures "1 1" "1 2" "$HOST" +p1 +p2 p1 p2

    echo 'RUNTIME_1 { global: *; };' >versions
    twice "$interface" call1 -Wl,--version-script=versions
    refused "would both start"
    twice 'int PMPI_Comm_size(void) { return N; }' PMPI_Comm_size
    refused "each other's handles"
}

test_an_allocator_gets_no_pin() {
    echo 'int _Znwm(void) { return 2; }' | plugin pool
    echo 'int _Znwm(void) { return 1; } int answer(void) { return _Znwm(); }' | plugin own
    refused "freed by the other"
}

test_a_preloaded_wrapper_is_left_to_win() {
    own_clash
    rm plugins/mca_coll_ml.so
    echo 'int setup(void) { return 7; }' | lib libtrace.so
    refused preloaded --preload lib/libtrace.so
}

test_a_callback_and_another_files_thread_local_variable_get_no_pin() {
    echo 'int back(void); int start(void) { return back(); }' | lib libcaller.so
    for n in 1 2; do echo "int back(void) { return $n; }" | plugin p$n lib/libcaller.so "$RPATH"; done
    refused "could be unloaded before it"

    # The library's own reference could be pinned, but its user's would then see another variable.
    for n in 1 2; do
        echo "__thread int depth = $n; int inner$n(void) { return depth; }" | lib libtopo$n.so
        echo 'extern __thread int depth; int answer(void) { return depth; }' | plugin p$n lib/libtopo$n.so "$RPATH"
    done
    refused thread-local
}

test_bad_files_are_refused_and_nothing_is_lost() {
    own_clash
    sed '$d' pins >short
    check 2 --pins short
    has "$err" "short:3: it is cut short" --write-pins
    check 2 --pins missing
    has "$err" missing
    echo precious >notes
    check 2 --write-pins notes
    has "$err" "notes exists and is not a pins file"
    equal "$(cat notes)" precious
    check 2 --write-pins no/where
    cp pins before
    status=0
    (trap '' XFSZ; ulimit -f 0; mcaload --check plugins --preset none --mode global --write-pins pins >/dev/null 2>&1) || status=$?
    equal $status 2
    cmp pins before
    equal "$(echo pins*)" pins
}

test_state_that_a_plugin_has_always_shared_with_its_host_is_not_split() {
    echo 'int opened = 1; int start(void) { return 0; }' | lib libcore.so
    echo 'int opened = 1; int answer(void) { return opened; }' | plugin user lib/libcore.so "$RPATH"
    refused "one set of them" --host lib/libcore.so

    echo 'int opened = 2; int answer(void) { return opened; }' | plugin user lib/libcore.so "$RPATH"
    check 0 --write-pins pins --host lib/libcore.so
    equal "$(pin_lines)" "pin mca_coll_user.so opened -> mca_coll_user.so"

    registry='static int count; int enrol(void) { return ++count; }'
    echo "$registry" | lib libcore.so
    echo "$registry int answer(void) { return enrol(); }" | plugin user
    refused "one set of them" --host lib/libcore.so
}

test_a_plugin_that_is_not_judged_gets_no_pin() {
    mkdir -p plugins/sub
    echo 'int f(void) { return 1; } int g(void) { return f(); }' | shared_object libv.so -Wl,-soname,libv.so
    echo 'int g(void); int f(void) { return 2; } int base(void) { return g(); }' |
        shared_object plugins/sub/base.so libv.so "-Wl,-rpath,$PWD"
    echo 'int base(void); int run(void) { return base(); }' | shared_object plugins/top.so
    check 0 --write-pins pins --recursive
    has "$(pin_lines)" 'pin libv.so f '
    check 0 --write-pins other
    lacks "$out" libv.so
    equal "$(pin_lines other)" ''
}
