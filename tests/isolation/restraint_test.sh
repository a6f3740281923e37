# What works under dlopen works the same under `auto`, and what files share stays single.
# shellcheck shell=sh disable=SC2119
. "$SOURCE_DIR/tests/isolation/prelude.sh"

# A library that counts its users.
counting_library() { echo 'static int users; int join(void) { return ++users; }' | lib libcount.so; }

# The same, but it gets the host's queue_append in the main namespace.
captive_counting_library() {
    echo 'static int users; int queue_append(void) { return 1; }
          int join(void) { return users += queue_append(); }' | lib libcount.so
}

# joining NAME [FLAG...]: it has a clash with the host, and answers with the library's count.
joining() {
    echo 'int join(void); int queue_append(void) { return 1; }
          static int answer(void) { return queue_append() * join(); }' |
        component "$@" lib/libcount.so "$RPATH"
}

# The trials of other loaders may have no Capstone.
need_native_build() { [ -z "${TARGET_BUILD_DIR:-}" ] || skip 'the native build'; }

test_a_library_under_several_names_is_one_library() {
    source='static int users; int join(void) { return ++users; }'
    echo "$source" | lib libopen.so.0
    for name in a b c; do
        echo "$source" | shared_object "link/lib$name.so" -Wl,-soname,"lib$name.so.3"
        returning $name join -Llink -l$name "$RPATH"
    done
    ln -s libopen.so.0 lib/liba.so.3
    ln -s libopen.so.0 lib/libb.so.3
    ln lib/libopen.so.0 lib/libc.so.3
    echo 'int join(void); int via(void) { return join(); }' | lib libvia.so -Llink -lb "$RPATH"
    echo 'int via(void); int queue_append(void) { return 1; }
          static int answer(void) { return queue_append() * via(); }' |
        component apart lib/libvia.so "$RPATH"
    drive use a use b use apart drop a use a open lib/libvia.so run via
    in_order "$out" 'a answers 1, local' 'b answers 2, local' 'apart answers 3, namespace' \
        'a answers 4, local' 'libvia.so, local' 'via gives 5'
    lacks "$out" warning
}

test_a_name_that_the_host_made_global_is_the_hosts() {
    echo 'int base(void) { return 5; }' | lib libbase.so
    returning user base
    echo 'int base(void); int vendor(void) { return base(); }' | lib libextension.so
    returning first base lib/libbase.so "$RPATH"
    drive use first use user global lib/libbase.so use user open lib/libextension.so run vendor
    in_order "$out" 'user is refused' '[needs-sibling]' 'user answers 5, local' 'vendor gives 5'
    lacks "$out" warning
}

test_a_sibling_that_makes_itself_global_serves_a_file_but_no_component() {
    echo '#include <dlfcn.h>
          int base(void) { return 5; }
          __attribute__((constructor)) static void up(void)
          { dlclose(dlopen("libbase.so", RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL)); }' | lib libbase.so -ldl
    returning first base lib/libbase.so "$RPATH"
    returning user base
    echo 'int base(void); int vendor(void) { return base(); }' | lib libextension.so
    drive use first use user open lib/libextension.so run vendor
    in_order "$out" 'user is refused' '[needs-sibling]' 'warning: libextension.so' 'vendor gives 5'
}

# mkl_layers makes stand-ins with MKL's names and links.
mkl_layers() {
    echo 'int mkl_threads(void); int mkl_serv(void) { return 1; }
          int mkl_work(void) { return mkl_serv() + mkl_threads(); }' | lib libmkl_core.so.3 -Wl,-z,lazy
    echo 'int mkl_serv(void) { return 20; } int mkl_threads(void) { return 300; }' |
        lib libmkl_gnu_thread.so.3
    echo 'int mkl_serv(void) { return 4; } int vendor(void) { return mkl_serv(); }' | lib libmkl_def.so.3
}

