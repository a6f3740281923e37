# Ordinary hosts get no refusal, no needless namespace and no warning.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/isolation/prelude.sh"

# ordinary_components [FLAG...]. `busy` uses the allocator, stdio, threads, an IFUNC, the vDSO and
# copied data. `tree` does too, and needs a namespace if the host exports queue_append. `usesnew` is
# C++.
ordinary_components() {
    cat >busy.c <<'EOF'
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
extern char **environ;
static void *idle(void *memory) { free(memory); return strdup("four"); }
static int busy(void)
{
    pthread_t thread;
    void *text;
    struct timeval now;
    if (pthread_create(&thread, NULL, idle, malloc(9)) || pthread_join(thread, &text))
        abort();
    int n = (int)strlen(text);
    free(text);
    fflush(stdout);
    gettimeofday(&now, NULL);
    return environ[0] && time(NULL) ? n : 0;
}
EOF
    echo 'static int answer(void) { return busy(); }' | component busy -include busy.c -pthread "$@"
    component tree -include busy.c -pthread "$@" <<'EOF'
int queue_append(void) { return 1; }
static int answer(void) { return busy() + queue_append(); }
EOF
    echo 'static int answer() { int *p = new int(6), n = *p; delete p; return n; }' |
        LANGUAGE=c++ component usesnew "$@"
}

# is_ordinary HOST...
is_ordinary() {
    expect 0 "$@" all
    has "$out" 'busy answers 4, local' 'tree answers 5, namespace' 'usesnew answers 6, local'
    lacks "$out" warning
}

