# --pid and --core.
# shellcheck shell=sh disable=SC2016,SC2119,SC2154,SC3045
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

# dump FILE... makes ./core, of a process that has opened the files RTLD_GLOBAL.
dump() {
    $CC -D_GNU_SOURCE -o dump "$SOURCE_DIR/tests/jobs/fixtures/dump_self.c" -ldl
    ./dump core "$@"
}

# crash STEP... has the host die of those steps, and sets $core to what the kernel wrote.
crash() {
    sh -c "ulimit -c unlimited; $HOST $*; true" 2>/dev/null
    set -- core*
    [ -e "$1" ] || skip 'a kernel that writes cores to the working directory'
    core=$1
}

test_a_live_process_is_read_and_left_running() {
    clash
    start "$HOST" openg=$ML openl=$HCOLL call=$HCOLL hang
    expect 1 mcaload --pid "$pid"
    in_order "$out" "process $pid runs" 'error: libvendor.so.1' ml.so RTLD_GLOBAL 'observed in'
    has "$(cat "/proc/$pid/status")" 'State:	S' 'TracerPid:	0'
}

test_a_process_is_read_alike_from_an_inner_pid_namespace() {
    unshare --pid --fork true 2>/dev/null || skip 'pid namespaces'
    start "$HOST" hang
    expect 0 mcaload --pid "$pid" --why libc
    outer=$out
    # The pid of mcaload is then 1, which in this /proc is another process.
    expect 0 unshare --pid --fork mcaload --pid "$pid" --why libc
    equal "$out" "$outer"
}

test_a_call_that_a_live_process_has_yet_to_make_is_predicted() {
    clash
    start "$HOST" openg=$ML openl=$HCOLL hang
    expect 0 mcaload --pid "$pid"
    in_order "$out" 'warning: libvendor.so.1' 'predicted for'
    kill "$pid"
    start "$HOST" openg=$ML openld=$HCOLL hang
    expect 0 mcaload --pid "$pid" --strict
}