test_a_vendors_layers_override_each_other_and_may_come_in_any_order() {
    mkl_layers
    drive open lib/libmkl_core.so.3 global lib/libmkl_gnu_thread.so.3 run mkl_work \
        open lib/libmkl_def.so.3 run vendor
    in_order "$out" 'libmkl_core.so.3, local' 'mkl_work gives 320' 'libmkl_def.so.3, local' 'vendor gives 20'
    lacks "$out" warning
    returning blas mkl_work lib/libmkl_gnu_thread.so.3 lib/libmkl_core.so.3 "$RPATH"
    drive use blas
    equal "$out" 'blas answers 320, local: nothing captures its references'
}

test_a_family_excuses_neither_another_release_nor_a_missing_layer() {
    mkl_layers
    echo 'int mkl_serv(void) { return 7; }' | lib libmkl_def.so.2
    returning half mkl_work lib/libmkl_core.so.3 "$RPATH"
    drive use half global lib/libmkl_def.so.2 open lib/libmkl_def.so.3 run vendor
    in_order "$out" 'half is refused' 'mkl_threads' 'libmkl_def.so.3, namespace' 'vendor gives 4'
}

test_one_blas_stands_in_for_another_unless_its_integers_are_wider() {
    for pair in libopenblas.so.0:1 libmkl_intel_ilp64.so.3:64; do
        echo "int dgemm_(void) { return 0; } int dgesv_(void) { return ${pair#*:}; }" | lib "${pair%:*}"
    done
    echo 'int dgesv_(void) { return 2; }' | lib liblapack.so.3
    returning solver dgesv_ lib/liblapack.so.3 "$RPATH"
    drive global lib/libopenblas.so.0 use solver
    equal "$out" 'solver answers 1, local: nothing captures its references'
    drive global lib/libmkl_intel_ilp64.so.3 use solver
    has "$out" 'solver answers 2, namespace'
}

test_a_front_for_a_loaded_runtime_is_no_second_build() {
    echo 'int dgemm_(void) { return 1; }' | lib libopenblas.so.0
    echo 'int dgemm_(void) { return 2; }' | lib libblas.so.3 lib/libopenblas.so.0 "$RPATH"
    returning solver dgemm_ lib/libblas.so.3 "$RPATH"
    drive local lib/libopenblas.so.0 use solver
    equal "$out" 'solver answers 2, local: nothing captures its references'
}

test_a_hook_is_excused_only_for_those_whom_it_invites() {
    for name in xfree xerbla_; do
        echo "int $name(void) { return 1; } int vendor(void) { return $name(); }" | lib libvendor.so
        echo "int $name(void) { return 2; }" | lib libstranger.so
        returning user vendor lib/libvendor.so "$RPATH"
        drive global lib/libstranger.so use user
        has "$out" 'user answers 1, namespace'
    done
    # As in SciPy: the first extension's handler serves the library for all.
    for name in a b; do
        echo 'int vendor(void); int xerbla_(void) { return 3; } int solve(void) { return vendor(); }' |
            lib lib$name.so lib/libvendor.so "$RPATH"
    done
    drive open lib/liba.so open lib/libb.so run solve
    in_order "$out" 'liba.so, local' 'libb.so, local' 'solve gives 3'
    lacks "$out" 'capture]' '[shadowed]'
}

test_a_twin_of_the_hosts_code_is_no_reason_for_a_namespace() {
    need_native_build
    source='int mix(int n) { return n * 31 + (n >> 3); }'
    echo "$source" | lib libhosts.so
    echo "$source static int answer(void) { return mix(8); }" | component twin
    drive global lib/libhosts.so use twin
    equal "$out" 'twin answers 249, local: nothing captures its references'
}

test_a_call_into_a_variable_is_refused() {
    echo 'int level(void) { return 1; }' | lib libcore.so
    returning user level lib/libcore.so "$RPATH"
    echo 'int level = 1;' | lib libcore.so
    drive use user open plugins/mca_coll_user.so
    in_order "$out" 'user is refused' '[wrong-kind]' 'cannot be used' '[wrong-kind]'
}

