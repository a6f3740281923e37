# A job under --run behaves as it does alone.
# shellcheck shell=sh disable=SC2016,SC2154,SC3045
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

test_input_output_status_and_arguments_pass_through() {
    echo fed >input
    run 7 --output report sh -c 'cat; echo "$@" >&2; exit 7' sh --verbose a=b -- <input
    equal "$stdout" "fed$NL"
    equal "$stderr" "--verbose a=b --$NL"
}

test_a_command_that_cannot_run_gives_a_shells_status() {
    run 127 -- ./absent
    has "$err" 'cannot run ./absent: No such file'
    touch plain
    run 126 -- ./plain
    refuses '--run lacks an argument' mcaload --run --
}

test_descriptors_files_and_signals_are_as_without() {
    mkdir temporary
    export TMPDIR="$PWD/temporary"
    look='ls /proc/self/fd/ . temporary; grep -E "^Sig(Blk|Ign|Cgt)" /proc/self/status; ulimit -a; umask'
    with() { (trap '' PIPE HUP; exec "$@" sh -c "$look" 7</dev/null <&-) 2>/dev/null; }
    equal "$(with mcaload --run --)" "$(with env)"
}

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
    need_glibc 32 'for its tunable'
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

test_interrupting_a_hung_job_gives_the_report() {
    clash
    start mcaload --run --output report -- "$HOST" openg=$ML open=$HCOLL hang
    kill -TERM "$started"
    status=0 && wait "$started" || status=$?
    equal $status 143
    in_order "$(cat report)" 'killed by SIGTERM' sibling-capture
}

test_a_job_that_ignores_the_interruption_is_reported_as_it_runs() {
    clash
    start mcaload --run --output report -- sh -c "trap '' TERM; exec $HOST openg=$ML open=$HCOLL hang"
    kill -TERM "$started"
    await test -e report
    in_order "$(cat report)" 'still running' sibling-capture
    kill -KILL "$started"
    await sh -c "! grep -qs 'State:.[RSD]' /proc/$pid/status"
}

# A real-time signal is queued, so one that was sent twice arrives twice.
test_a_signal_arrives_once_whether_sent_to_mcaload_or_to_the_group() {
    app <<'END'
#include <signal.h>
#include <stdio.h>
int main(void)
{
    sigset_t both;
    sigemptyset(&both), sigaddset(&both, 40), sigaddset(&both, 41);
    sigprocmask(SIG_BLOCK, &both, 0);
    alarm(60);
    FILE *note = fopen("pid.new", "w");
    fprintf(note, "%d\n", getpid()), fclose(note), rename("pid.new", "pid");
    int count = 0;
    while (sigwaitinfo(&both, 0) == 40)
        count++;
    return 10 + count;
}
END
    start setsid mcaload --run --output report -- ./app
    await sh -c "[ \$(wc -w </proc/$started/task/$started/children) = 2 ]"
    kill -40 "$started"
    sleep 0.3
    kill -40 "-$started"
    kill -41 "$started"
    status=0 && wait "$started" || status=$?
    equal $status 12
}

test_the_report_goes_where_output_says() {
    run 0 --output 'report.%h.%r.%p.%%' -- sh -c 'echo $$'
    has "$(cat "report.$(uname -n).0.$out.%")" 'exited with status 0'
    equal "$stderr" ''
    expect 0 env OMPI_COMM_WORLD_RANK=5 SLURM_PROCID=0 mcaload --run --output rank%r -- true
    test -s rank5
    expect 0 env PMI_RANK=1 mcaload --run --output shared -- true
    has "$err" 'put %r in --output'
    run 0 --output /dev/stdout -- echo first
    in_order "$out" first 'exited with status 0'
}

test_a_report_that_cannot_be_written_is_known_before_the_job_runs() {
    refuses 'cannot write the report to none/report' mcaload --run --output none/report -- touch ran
    refuses 'unknown %' mcaload --run --output report.%z -- touch ran
    refuses 'Is a directory' mcaload --run --output . -- touch ran
    test ! -e ran
    refuses 'No space left' mcaload --run --output /dev/full -- true
    run 5 --output /dev/full -- sh -c 'exit 5'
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
