# mcaload --run does not stand between a job and its descriptors, signals or terminal.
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