test_a_warning_moves_nothing() {
    echo 'int table = 1;' | lib libbase.so
    echo 'int table = 1; static int users; int join(void) { return users += table; }' | lib libcount.so
    for name in a b; do returning $name join lib/libcount.so "$RPATH"; done
    drive global lib/libbase.so use a use b
    in_order "$out" 'warning: ' 'a answers 1, local' 'b answers 2, local'
}

test_a_namespace_leaves_sound_libraries_where_all_can_share_them() {
    counting_library
    joining a
    joining b
    returning c join lib/libcount.so "$RPATH"
    drive use a use b use c local lib/libcount.so call join
    in_order "$out" 'a answers 1, namespace' 'b answers 2, namespace' 'c answers 3, local' 'join gives 4'
    lacks "$out" warning
    drive use a use b drop a ask b drop b mapped libcount
    in_order "$out" 'b still answers 3' 'libcount is gone'
}

test_the_users_of_a_captured_library_join_its_namespace() {
    captive_counting_library
    for name in a b c; do returning $name join lib/libcount.so "$RPATH"; done
    echo 'int join(void); int vendor(void) { return join(); }' | lib libuser.so lib/libcount.so "$RPATH"
    drive use a use b drop a use c drop b open lib/libuser.so run vendor drop c run vendor close mapped libcount
    in_order "$out" 'a answers 1, namespace' 'b answers 2, namespace' 'c answers 3, namespace' \
        'libuser.so, namespace' 'vendor gives 4' 'vendor gives 5' 'libcount is gone'
    lacks "$out" warning
}

test_threads_that_start_together_get_one_copy_of_a_captured_library() {
    captive_counting_library
    for n in 0 1 2 3; do
        echo 'int join(void); void *where(void) { return join; }' | lib libuser$n.so lib/libcount.so "$RPATH"
    done
    program racer -rdynamic <"$HERE/racing_host.c"
    for _ in 1 2 3 4 5 6 7 8 9 10; do
        expect 0 run ./racer lib/libuser0.so lib/libuser1.so lib/libuser2.so lib/libuser3.so
    done
}

test_a_loaded_library_is_copied_only_if_it_has_no_state() {
    need_native_build
    for name in a:1 b:2; do
        echo "int on_event(void) { return ${name#*:}; }" >"${name%:*}.c"
    done
    for case in '0:b answers 2, namespace' 'calls++:b is refused'; do
        echo "static int calls; int on_event(void); int run(void) { return on_event() + ${case%%:*}; }" |
            lib libev.so
        for name in a b; do returning $name run $name.c lib/libev.so "$RPATH"; done
        drive use a use b
        in_order "$out" 'a answers 1, local' "${case#*:}"
    done
    has "$out" 'libev.so is loaded already' 'set coll_b_isolation=namespace'
}

test_libraries_that_an_earlier_file_bound_together_are_taken_as_they_are() {
    echo 'static int n; int part(void) { return 1; } int cut(void) { return n += part(); }' | lib libserial.so
    echo 'int part(void) { return 10; }' | lib libparallel.so lib/libserial.so "$RPATH"
    echo 'int cut(void); int vendor(void) { return cut(); }' >user.c
    lib libfirst.so user.c lib/libparallel.so "$RPATH" </dev/null
    lib libsecond.so user.c lib/libserial.so "$RPATH" </dev/null
    drive open lib/libfirst.so run vendor open lib/libsecond.so run vendor
    in_order "$out" '[tree-capture]' 'vendor gives 10' 'libsecond.so, local' 'vendor gives 20'
    lacks "$out" '[sibling-capture]'
}

# refused_for NAME CAUSE [STEP...]: `auto` refuses it, and a namespace that is asked for takes it.
refused_for() {
    refused=$1 cause=$2
    shift 2
    drive "$@" use "$refused" set "coll_${refused}_isolation" namespace use "$refused"
    in_order "$out" "$refused is refused" '[host-capture]' "$cause" "set coll_${refused}_isolation=namespace" \
        "$refused answers" ', namespace'
}

