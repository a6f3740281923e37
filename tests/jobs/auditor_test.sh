# What ld.so does differently under any auditor does not reach a program under --run or pins.
# differential_test.sh has the layout of static TLS.
# shellcheck shell=sh disable=SC2016,SC2154
# shellcheck source=tests/jobs/alike.sh
. "$SOURCE_DIR/tests/jobs/alike.sh"

# The program's library needs more static TLS, and more alignment, than ld.so would leave it.
large_app() {
    echo '__thread char large[9000] __attribute__((aligned(256))); char *get(void) { return large; }' |
        lib liblarge.so -ftls-model=initial-exec
    app lib/liblarge.so "-Wl,-rpath,$PWD/lib"
}

test_a_program_is_executed_once_however_it_is_started() {
    large_app <<'END'
#include <sys/auxv.h>
char *get(void);
int main(void)
{
    printf("%s %d\n", (char *)getauxval(AT_EXECFN), *get());
    return system("cat /proc/$PPID/comm; tr '\\0' '\\n' </proc/$PPID/environ | grep -v '^LD_AUDIT=\\|^MCALOAD_\\|^_=' | sort");
}
END
    mv app large
    printf '#!%s/large\n' "$PWD" >script
    chmod +x script
    app <<'END'
#include <sys/mman.h>
#include <sys/sendfile.h>
int main(int argc, char **argv, char **environment)
{
    const int memory = memfd_create("x", 0);
    sendfile(memory, open("large", O_RDONLY), 0, 1 << 20);
    return fexecve(memory, argv, environment);
}
END
    alike ./large
    equal "$(grep -c 'not-seen' report)" 0
    alike ./script
    alike ./app
}

# The dtv has room for 14 more modules than start-up has, and ld.so calls malloc to enlarge it.
test_an_allocator_may_use_its_tls_while_the_dtv_grows() {
    echo 'void *__libc_malloc(unsigned long); static __thread int calls = 1;
          void *malloc(unsigned long size) { return calls++ ? __libc_malloc(size) : 0; }' | lib libheap.so
    echo '__thread int own = 1; int entry(void) { return own != 1; }' | shared_object module.so
    for number in $(seq 20); do
        cp module.so "$number.so"
        set -- "$@" "open=./$number.so" "call=./$number.so"
    done
    set -- env LD_PRELOAD=lib/libheap.so "$HOST" "$@"
    (without_core "$@") 2>/dev/null || skip 'a glibc that allows this'
    alike "$@"
}

test_ldd_finds_no_fault() {
    echo 'char *get(void); int main(void) { return *get(); }' | large_app
    alike sh -c 'LD_TRACE_LOADED_OBJECTS=1 LD_WARN=1 LD_BIND_NOW=1 ./app | sed "s/(0x.*//"'
}

test_call_once_in_a_plugin_can_use_the_hosts_runtime() {
    [ -z "${TARGET_CC:-}" ] || skip "this system's glibc, for its C++ runtime"
    echo '#include <mutex>
          extern "C" int entry() { static std::once_flag flag; int n = 1; std::call_once(flag, [&] { n = 0; }); return n; }' |
        LANGUAGE=c++ shared_object once.so -ftls-model=initial-exec
    echo '#include <dlfcn.h>
          int main() { try { throw 1; } catch (int) {} return !dlopen("./once.so", RTLD_NOW); }' |
        $CXX -o app -x c++ - -x none -ldl
    alike ./app
}

test_valgrind_finds_the_programs_errors_and_no_others() {
    need valgrind
    [ -z "${TARGET_CC:-}" ] || skip "this system's glibc, which Valgrind knows"
    clash
    large_app <<'END'
#include <dlfcn.h>
#include <stdlib.h>
char *get(void);
int main(int argc, char **argv)
{
    char *volatile bytes = malloc(4);
    bytes[argc > 1 ? 4 : 0] = *get();
    free(bytes);
    for (int i = 0; i < 3; i++)
        dlclose(dlopen("./hcoll.so", RTLD_LAZY));
}
END
    alike valgrind -q --leak-check=full --error-exitcode=9 ./app
    expect 9 pinned valgrind -q --error-exitcode=9 ./app badly
    has "$err" 'Invalid write'
}

