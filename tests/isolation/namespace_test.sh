# Ordinary code works in a namespace, with no help from the host or the component.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/isolation/prelude.sh"

boundary() { plugin boundary -I"$HERE" -pthread -lm -ldl "$RPATH" <"$HERE/boundary_component.c"; }

# crosses HOW [OUTPUT]; fixtures/boundary_host.c lists the ways.
crosses() {
    [ -e plugins/mca_coll_boundary.so ] || boundary
    expect 0 run "$BUILD_DIR/tests/isolation/boundary_host" "$1"
    equal "$stdout" "${2:-crossed}$NL"
}

# twenty_times STEP... prints the steps that often.
twenty_times() { for _ in $(seq 20); do echo "$@"; done; }

# drive_words TEXT: the steps are the words of the text.
drive_words() {
    # shellcheck disable=SC2086
    drive $1
}

test_memory_is_freed_in_both_directions() { crosses heap; }
test_errno_is_one_variable() { crosses errno; }
test_the_environment_is_one_array() { crosses environ; }
test_buffered_output_keeps_its_order() { crosses stdio 'one two three four crossed'; }
test_thread_keys_do_not_collide() { crosses keys; }
test_host_threads_call_in() { crosses host-threads; }
test_threads_made_inside_call_out() { crosses inner-threads; }

test_either_side_forks_and_the_child_makes_a_namespace() {
    boundary
    mkdir second
    cp -r plugins second
    crosses fork
}

test_a_nested_global_dlopen_stays_inside() {
    echo 'int queue_append(void); int nested_answer(void) { return 40 + queue_append(); }' |
        lib libnested.so.1
    crosses dlopen
}

test_exceptions_are_caught_inside_and_the_namespace_is_used_again() {
    LANGUAGE=c++
    lib libfail.so <<'EOF'
#include <stdexcept>
void fail() { throw std::range_error("12345"); }
EOF
    component thrower lib/libfail.so "$RPATH" <<'EOF'
#include <stdexcept>
extern "C" int queue_append() { return 1; }
void fail();
struct guard { int &n; ~guard() { n += 100; } };
static int answer()
{
    int n = queue_append();
    try { guard g{n}; fail(); }
    catch (const std::exception &e) { n += 10 * (int)std::string(e.what()).size(); }
    return n;
}
EOF
    drive_words "$(twenty_times use thrower drop thrower)"
    occurs 20 "$out" 'thrower answers 151, namespace'
    lacks "$out" warning

    # The host has a C++ runtime of its own.
    drive global libstdc++.so.6 set mcaload_isolation namespace use thrower
    has "$out" 'thrower answers 151, namespace'
}

test_the_hosts_initialised_library_is_shared_and_held() {
    lib libcore.so.1 <<'EOF'
int core_state;
int core_init(void) { return core_state = 40; }
int core_next(void) { return ++core_state; }
EOF
    component user lib/libcore.so.1 "$RPATH" <<'EOF'
extern int core_state;
int core_next(void);
int queue_append(void) { return 1; }
static int answer(void) { core_state += queue_append(); return core_next(); }
EOF
    for way in global local 'set mcaload_isolation namespace local'; do
        drive_words "$way lib/libcore.so.1 call core_init use user call core_next"
        has "$out" 'user answers 42, namespace' 'core_next gives 43'
    done

    # A sibling brought the library, and leaves first.
    returning first core_init lib/libcore.so.1 "$RPATH"
    drive use first use user drop first ask user drop user mapped libcore
    has "$out" "user still answers 44${NL}libcore is gone"
}

test_thread_local_data_of_a_shared_library_is_explained() {
    echo '__thread int core_slot = 3;' | lib libcore.so.1
    echo 'extern __thread int core_slot; static int answer(void) { return core_slot; }' |
        component user lib/libcore.so.1 "$RPATH"
    drive local lib/libcore.so.1 set mcaload_isolation namespace use user
    has "$out" 'user is refused' thread-local core_slot
}

test_the_real_ucx_runs_inside_or_is_shared_from_outside() {
    echo '#include <ucp/api/ucp.h>' | lib libtrial.so -lucp || skip libucx-dev
    need_no_thread_sanitizer "which UCX's hooks crash"
    component ucx -lucp <<'EOF'
#include <ucp/api/ucp.h>
int queue_append(void) { return 1; }
static int answer(void)
{
    ucp_params_t wish = {.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_TAG};
    ucp_worker_params_t none = {0};
    ucp_context_h context;
    ucp_worker_h worker;
    if (ucp_init(&wish, NULL, &context) != UCS_OK)
        return -1;
    if (ucp_worker_create(context, &none, &worker) != UCS_OK)
        return -2;
    ucp_worker_destroy(worker);
    ucp_cleanup(context);
    return queue_append();
}
EOF
    export UCX_TLS=self ASAN_OPTIONS=detect_leaks=0
    for isolation in auto namespace; do
        drive set mcaload_isolation $isolation use ucx drop ucx use ucx
        occurs 2 "$out" 'ucx answers 1, namespace'
    done
}

test_fifteen_namespaces_are_used_and_come_back_and_the_next_is_explained() {
    for n in $(seq -w 16); do clashing "n$n"; done
    use=$(seq -f 'use n%02g' 16) drop=$(seq -f 'drop n%02g' 15)
    drive_words "$use $drop $use drop n07 use n16"
    occurs 31 "$out" 'answers 1, namespace'
    occurs 2 "$out" 'n16 is refused'
    has "$out" "all 15 of glibc's namespaces are in use" mca_coll_n01.so 'n16 answers 1, namespace'

    # A warning needs none.
    tallying first
    tallying second
    drive_words "$use use first use second"
    has "$out" '[shared-unique]' 'second answers 2, local'
}

test_a_library_that_pins_itself_loses_only_one_namespace() {
    lib libpinned.so -ldl <<'EOF'
#include <dlfcn.h>
int pinned(void) { return 1; }
__attribute__((constructor)) static void pin(void) { dlopen("libpinned.so", RTLD_NOW | RTLD_NODELETE); }
EOF
    returning user pinned lib/libpinned.so "$RPATH"
    drive_words "set mcaload_isolation namespace $(twenty_times use user drop user)"
    occurs 20 "$out" 'user answers 1, namespace'
    occurs 1 "$out" 'libpinned.so stays mapped'
}

test_contexts_that_load_one_file_share_its_namespace() {
    component counter <<'EOF'
int queue_append(void) { return 1; }
static int answer(void) { static int n; return n += queue_append(); }
EOF
    drive use counter use counter drop counter ask counter drop counter \
        mapped mca_coll_counter mapped mcaload: use counter
    has "$out" 'counter answers 2, namespace' 'counter still answers 3
mca_coll_counter is gone
mcaload: is gone
counter answers 1, namespace'
}
