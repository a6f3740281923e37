# A job under --run behaves as it does alone.
# shellcheck shell=sh disable=SC2016,SC2154,SC3045
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

test_no_call_passes_through_the_recorder() {
    need_new_auditing 'keeps calls lazy'
    echo 'int target(void) { return 0; }' | lib libtarget.so
    app -Wl,-z,lazy lib/libtarget.so "-Wl,-rpath,$PWD/lib" <<'END'
#include <dlfcn.h>
#include <link.h>
int target(void);
int main(void)
{
    const Elf64_Rela *calls = 0;
    target();
    for (const Elf64_Dyn *entry = _DYNAMIC; entry->d_tag; entry++)
        if (entry->d_tag == DT_JMPREL)
            calls = (const Elf64_Rela *)entry->d_un.d_ptr;
    void *real = dlsym(RTLD_DEFAULT, "target");
    for (int i = 0; i < 8; i++)
        if (*(void **)(_r_debug.r_map->l_addr + calls[i].r_offset) == real)
            return 0;
    return 1;
}
END
    run 0 -- ./app
}

test_a_daemon_that_closes_its_descriptors_keeps_its_files() {
    clash
    app -Wl,-z,lazy <<'END'
#include <dlfcn.h>
#include <fcntl.h>
int main(void)
{
    for (int i = 0; i < 1024; i++)
        close(i);
    if (open("data", O_WRONLY | O_CREAT, 0600) != 0 || !dlopen("./ml.so", RTLD_NOW | RTLD_GLOBAL))
        return 2;
    return !dlopen("./hcoll.so", RTLD_NOW) || write(0, "kept", 4) != 4 || dup(0) != 1 ? 2 : 0;
}
END
    run 1 -- ./app
    has "$err" sibling-capture
    equal "$(cat data)" kept
}

test_start_up_libraries_keep_their_static_tls() {
    echo '__thread char big[9000] __attribute__((tls_model("initial-exec"))); int get(void) { return *big; }' | lib libbig.so
    echo 'void *__libc_malloc(unsigned long); static __thread int calls = 1;
          void *malloc(unsigned long size) { return calls++ ? __libc_malloc(size) : 0; }' | lib libheap.so
    echo 'int get(void); int main(void) { return puts("once") < 0 || get(); }' |
        app lib/libbig.so lib/libheap.so "-Wl,-rpath,$PWD/lib"
    capture mcaload --run --json --output report -- ./app
    equal "$stdout" "once$NL"
    equal "$(jq -c '[.status, (.processes | length)]' report)" '[0,1]'
}

test_threads_may_load_call_and_fork_at_once() {
    clash
    run 0 --strict -- "$HOST" threads=$HCOLL
    run 1 -- sh -c "$HOST open=$ML threads=$HCOLL openg=$ML open=$HCOLL"
    has "$err" sibling-capture
}

test_tight_limits_do_not_reach_the_job() {
    clash
    run 1 -- sh -c "ulimit -f 0; ulimit -v 30000; $HOST openg=$ML open=$HCOLL"
    has "$err" 'exited with status 0' sibling-capture
    refuses 'ulimit -f' sh -c 'ulimit -f 8; mcaload --run -- true'
}

test_another_auditor_stays_and_one_run_may_hold_another() {
    clash
    echo 'unsigned la_version(unsigned version) { return version; }' | shared_object other.so -nostdlib
    run 1 --output outer -- env "LD_AUDIT=$PWD/other.so" mcaload --run -- \
        sh -c "echo \$LD_AUDIT; $HOST openg=$ML open=$HCOLL"
    in_order "$out" libmcaload-watch.so other.so
    has "$err" sibling-capture
}

test_the_recorder_is_found_beside_a_command_that_has_moved() {
    clash
    mkdir -p 'my prefix/bin' 'my prefix/lib/mcaload'
    cp "$BUILD_DIR/bin/mcaload" 'my prefix/bin'
    refuses 'libmcaload-watch.so, which --run needs' 'my prefix/bin/mcaload' --run -- true
    cp "$BUILD_DIR/lib/libmcaload-watch.so" 'my prefix/lib'
    expect 1 'my prefix/bin/mcaload' --run -- "$HOST" openg=$ML open=$HCOLL
    has "$err" sibling-capture
    mv 'my prefix' my:prefix
    refuses 'cannot take' my:prefix/bin/mcaload --run -- true
}