test_a_process_under_run_or_started_by_the_loader_can_be_read() {
    clash
    loader=$(readelf -lW "$HOST" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
    start mcaload --run --json --output report -- "$loader" "$HOST" openg=$ML open=$HCOLL hang
    expect 1 mcaload --pid "$pid" --json
    lacks "$out" libmcaload-watch
    kill "$pid"
    wait "$started" || :
    equal "$(findings report)" 'error sibling-capture'
}

test_a_process_whose_main_thread_has_ended_is_read() {
    clash
    app -pthread "$PWD/ml.so" lib/libvendor.so.1 "-Wl,-rpath,$PWD/lib" <<'END'
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
static void *linger(void *unused)
{
    dprintf(creat("new", 0600), "%d", getpid()), rename("new", "pid"), sleep(60);
    return unused;
}
int start(void);
int main(void)
{
    pthread_t other;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    start(), pthread_create(&other, 0, linger, 0), syscall(SYS_exit, 0);
}
END
    start ./app
    await grep -q 'State:.Z' "/proc/$pid/status"
    expect 1 mcaload --pid "$pid"
    in_order "$out" "process $pid runs" 'error: libvendor.so.1' 'observed in'
}

test_a_replaced_or_deleted_file_is_known_by_its_build_id() {
    clash
    start "$HOST" openg=$ML open=$HCOLL hang
    id=$(readelf -n ml.so | sed -n 's/.*Build ID: //p')
    cp ml.so copy && mv copy ml.so
    expect 1 mcaload --pid "$pid"
    lacks "$out" changed-file
    echo 'int setup(void) { return 1; } int entry(void) { return 0; }' | shared_object ml.so -Wl,--build-id
    capture mcaload --pid "$pid" --verbose
    has "$out" 'ml.so has been replaced' "$id"
    set -- "/proc/$pid"/map_files/*
    ! head -c 1 "$1" >/dev/null 2>&1 || has "$out" 'as the process holds it' sibling-capture
    rm ml.so
    capture mcaload --pid "$pid"
    has "$out" 'ml.so has been deleted'
    lacks "$out" undefined-symbol
}

test_a_process_that_cannot_be_read_gets_the_cause() {
    refuses 'there is no process 999999999' mcaload --pid 999999999
    for bad in 0 12x '1 2' ''; do refuses '--pid' mcaload --pid "$bad"; done
    gcc -static -D_GNU_SOURCE -o fixed "$SOURCE_DIR/tests/jobs/fixtures/host.c" -pthread -ldl 2>/dev/null
    start ./fixed hang
    refuses 'has no link map: its program is linked statically' mcaload --pid "$pid"
}

test_no_permission_gets_the_cause() {
    app <<'END'
#include <stdio.h>
#include <sys/prctl.h>
int main(void) { prctl(PR_SET_DUMPABLE, 0); dprintf(creat("new", 0600), "%d", getpid()); rename("new", "pid"); sleep(60); }
END
    start ./app
    if [ "$(id -u)" = 0 ]; then
        need setpriv
        set -- setpriv --bounding-set -sys_ptrace
    fi
    refuses "no permission to read the memory of process $pid" "$@" mcaload --pid "$pid"
}

test_a_list_that_loops_or_leads_nowhere_is_refused() {
    app <<'END'
#include <link.h>
#include <stdio.h>
#include <sys/prctl.h>
int main(int argc, char **argv)
{
    struct link_map *second = _r_debug.r_map->l_next;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    dprintf(creat("new", 0600), "%d", getpid());
    second->l_next = argc > 1 ? (void *)8 : second;
    rename("new", "pid"), sleep(60);
}
END
    for argument in '' wild; do
        start ./app $argument
        refuses 'damaged link map' mcaload --pid "$pid"
        kill "$pid"
    done
}

test_a_core_from_gcore_is_explained() {
    need gcore
    clash
    start "$HOST" openg=$ML open=$HCOLL hang
    gcore -o core "$pid" >/dev/null 2>&1 || skip 'permission to trace'
    expect 1 mcaload --core "core.$pid"
    in_order "$out" "is of process $pid" 'error: libvendor.so.1' ml.so 'observed in'
}

test_a_core_from_the_kernel_names_the_signal_and_the_file() {
    clash
    echo 'int setup(void) { return *(volatile int *)0; }' | shared_object ml.so
    crash openg=$ML openl=$HCOLL call=$HCOLL
    expect 1 mcaload --core "$core"
    in_order "$out" 'got SIGSEGV in ml.so' 'error: libvendor.so.1' 'observed in'
}

test_another_machines_core_is_read_with_its_files() {
    mkdir job
    (cd job && clash && dump $ML $HCOLL)
    mv job/core .
    mkdir -p "root$PWD"
    mv job "root$PWD"
    expect 0 mcaload --core core
    has "$out" 'on another machine' --sysroot
    expect 1 mcaload --core core --sysroot root
    has "$out" "$(ldd "root$PWD/job/dump" | grep -c /) files have been deleted, or are on another machine"
    ldd "root$PWD/job/dump" | grep -o '/[^ ]*' | xargs cp -L --parents -t root
    expect 1 mcaload --core core --sysroot root
    has "$out" 'error: libvendor.so.1'
    lacks "$out" changed-file
    refuses 'is not a directory' mcaload --core core --sysroot none
}

test_a_file_with_no_build_id_that_is_newer_than_the_core_is_doubted() {
    echo 'int value = 1;' | shared_object plain.so -Wl,--build-id=none
    dump ./plain.so
    expect 0 mcaload --core core --strict
    touch -d tomorrow plain.so
    expect 1 mcaload --core core --strict
    has "$out" 'plain.so may have changed'
}

test_a_bad_core_gets_the_cause() {
    dump
    size=$(wc -c <core)
    for kept in 20 100 $((size / 2)) $((size - 1)); do
        head -c "$kept" core >short
        refuses 'short is truncated' mcaload --core short
    done
    { head -c $((size - 200000 > 8000 ? size - 200000 : 8000)) core; head -c "$size" /dev/zero; } >blank
    refuses 'blank has no link map' mcaload --core blank
    : >empty
    gzip <core >packed
    mkfifo pipe
    refuses 'empty is empty' mcaload --core empty
    refuses 'unpack it first' mcaload --core packed
    refuses 'dump is not a core file' mcaload --core dump
    refuses 'pipe is not a regular file' mcaload --core pipe
    refuses 'absent: No such file' mcaload --core absent
}

test_a_process_that_is_stuck_in_a_constructor_is_told_live_and_in_its_core() {
    need gcore
    waiting constructor 'FILE *note = fopen("pid.new", "w"); fprintf(note, "%d", getpid()); fclose(note);
                         int prctl(int, long); prctl(0x59616d61, -1); rename("pid.new", "pid")' | shared_object slow.so
    start "$HOST" open=./slow.so
    expect 0 mcaload --pid "$pid"
    in_order "$out" 'warning: dlopen of slow.so has not returned [hung-load]' 'a constructor of' 'no progress'
    gcore -o core "$pid" >/dev/null 2>&1 || return 0
    expect 0 mcaload --core "core.$pid"
    has "$out" 'dlopen of slow.so has not returned'
}

test_a_core_from_the_kernel_shows_a_jump_into_unloaded_code() {
    dangling_handler
    crash open=./tasks.so call=./tasks.so close=./tasks.so
    expect 0 mcaload --core "$core"
    in_order "$out" 'where nothing is mapped' '[unloaded-in-use]' 'mcaload --cure'
}

# The kernel leaves the list out if it would pass 4 MiB.
test_a_core_with_no_list_of_files_is_read_from_its_link_maps() {
    clash
    dump $ML $HCOLL
    at=$(grep -abo -m 1 ELIFCORE core | head -n 1 | cut -d : -f 1)
    printf none | dd of=core bs=1 seek="$at" conv=notrunc 2>/dev/null
    lacks "$(readelf -n core)" NT_FILE
    expect 1 mcaload --core core
    has "$out" 'error: libvendor.so.1' ml.so '1 error, 0 warnings'
}