# is_ordinary_with_preload LIBRARY PACKAGE
is_ordinary_with_preload() {
    need_no_sanitizer
    capture preloading "$1" host
    [ -z "$stderr" ] || skip "$2"
    ordinary_components
    CPUPROFILE=profile is_ordinary preloading "$1" host
    rm plugins/*
    plugin boundary -I"$HERE" -pthread -lm -ldl <"$HERE/boundary_component.c"
    preloading "$1" run "$BUILD_DIR/tests/isolation/boundary_host" inner-threads
}

test_jemalloc_is_preloaded() {
    is_ordinary_with_preload libjemalloc.so.2 libjemalloc2
}

test_tcmalloc_and_its_profiler_are_preloaded() {
    is_ordinary_with_preload libtcmalloc_and_profiler.so.4 libgoogle-perftools4
}

test_a_preloaded_profiler_sees_calls_from_every_namespace() {
    need_no_sanitizer
    ordinary_components
    lib libtrace.so -ldl <<'EOF'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
char *strdup(const char *text)
{
    if (!__builtin_strcmp(text, "four"))
        puts("traced");
    return ((char *(*)(const char *))dlsym(RTLD_NEXT, "strdup"))(text);
}
EOF
    is_ordinary preloading "$PWD/lib/libtrace.so" host
    occurs 2 "$out" traced
}

test_a_slot_that_a_tool_has_patched_is_no_fault() {
    echo 'int tool_hook(void) { return 8; }' | lib libtool.so
    component patched -Wl,-z,norelro lib/libtool.so "$RPATH" <"$HERE/patching.c"
    drive use patched
    has "$out" 'patched answers 8, local'
    lacks "$out" warning
}

test_the_program_is_not_position_independent() {
    ordinary_components
    # Taking these addresses makes canonical PLT entries and copy relocations.
    program fixed -D_GNU_SOURCE -fno-pic -no-pie -rdynamic "$HERE/scripted_host.c" "$HERE/lasting_steps.c" <<'EOF'
#include <stdlib.h>
#include <string.h>
extern char **environ;
void *taken(int n) { void *all[] = {free, strlen, environ}; return all[n]; }
EOF
    is_ordinary run ./fixed
}

# is_ordinary_under SANITIZER leaves the host as ./sanitized.
is_ordinary_under() {
    case $SANITIZE in '' | *"$1"*) ;; *) skip 'a build with no other sanitizer' ;; esac
    echo 'int puts(const char *); int main(void) { puts("ran"); }' >empty.c
    if ! { $CC -fsanitize="$1" empty.c && run ./a.out >ran && [ -s ran ]; }; then
        skip 'a runtime of that sanitizer that works here'
    fi
    SANITIZE=${SANITIZE:-$1}
    ordinary_components -fsanitize="$SANITIZE"
    program sanitized -D_GNU_SOURCE -rdynamic "$HERE/scripted_host.c" "$HERE/lasting_steps.c" \
        -Wl,--no-as-needed -lm </dev/null
    is_ordinary run ./sanitized
}

test_host_and_components_are_built_with_address_sanitizer() {
    is_ordinary_under address

    # What only a namespace points to is no leak.
    component keeper -Wl,-z,nodelete <<'EOF'
#include <stdlib.h>
void *kept;
int queue_append(void) { return 1; }
static int answer(void) { kept = malloc(99); return queue_append(); }
EOF
    export LSAN_OPTIONS=use_stacks=0:use_registers=0
    expect 0 run ./sanitized use keeper
    has "$out" 'keeper answers 1, namespace'
}

test_host_and_components_are_built_with_thread_sanitizer() {
    is_ordinary_under thread
}

test_cxx_components_share_templates_and_the_standard_library() {
    LANGUAGE=c++
    cat >body.cc <<'EOF'
#include <iostream>
#include <memory>
#include <string>
template <class T> T larger(T a, T b) { return a < b ? b : a; }
struct shape { virtual ~shape() {} virtual int sides() { return 3; } };
static int answer()
{
    std::cout << std::to_string(larger(1, 2)) << std::endl;
    return std::make_shared<shape>()->sides();
}
EOF
    component a <body.cc &
    component b <body.cc
    wait $!
    for way in use:a global:plugins/mca_coll_a.so; do
        drive "${way%:*}" "${way#*:}" use b shell 'echo selected'
        has "$out" "2${NL}b answers 3, local"
        lacks "${out%%selected*}" warning
    done
}

test_selecting_inside_a_constructor_runs_no_other_out_of_turn() {
    plain plain
    lib libearly.so -D_GNU_SOURCE -I"$HERE" -fvisibility=hidden -L"$BUILD_DIR/lib" -lmcaload \
        -Wl,-rpath,"$BUILD_DIR/lib" -pthread -ldl <<'EOF'
#define main host_main
#include "scripted_host.c"
__attribute__((constructor)) static void up(void) { host_main(3, (char *[]){"", "use", "plain"}); }
EOF
    lib libmiddle.so lib/libearly.so "$RPATH" <<'EOF'
int puts(const char *);
__attribute__((constructor)) static void up(void) { puts("later"); }
EOF
    echo 'int top;' | lib libtop.so lib/libmiddle.so "$RPATH"
    drive local lib/libtop.so
    equal "$stdout" "plain answers 1, local: nothing captures its references${NL}later$NL"
}

test_python_loads_mcaload_locally_through_ctypes() {
    need_no_sanitizer
    $PYTHON -c 'import ctypes' || skip python3
    ordinary_components
    component snake <<'EOF'
int Py_IsInitialized(void) { return 6; }
static int answer(void) { return Py_IsInitialized(); }
EOF
    $PYTHON "$HERE/host.py" "$BUILD_DIR/lib/libmcaload.so" >printed
    diff - printed <<'EOF'
busy 4 local
snake 6 namespace
tree 5 local
usesnew 6 local
EOF
}

test_linking_mcaload_adds_no_foreign_name_to_the_global_scope() {
    component sums <<'EOF'
int crc32(void) { return 1; }
int elf_version(void) { return 2; }
static int answer(void) { return crc32() + elf_version(); }
EOF
    clashing tree
    drive use tree use sums defined crc32 defined elf_version defined ns_initparse \
        defined mcaload_version
    has "$out" 'sums answers 3, local' 'mcaload_version is global'
    has "$out" "crc32 is not global${NL}elf_version is not global$NL"
    [ -n "$SANITIZE" ] || has "$out" 'ns_initparse is not global'

    readelf -W --dyn-syms "$BUILD_DIR/lib/libmcaload.so" >symbols
    sed 's/\[<[^]]*]//' symbols |
        awk '$5 ~ /GLOBAL|WEAK/ && $7 != "UND" && tolower($8) !~ /^mcaload_/' >foreign
    readelf -d "$BUILD_DIR/lib/libmcaload.so" >dynamic
    awk '/NEEDED/ && $5 !~ /^.(lib(c|dl|pthread|[a-z]+san)\.so|ld)/' dynamic >>foreign
    equal "$(cat foreign)" ''
}

test_open_mpi_opens_all_its_components_in_place() {
    need_no_sanitizer
    need mpicc mpirun ompi_info
    [ -z "${TARGET_BUILD_DIR:-}" ] || skip 'the native build'
    components=$(ompi_info --parsable --path pkglibdir | sed 's/.*://')
    [ -e "$components/mca_pml_ob1.so" ] || components=$(pkg-config --variable=libdir ompi)/openmpi3
    [ -e "$components/mca_pml_ucx.so" ] || skip "an Open MPI whose components, UCX's too, are files"
    $CC -O2 -shared -fPIC -I"$SOURCE_DIR/include" -o safe.so "$HERE/safe_preload.c" \
        -L"$BUILD_DIR/lib" -Wl,-rpath,"$BUILD_DIR/lib" -lmcaload -ldl
    mpicc -o job -x c - -x none -lopen-pal <<'EOF'
#include <mpi.h>
#include <stdio.h>
extern char opal_memory_base_framework[];
int mca_base_framework_open(void *framework, int flags);
int main(void)
{
    int rank, sum, *cell;
    MPI_Win window;
    MPI_Init(0, 0);
    /* As a network's component would: Open MPI hooks munmap, and under ob1 UCX comes only later. */
    mca_base_framework_open(opal_memory_base_framework, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&(int){rank + 20}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    MPI_Win_free(&window);
    printf("sum %d\n", sum);
    return MPI_Finalize();
}
EOF
    for pml in ob1 ucx; do
        expect 0 timeout 60 mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo \
            --mca btl self,vader --mca osc ^pt2pt --mca pml $pml --mca pml_ucx_tls any --mca pml_ucx_devices any -n 2 \
            env UCX_TLS=self,sm OPENED_LOG="$PWD/$pml.log" LD_PRELOAD="$PWD/safe.so" ./job
        occurs 2 "$out" 'sum 41'
        has "$(cat $pml.log)" "mca_pml_$pml.so" mca_osc_ucx.so
        equal "$(grep -v ^local $pml.log)" ''
    done
}
