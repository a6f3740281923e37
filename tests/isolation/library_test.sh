# The safe dlopen, for a host and through a component's services.
# shellcheck shell=sh disable=SC2119
. "$SOURCE_DIR/tests/isolation/prelude.sh"

test_a_file_is_kept_from_the_host_but_its_own_tree_binds_as_under_dlopen() {
    echo 'int vendor(void) { return 5; }' | lib libplain.so
    captive_library
    vendor_library
    echo 'int ml_barrier_setup(void) { return 2; }' | lib libml.so lib/libhcoll.so.1 "$RPATH"
    drive open lib/libplain.so run vendor run absent open lib/libvendor.so run vendor \
        open lib/libml.so run hcoll_start close mapped "$PWD/lib"
    in_order "$out" "opened $PWD/lib/libplain.so, local" 'vendor gives 5' 'absent is not there' \
        'libvendor.so, namespace: otherwise' 'vendor gives 1' \
        'warning: libml.so' '[tree-capture]' 'libml.so, local' 'hcoll_start gives 2' 'lib is gone'
    occurs 1 "$out" warning
}

test_the_settings_hold_for_it() {
    captive_library
    drive set mcaload_isolation local open lib/libvendor.so run vendor \
        set mcaload_verify warn open lib/libvendor.so run vendor
    in_order "$out" 'libvendor.so cannot be used' '[host-capture]; try mcaload_isolation=auto' \
        'vendor is not there' 'warning: libvendor.so' 'vendor gives 99'
}

test_a_bare_name_is_searched_for() {
    captive_library
    capture searching "$PWD/lib" host open libvendor.so run vendor open libm.so.6 open libc.so.6 run getpid
    in_order "$out" "opened $PWD/lib/libvendor.so" 'vendor gives 1' 'libm.so.6, local' \
        'libc.so.6, local' 'getpid gives'
    lacks "$out" warning
}

test_a_relative_path_means_another_file_after_chdir() {
    for n in 1 2; do echo "int vendor(void) { return $n; }" | shared_object "d$n/x.so"; done
    drive chdir d1 open ./x.so run vendor chdir ../d2 open ./x.so run vendor
    in_order "$out" 'vendor gives 1' 'vendor gives 2'
}

test_a_file_that_cannot_be_used_is_named_with_the_cause() {
    echo 'int nowhere(void); int vendor(void) { return nowhere(); }' | lib liblost.so
    head -c 4096 lib/liblost.so >cut.so
    echo 'INPUT(libx.so.1)' >script.so
    mkfifo pipe.so
    drive open libnone.so open ./none.so open '' open lib/liblost.so open ./cut.so \
        open ./script.so open ./lib open ./pipe.so
    in_order "$out" 'cannot find libnone.so' 'none.so: No such file' 'needs its name' \
        'liblost.so cannot be used' '[undefined-symbol]' 'cut.so cannot be used' '[corrupt-file]' \
        'script.so cannot be used' 'lib cannot be used' 'pipe.so cannot be used'
    lacks "$out" opened
}

test_what_the_file_opens_later_is_judged_on_request() {
    captive_library
    lib libfront.so -ldl <<'EOF'
#include <dlfcn.h>
int start(void) { return dlopen("lib/libvendor.so", RTLD_NOW) != 0; }
EOF
    drive open lib/libfront.so review run start review
    in_order "$out" 'the library is sound' 'start gives 1' 'the library is at fault' '[host-capture]'
}

test_a_component_opens_a_captive_library_from_its_own_search_path() {
    captive_library
    opener shim OPEN libvendor.so -DSAFELY
    for isolation in local namespace; do
        drive set coll_shim_isolation $isolation use shim verify shim drop shim mapped libvendor
        in_order "$out" 'the library has isolation 3' "shim answers 1, $isolation" 'shim is sound' \
            'libvendor is gone'
        lacks "$out" warning
    done
}

test_a_plugin_of_a_library_in_a_namespace_is_loaded_beside_it() {
    lib libcore.so <<'EOF'
int core_state;
__attribute__((constructor)) static void up(void) { core_state = 1; }
EOF
    echo 'extern int core_state; int vendor(void) { return core_state; }' |
        lib libvendor.so lib/libcore.so "$RPATH"
    echo 'extern int core_state; __attribute__((constructor)) static void up(void) { core_state = 7; }' >start.c
    opener shim OPEN libvendor.so -DSAFELY start.c lib/libcore.so
    drive set coll_shim_isolation namespace use shim drop shim mapped libcore
    in_order "$out" 'shim answers 7, namespace' 'libcore is gone'
    lacks "$out" warning
}

test_a_component_is_told_why_not() {
    opener shim OPEN libvendor.so -DSAFELY
    drive use shim
    has "$out" 'open failed: cannot find libvendor.so'
}

test_what_a_components_library_opens_in_turn_is_judged() {
    captive_library
    lib libfront.so -ldl <<'EOF'
#include <dlfcn.h>
int vendor(void) { return ((int (*)(void))dlsym(dlopen("lib/libvendor.so", RTLD_NOW), "vendor"))(); }
EOF
    for case in OPEN:open QUERY:query; do
        opener shim OPEN libfront.so -DSAFELY -DSTART="IN_${case%:*}"
        drive use shim set mcaload_isolation namespace use shim
        in_order "$out" 'shim is refused' "after ${case#*:}" '[host-capture]' \
            'try mcaload_isolation=namespace' 'shim answers 1, namespace'
    done
    opener shim OPEN libfront.so -DSAFELY
    drive use shim verify shim
    in_order "$out" 'shim answers 99' 'shim is at fault'
}

test_a_hook_that_a_components_library_takes_is_given_back() {
    lib libhosts.so -O2 -DMARK=11 <"$HERE/hooking.c"
    lib libthief.so -O2 -DMARK=22 -DLATE <"$HERE/hooking.c"
    opener shim OPEN libthief.so -DSAFELY -DSTART=IN_QUERY
    drive local lib/libhosts.so use shim call vendor mapped libthief
    in_order "$out" 'shim is refused' 'libthief.so took the hook' 'vendor gives 11' 'libthief is gone'
}

test_a_library_that_the_process_started_with_is_handed_over_as_it_is() {
    captive_library
    program linked -D_GNU_SOURCE -rdynamic "$HERE/scripted_host.c" "$HERE/lasting_steps.c" \
        -Wl,--no-as-needed,-rpath,"$PWD/lib" lib/libvendor.so </dev/null
    for isolation in auto namespace; do
        expect 0 run ./linked set mcaload_isolation $isolation open libvendor.so run vendor
        has "$out" 'local: the process started with it' 'vendor gives 99'
        lacks "$out" warning
    done
}
