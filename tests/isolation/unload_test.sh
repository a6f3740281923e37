# A component leaves when it is released, or the log says why it stayed.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/isolation/prelude.sh"

# stays NAME [STEP...] uses and drops it after the steps, and sets $warning.
stays() {
    staying=$1
    shift
    drive "$@" use "$staying" drop "$staying" mapped "mca_coll_$staying"
    has "$out" "mca_coll_$staying is mapped" "mca_coll_$staying.so stays mapped"
    warning=${out#*stays mapped}
}

one_for_each_isolation() {
    plain plain
    clashing tree
    vendor_library
    rival_component lib/libhcoll.so.1 "$RPATH"
}

test_a_file_that_two_contexts_hold_leaves_with_the_second_in_silence() {
    plain plain
    drive use plain set mcaload_verify warn use plain \
        drop plain mapped mca_coll_plain drop plain mapped mca_coll_plain
    has "$out" "mca_coll_plain is mapped${NL}mca_coll_plain is gone"
    lacks "$out" warning
}

test_nodelete_is_named() {
    plain sticky -Wl,-z,nodelete
    stays sticky
    has "$warning" '-z nodelete'
}

test_a_unique_symbol_is_named() {
    tallying unique
    stays unique
    has "$warning" 'unique symbol tally'
}

test_a_library_that_is_bound_to_it_is_named() {
    echo 'int hook(void); int call_hook(void) { return hook(); }' |
        lib libsticky.so -Wl,-z,nodelete,-z,now
    component hooked lib/libsticky.so "$RPATH" <<'EOF'
int call_hook(void);
int hook(void) { return 1; }
static int answer(void) { return call_hook(); }
EOF
    stays hooked
    has "$warning" libsticky.so hook
}

test_a_library_that_needs_it_is_named() {
    plain lower
    echo 'int x;' | lib libuser.so "$PWD/plugins/mca_coll_lower.so"
    stays lower local lib/libuser.so
    has "$warning" 'libuser.so needs it'
}

test_another_handle_is_suggested() {
    plain plain
    stays plain local plugins/mca_coll_plain.so
    has "$warning" dlopen
}

test_a_thread_local_destructor_is_suggested() {
    LANGUAGE=c++
    component tl <<'EOF'
namespace { struct tally { int n = 0; ~tally() { n = -1; } }; }
static int answer() { static thread_local tally t; return ++t.n; }
EOF
    stays tl
    has "$warning" thread_local
}

test_a_signal_handler_that_would_dangle_keeps_its_code_mapped() {
    lib libpath.so.4 <<'EOF'
#include <signal.h>
#include <unistd.h>
static void handle(int number) { (void)number; write(1, "handled\n", 8); }
__attribute__((constructor)) static void up(void) { signal(SIGUSR1, handle); }
int path_devices(void) { return 1; }
EOF
    returning path path_devices lib/libpath.so.4 "$RPATH"
    drive use path drop path
    has "$out" '[signal-handler]' libpath.so.4
}

test_a_thousand_cycles_leak_nothing() {
    need_no_thread_sanitizer 'which counts no memory'
    one_for_each_isolation
    # Freed blocks in malloc's thread cache count as in use, and their number wanders.
    export GLIBC_TUNABLES=glibc.malloc.tcache_count=0
    drive cycle plain cycle tree cycle ml mapped mca_coll_ mapped mcaload:
    flat='mappings +0, descriptors +0, bytes a cycle +0'
    has "$out" "plain: answers 1000, $flat" "tree: answers 1000, $flat" "ml: answers 2000, $flat"
    has "$out" "mca_coll_ is gone${NL}mcaload: is gone"
    lacks "$out" warning
}

test_threads_load_and_unload_at_once() {
    one_for_each_isolation
    drive crowd plain crowd tree crowd ml mapped mca_coll_
    equal "$stdout" 'plain: 90 turns, answers 90
tree: 90 turns, answers 90
ml: 90 turns, answers 180
mca_coll_ is gone
'
}

test_each_step_is_logged_before_it_is_taken() {
    component loud <<'EOF'
#include <stdio.h>
__attribute__((constructor)) static void up(void) { puts("constructor"); }
__attribute__((destructor)) static void down(void) { puts("destructor"); }
static int answer(void) { return 1; }
EOF
    drive set coll_base_verbose 1 use loud drop loud
    in_order "$stdout" 'loud: checking' 'loud: loading' "${NL}constructor$NL" \
        'loud: verifying' 'loud: unloading' "${NL}destructor$NL"
}
