# mcaload --run does not stand between a job and its descriptors, signals or terminal.
# shellcheck shell=sh disable=SC2016,SC2119,SC2154,SC3045
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

CATCHER=$BUILD_DIR/tests/jobs/jobs_catcher
TERMINAL=$BUILD_DIR/tests/jobs/jobs_terminal
# For a job's shell: `meet FILE` waits for the file, and fails the job after 20 s.
MEET='meet() { n=0; until [ -e "$1" ]; do [ $((n += 1)) -lt 400 ] || exit 9; sleep 0.05; done; }'

is_stopped() { grep -qs '^State:.T' "/proc/$1/status"; }
is_awake() { grep -qs '^State:.[RSD]' "/proc/$1/status"; }
has_caught() { [ "$(wc -l <caught)" -ge "$1" ]; }

# ends_with STATUS waits for what `start` started.
ends_with() {
    status=0 && wait "$started" || status=$?
    equal $status "$1"
}

# caught_only SIGNAL...: the catcher has got just these. It ends after all that mcaload passes on.
caught_only() {
    kill -60 "$started"
    ends_with 0
    equal "$(xargs <caught)" "$*"
}

# at_terminal COMMAND... starts it on a terminal, which `press FORMAT [ARGUMENT...]` types on.
at_terminal() {
    need bash
    mkfifo keys
    TERM=dumb HISTFILE='' "$TERMINAL" "$@" <keys >screen &
    started=$!
    exec 8>keys
    trap 'cat screen; [ ! -s pid ] || kill -KILL "$(cat pid)" 2>/dev/null || :' EXIT
}
# shellcheck disable=SC2059
press() { printf "$@" >&8; }
shows() { grep -q "$1" screen; }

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