test_a_namespace_does_not_take_a_singleton_a_hook_or_a_weak_reference_from_the_host() {
    echo 'int registry, level = 3; int tracer(void) { return 7; } int on_error(void) { return 8; }' | lib libhosts.so
    for pair in 'registry:int registry; int use(void) { return registry; }' \
        'registry:__attribute__((weak)) int registry; int use(void) { return registry; }' \
        'level:int level; int use(void) { return level; }' \
        'on_error:__attribute__((weak)) int on_error(void) { return 0; } int use(void) { return on_error(); }' \
        'tracer:__attribute__((weak)) int tracer(void); int use(void) { return tracer ? tracer() : 0; }'; do
        echo "${pair#*:}" >use.c
        clashing tree use.c
        refused_for tree "would no longer share ${pair%%:*} with libhosts.so" global lib/libhosts.so
    done
}

test_a_namespace_does_not_take_a_unique_object_that_a_later_file_may_share() {
    tallying first
    echo 'extern int tally; int use(void) { return tally; }' >use.c
    clashing tree use.c tally.s
    refused_for tree 'the unique object tally'
}

test_a_file_that_asks_the_loader_for_things_is_not_put_out_of_their_reach() {
    echo '#include <dlfcn.h>
          void *use(void) { return dlsym(0, "anything"); }' >use.c
    clashing tree use.c -ldl
    refused_for tree 'calls dlsym'
}

test_a_library_is_not_opened_first_if_that_would_split_a_singleton() {
    echo '__attribute__((weak)) int registry; int setup(void) { return 1; }
          int stored(void) { return registry * setup(); }' | lib libcore.so
    component ml lib/libcore.so "$RPATH" <<'EOF'
__attribute__((weak)) int registry;
int stored(void);
int setup(void) { return 2; }
static int answer(void) { registry = 10; return stored(); }
EOF
    drive use ml open plugins/mca_coll_ml.so
    in_order "$out" 'ml is refused' '[tree-capture]' 'libcore.so would no longer share registry' \
        'warning: ' 'mca_coll_ml.so, local'
}

test_a_namespace_cures_a_capture_by_the_host_and_one_within_the_tree_at_once() {
    vendor_library
    component ml lib/libhcoll.so.1 "$RPATH" <<'EOF'
int hcoll_start(void);
int ml_barrier_setup(void) { return 2; }
int queue_append(void) { return 10; }
static int answer(void) { return queue_append() + hcoll_start(); }
EOF
    drive use ml
    has "$out" 'ml answers 11, namespace'
}

test_the_statics_of_an_inline_function_are_one_whatever_their_binding() {
    echo 'int _ZZ4onlyvE1n; int stored(void) { return _ZZ4onlyvE1n; }' | lib libcore.so
    component user lib/libcore.so "$RPATH" <<'EOF'
int _ZZ4onlyvE1n, stored(void);
static int answer(void) { _ZZ4onlyvE1n = 6; return stored(); }
EOF
    drive use user
    equal "$out" 'user answers 6, local: nothing captures its references'
}

# catcher [FLAG...] makes ./catcher; see fixtures/catching_host.cpp.
catcher() {
    $CXX ${SANITIZE:+-fsanitize=$SANITIZE} -rdynamic -I"$SOURCE_DIR/include" -o catcher \
        "$HERE/catching_host.cpp" -L"$BUILD_DIR/lib" -Wl,-rpath,"$BUILD_DIR/lib" -lmcaload "$@"
}

# thrower [STATEMENT]: it has a clash, and throws.
thrower() {
    LANGUAGE=c++
    lib libthrower.so <<EOF
#include <mutex>
#include <stdexcept>
extern "C" int scale(int value) { return 2 * value; }
extern "C" void convert(int value) { ${1:-}; throw std::range_error(scale(value) == 42 ? "own" : "captured"); }
EOF
}