test_a_program_has_all_its_namespaces() {
    need_new_auditing 'crashes in dlmopen'
    shared_object bare.so -nostdlib </dev/null
    app <<'END'
#include <dlfcn.h>
int main(void)
{
    Lmid_t space;
    for (void *handle; (handle = dlmopen(LM_ID_NEWLM, "./bare.so", RTLD_NOW));)
        dlinfo(handle, RTLD_DI_LMID, &space), printf("%ld ", space);
}
END
    alike ./app
    has "$out" '1 2 ' ' 15 '
}

test_a_job_that_reserves_every_namespace_is_left_alone() {
    need_glibc 32 'for its tunable'
    expect 0 env GLIBC_TUNABLES=glibc.rtld.nns=16 mcaload --run -- sh -c 'echo ran'
    equal "$out" ran
    has "$err" 'glibc.rtld.nns' not-seen
}

# Old auditing would crash, so the auditors leave.
test_dlmopen_works_on_any_glibc() {
    clash
    expect 0 "$HOST" openn=$ML
    have_pins
    expect 0 pinned "$HOST" openn=$ML
    has_new_auditing || has "$err" 'not pinned'
    run 0 -- "$HOST" openn=$ML
    has_new_auditing || has "$err" 'not seen in full' dlmopen
}

test_a_file_that_asks_to_be_bound_at_once_is() {
    echo 'void absent(void); int entry(void) { absent(); return 0; }' | shared_object eager.so -Wl,-z,now
    alike sh -c "$HOST openl=./eager.so; true"
    has "$out" 'undefined symbol: absent'
}

test_a_later_auditor_hears_dlsym() {
    clash
    shared_object other.so -D_GNU_SOURCE <<'END'
#include <link.h>
#include <string.h>
#include <unistd.h>
unsigned la_version(unsigned version) { return version; }
unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie) { return LA_FLG_BINDTO | LA_FLG_BINDFROM; }
uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *from, uintptr_t *to, unsigned *flags, const char *name)
{
    return symbol->st_value + (strcmp(name, "entry") == 0 && write(1, "heard", 5) != 5);
}
END
    have_pins
    for ours in "$PIN_LIBRARY" "$BUILD_DIR/lib/libmcaload-watch.so"; do
        expect 0 env LD_AUDIT="$ours:./other.so" MCALOAD_PINS=pins "$HOST" open=$HCOLL call=$HCOLL
        equal "$out" heard
    done
}

test_an_auditor_that_unsets_a_variable_hides_nothing() {
    clash
    echo 'int unsetenv(const char *); unsigned la_version(unsigned version) { unsetenv("ONCE"); return version; }' |
        shared_object other.so
    for list in '$LD_AUDIT:./other.so' './other.so:$LD_AUDIT'; do
        run 1 -- sh -c "ONCE=1 LD_AUDIT=$list exec $HOST openg=$ML open=$HCOLL"
        has "$err" sibling-capture
    done
}

# The kernel is made to refuse what the thread's control block needs in order to move.
test_a_process_that_cannot_be_given_its_tls_runs_without_auditors() {
    need_glibc 35 'which registers rseq'
    echo 'char *get(void), *getenv(const char *);
          int main(int c, char **v) { printf("%s %s", v[1], getenv("LD_AUDIT") ? "audited" : "alone"); return *get(); }' | large_app
    mv app large
    app -include "$SOURCE_DIR/tests/jobs/fixtures/confine.h" <<'END'
int main(int argc, char **argv)
{
    FILTER(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rseq, 0, 3), LOAD(args[2]), ON(1, SECCOMP_RET_ERRNO | EPERM),
           OTHERWISE(SECCOMP_RET_ALLOW));
    return execvp(argv[1], argv + 1);
}
END
    have_pins
    loader=$(readelf -lW large | sed -n 's/.*interpreter: \(.*\)]/\1/p')
    for way in '' "$loader"; do
        # shellcheck disable=SC2086
        expect 0 ./app env LD_AUDIT="$PIN_LIBRARY" MCALOAD_PINS=pins $way ./large word
        equal "$out" 'word alone'
        occurs 1 "$err" 'not pinned: its libraries could not be given their static TLS'
    done
    expect 0 ./app mcaload --run -- ./large word
    equal "$out" 'word alone'
    has "$err" 'large was not seen' 'static TLS' '0 errors, 1 warning'
}