test_interrupting_a_hung_job_gives_the_report() {
    clash
    start mcaload --run --output report -- "$HOST" openg=$ML open=$HCOLL hang
    kill -TERM "$started"
    ends_with 143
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

test_the_reader_of_a_pipe_sees_the_job_close_it() {
    need bash
    for number in 1 2 3 200; do
        rm -f seen
        { bash -c "exec $number>&9 9>&-; ulimit -Sn 100; exec \"\$@\"" - mcaload --run --output report -- \
            bash -c "$MEET; exec $number>&-; meet seen" 9>&1 >/dev/null; } | { cat; touch seen; }
        has "$(cat report)" 'exited with status 0'
    done
}

test_a_lock_ends_when_the_job_closes_its_file() {
    need flock
    mkdir folder
    for place in '7>lock' '2>lock' '7<folder'; do
        number=${place%%[<>]*} file=${place#*[<>]}
        expect 0 sh -c "exec $place; flock $number; exec \"\$@\"" - mcaload --run --output "$PWD/folder/report" -- \
            sh -c "! flock -n $file true && exec $number>&- && flock -w 20 $file true"
    done
}

test_a_record_lock_from_before_exec_outlasts_the_start() {
    app <<'END'
int main(int argc, char **argv)
{
    const int file = open("lock", O_RDWR | O_CREAT, 0600);
    if (argc == 1)
        return lockf(file, F_TEST, 0) == 0;
    return lockf(file, F_LOCK, 0) || execvp(argv[1], argv + 1);
}
END
    expect 0 ./app mcaload --run -- sh -c '[ ! /proc/$PPID/fd/7 -ef app ] && ./app' 7<app
}

test_messages_still_reach_a_standard_error_that_the_job_has_closed() {
    # The shell keeps the pipe open, so the reader stays.
    sh -c '"$@"; :' - mcaload --run --output report --write-baseline known -- sh -c \
        'exec >&- 2>&-; for _ in $(seq 400); do
            grep -q "^flags:.*1$" /proc/$PPID/fdinfo/2 || exit 0; sleep 0.05; done; exit 9' 2>&1 | cat >heard
    has "$(cat report)" 'exited with status 0'
    has "$(cat heard)" 'wrote the baseline'
    mcaload --run --output report --write-baseline known -- cat /dev/null 2>&1 | cat >heard
    has "$(cat heard)" 'wrote the baseline'
}

test_a_descriptor_can_name_a_file_to_write() {
    mkdir folder
    mcaload --run --output /dev/fd/7 -- sh -c 'echo first >&7' 7>&1 | cat >piped
    in_order "$(cat piped)" first 'exited with status 0'
    mcaload --run --output report --write-baseline /dev/fd/7 -- true 7>&1 | cat >piped
    has "$(cat piped)" mcaload-baseline
    run 0 --output /dev/fd/7/report -- true 7<folder
    has "$(cat folder/report)" 'exited with status 0'
    refuses 'Bad file descriptor' mcaload --run --output /dev/fd/7 -- touch ran 7>&-
    refuses 'Bad file descriptor' sh -c 'mcaload --run --output /dev/stdout -- touch ran >&-'
    refuses 'Bad file descriptor' sh -c 'mcaload --run --output - -- touch ran >&-'
    test ! -e ran
}

test_closed_standard_descriptors_stay_closed_and_change_no_status() {
    clash
    look='for n in 0 1 2; do [ ! -e /proc/$$/fd/$n ] || open=$open$n; done; echo "$open" >open'
    for closed in '<&-' '>&-' '2>&-' '<&- >&- 2>&-'; do
        with() { sh -c "exec \"\$@\" $closed" - "$@"; }
        with sh -c "$look"
        mv open alone
        expect 0 with mcaload --run -- sh -c "$look"
        cmp open alone
        expect 1 with mcaload --run -- "$HOST" openg=$ML open=$HCOLL
        expect 1 with mcaload --run --output report -- "$HOST" openg=$ML open=$HCOLL
        has "$(cat report)" sibling-capture
        expect 7 with mcaload --run -- sh -c 'exit 7'
        expect 127 with mcaload --run -- ./absent
    done
}

test_a_reader_of_standard_error_that_has_gone_changes_no_status() {
    mkfifo pipe
    : <pipe &
    exec 7>pipe
    wait
    expect 0 sh -c 'mcaload --run -- true 2>&7'
}

test_mcaload_ends_by_the_jobs_signal_and_dumps_no_core() {
    app <<'END'
#include <sys/wait.h>
int main(int argc, char **argv)
{
    int status;
    if (fork() == 0)
        return execvp(argv[1], argv + 1);
    wait(&status);
    return printf("%d %d", WIFSIGNALED(status) ? WTERMSIG(status) : 0, !!WCOREDUMP(status)) < 0;
}
END
    ulimit -c "$(ulimit -Hc)"
    for number in 2 3 9 11 13 15 40; do
        expect 0 ./app mcaload --run -- sh -c "ulimit -c 0; kill -$number \$\$"
        equal "$out" "$number 0"
        has "$err" 'was killed by'
    done
    expect 0 ./app mcaload --run -- sh -c 'exit 130'
    equal "$out" '0 0'
}

test_an_interrupt_from_the_terminal_ends_the_script_around_the_job() {
    at_terminal bash -c 'mcaload --run -- "$0" hang; touch went-on' "$HOST"
    await test -e pid
    press '\003'
    ends_with 0
    has "$(cat screen)" 'killed by SIGINT'
    test ! -e went-on
}

# A real-time signal is queued, so one that was sent twice arrives twice.
test_a_signal_arrives_once_whether_sent_to_mcaload_or_to_the_group() {
    for leaving in no group session; do
        start setsid mcaload --run --output report -- "$CATCHER" $leaving
        count=0
        for target in "$started" "-$started"; do
            for number in 40 15 17 20 18; do
                kill "-$number" "$target"
                await has_caught $((count += 1))
            done
            # A standard signal may merge with one of its kind that mcaload still holds.
            kill -41 "$started"
            await has_caught $((count += 1))
        done
        caught_only 40 15 17 20 18 41 40 15 17 20 18 41
    done
}

test_a_burst_of_signals_arrives_whole() {
    start setsid mcaload --run --output report -- "$CATCHER"
    for _ in $(seq 200); do
        kill -40 "$started" "-$started"
    done
    # shellcheck disable=SC2046
    caught_only $(yes 40 | head -n 400)
}

# Each search is kept to the test's own session, or to a copy of mcaload with a name of its own.
test_a_signal_arrives_once_when_sent_by_name() {
    need pkill pidof
    name=mca$$x
    mkdir bin
    ln -s "$BUILD_DIR/lib" lib
    cp "$BUILD_DIR/bin/mcaload" "bin/$name"
    start setsid "$PWD/bin/$name" --run --output report -- "$CATCHER"
    equal "$(pidof "$PWD/bin/$name")" "$started"
    pkill -40 -s "$started" "$name"
    pkill -41 -s "$started" -f "$name --run"
    await has_caught 2
    # A busy machine could hold pkill up between two of the processes.
    kill -STOP "$started"
    pkill -42 -s "$started" -f jobs_catcher
    pkill -43 -s "$started"
    await has_caught 4
    kill -CONT "$started"
    caught_only 40 41 42 43 18
}

test_a_queued_signal_keeps_its_value_and_sender() {
    app <<'END'
#include <signal.h>
int main(int argc, char **argv) { return printf("%d", getpid()) < 0 || sigqueue(atoi(argv[1]), 40, (union sigval){77}); }
END
    start mcaload --run --output report -- "$CATCHER"
    sender=$(./app "$started")
    caught_only "40=77 from $sender"
}

test_a_signal_for_the_jobs_parent_goes_to_that_of_mcaload() {
    expect 0 sh -c 'trap "echo told" USR1; mcaload --run -- sh -c "kill -USR1 \$PPID"; :'
    equal "$out" told
}

test_a_job_that_has_left_the_group_of_a_script_is_spared_its_signals() {
    start setsid sh -c 'trap : 40; mcaload --run --output report -- "$0" group; exit' "$CATCHER"
    kill -40 "-$started"
    kill -60 "$(sed -n 's/^PPid:.//p' "/proc/$pid/status")"
    ends_with 0
    equal "$(cat caught)" ''
}

test_timers_from_before_exec_are_the_jobs() {
    app <<'END'
#include <sys/time.h>
int main(int argc, char **argv)
{
    for (int kind = ITIMER_REAL; kind <= ITIMER_PROF; kind++) {
        struct itimerval old;
        setitimer(kind, &(struct itimerval){{7, 0}, {argc > 1 ? 100 : 0, 0}}, &old);
        if (argc == 1 && (!old.it_value.tv_sec || old.it_interval.tv_sec != 7))
            return 3;
    }
    return argc > 1 && execvp(argv[1], argv + 1);
}
END
    expect 0 ./app mcaload --run -- ./app
}

test_mcaload_stops_and_goes_on_with_the_job() {
    start mcaload --run --output report -- "$HOST" hang
    for name in STOP TSTP TTIN TTOU; do
        for continued in "$pid" "$started"; do
            kill -$name "$pid"
            await is_stopped "$started"
            kill -CONT "$continued"
            await is_awake "$started"
            await is_awake "$pid"
        done
    done
    kill -TSTP "$started"
    await is_stopped "$pid"
    await is_stopped "$started"
    kill -KILL "$pid"
    ends_with 137
}

test_mcaload_goes_on_when_the_group_is_stopped_and_only_the_job_continued() {
    start setsid mcaload --run --output report -- "$HOST" hang
    trap 'kill -KILL -$started 2>/dev/null || :' EXIT
    kill -STOP "-$started"
    await is_stopped "$started"
    kill -CONT "$pid"
    kill -TERM "$pid"
    await test -e report
    ends_with 143
}

test_a_job_that_takes_the_suspend_key_itself_keeps_the_terminal() {
    at_terminal bash --norc -i
    press 'mcaload --run -- %s; echo "status $?"\n' "$CATCHER"
    await test -e pid
    press '\032'
    await has_caught 1
    press '\003'
    await has_caught 2
    kill -60 "$(cat pid)"
    await shows 'status [0-9]'
    has "$(cat screen)" 'status 0'
    equal "$(xargs <caught)" '20 2'
}

test_a_shell_that_suspends_itself_gives_the_terminal_back_and_gets_it_again() {
    at_terminal bash --norc -i
    press 'mcaload --run -- bash --norc -i\n'
    press 'echo $$ >pid; suspend\n'
    await shows Stopped
    press 'fg; echo "status $?"\n'
    await is_awake "$(cat pid)"
    press 'exit 7\n'
    await shows 'status [0-9]'
    has "$(cat screen)" 'status 7'
}

test_a_job_that_makes_its_own_group_can_read_the_terminal() {
    echo 'int main(void) { return setpgid(0, 0) || getchar() != 120; }' | app
    at_terminal bash --norc -i
    for command in ./app 'timeout 60 head -n 1'; do
        rm -f ready status
        press 'touch ready; mcaload --run -- %s; echo $? >status\n' "$command"
        await test -e ready
        press 'x\n'
        await test -s status
        equal "$(cat status)" 0
    done
}