test_an_exception_reaches_the_host_or_the_plugin_is_refused() {
    catcher
    thrower
    expect 0 run ./catcher lib/libthrower.so
    # Older unwinders see only their own namespace.
    case $out in
    refused*) has "$out" 'cannot unwind a stack together' ;;
    *) equal "$out" 'caught own' ;;
    esac
    if readelf -W --dyn-syms "$($CXX -print-file-name=libgcc_s.so.1)" | grep -q _dl_find_object; then
        equal "$out" 'caught own'
    fi
}

test_a_plugin_that_needs_a_runtime_of_its_own_is_refused_where_the_host_may_catch() {
    thrower 'static std::once_flag once; std::call_once(once, [] {})'
    for flag in '' -static-libstdc++; do
        # shellcheck disable=SC2086
        catcher $flag
        expect 0 run ./catcher lib/libthrower.so
        in_order "$out" refused '[host-capture]' '[namespace-limit]'
    done
}

test_a_host_with_no_cxx_lets_a_plugin_have_a_runtime_of_its_own() {
    need_no_sanitizer
    thrower 'static std::once_flag once; std::call_once(once, [] {})'
    echo 'int scale(void) { return 0; }' | LANGUAGE=c lib libhosts.so
    drive global lib/libhosts.so open lib/libthrower.so
    has "$out" 'libthrower.so, namespace'
}

test_a_child_can_load_whatever_other_threads_were_doing() {
    need_no_sanitizer
    echo 'int f(void) { return 1; }' | lib libloaded.so
    echo 'int g(void) { return 2; }' | lib libpassing.so
    echo 'int h(void) { return 3; }' | lib libchild.so
    captive_library
    program forker -rdynamic <"$HERE/forking_host.c"
    expect 0 run ./forker lib/libchild.so lib/libloaded.so lib/libpassing.so lib/libvendor.so
    expect 0 run ./forker lib/libvendor.so lib/libloaded.so lib/libpassing.so lib/libvendor.so
}

test_a_constructor_may_fork_or_wait_for_a_thread_that_does() {
    need_no_thread_sanitizer 'which takes the child for a leak of threads'
    component spawner -pthread <<'EOF'
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
static int children;
static void *spawn(void *unused)
{
    const pid_t child = fork();
    if (!child)
        _exit(0);
    children += waitpid(child, 0, 0) == child;
    return unused;
}
__attribute__((constructor)) static void up(void)
{
    pthread_t thread;
    spawn(0);
    pthread_create(&thread, 0, spawn, 0);
    pthread_join(thread, 0);
}
static int answer(void) { return children; }
EOF
    drive use spawner
    has "$out" 'spawner answers 2, local'
}

test_another_libm_stands_in_for_the_c_librarys() {
    need_no_sanitizer
    [ -z "${TARGET_BUILD_DIR:-}" ] || skip 'a host that does not link libm'
    echo 'float atan2f(float y, float x) { return 0; } double j0(double x) { return 7; }' |
        lib libopenlibm.so -fno-builtin
    echo 'double j0(double); static int answer(void) { return (int)j0(0); }' | component bessel -fno-builtin -lm
    drive use bessel
    has "$out" 'bessel answers 1, local'
    drive global lib/libopenlibm.so use bessel
    equal "$out" 'bessel answers 7, local: nothing captures its references'
}

test_a_known_stand_in_may_come_from_the_host() {
    for name in H5Z_DEFLATE pg_encoding_to_char unlisted; do
        echo "const int $name = 2;" | lib libhosts.so
        echo "const int $name = 1; static int answer(void) { return *(const volatile int *)&$name; }" |
            component filter
        drive global lib/libhosts.so use filter
        case $name in
        unlisted) has "$out" 'filter answers 1, namespace' ;;
        *) equal "$out" 'filter answers 2, local: nothing captures its references' ;;
        esac
    done
}
