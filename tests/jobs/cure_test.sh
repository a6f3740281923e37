# --cure.
# shellcheck shell=sh disable=SC2016,SC2119,SC2154
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

cure() {
    _status=$1
    shift
    expect "$_status" without_core mcaload --cure --write-pins pins "$@" </dev/null
}

changes() { grep -E '^(pin|skip|global|local|keep) ' pins; }

# cures PINS COMMAND...: --cure writes those pins, and the command succeeds only under them.
cures() {
    _pins=$1
    shift
    cure 0 -- "$@"
    equal "$(changes)" "$_pins"
    if (without_core "$@") >/dev/null 2>&1; then fail "it succeeds without a cure: $*"; fi
    env LD_AUDIT="$BUILD_DIR/lib/libmcaload-pin.so" MCALOAD_PINS="$PWD/pins" "$@" >/dev/null
}

# counted SCRIPT makes ./job, which adds a line to ./runs and has their number in $run.
counted() { printf 'echo >>runs; run=$(wc -l <runs)\n%s\n' "$1" >job; }

is_gone() { ! kill -0 "$1" 2>/dev/null; }

test_a_capture_is_cured_by_a_pin_and_the_proof_is_told() {
    clash
    cures 'pin libvendor.so.1 setup -> libvendor.so.1' "$HOST" openg=$ML open=$HCOLL call=$HCOLL
    in_order "$err" 'up to 40 times' 'run 1, ' 'exited with status 1' 'run 3, trying to send' 'it succeeded' 'to confirm'
    in_order "$out" '[sibling-capture]' 'cured: ' 'loses    nothing' '0 of 5 runs succeeded' '4 of 4' 'keep ml.so out' 'export LD_AUDIT='
    equal "$(find . -name '.mcaload-cure*')" ''
}

test_a_stale_copy_is_skipped_and_the_variable_named() {
    stale_copy
    cures 'skip libpm.so.1' env LD_LIBRARY_PATH="$PWD/lib/old" "$HOST" open=./user.so
    in_order "$out" 'cured: ' old/libpm.so.1 'for this job alone' 'out of LD_LIBRARY_PATH'
}

test_the_row_that_applies_a_cure_can_be_pasted() {
    clash
    name="the site's \$own pins, under a name that is too long for the rest of one row of a report"
    set -- "$HOST" openg=$ML open=$HCOLL call=$HCOLL
    expect 0 without_core mcaload --cure --write-pins "$name" -- "$@" </dev/null
    sh -c "$(echo "$stdout" | sed -n 's/^  apply  *//p')"'; "$@"' sh "$@"
}

test_it_is_offered_where_a_failed_run_gets_no_pins() {
    stale_copy
    run 1 --write-pins 'my pins' -- env LD_LIBRARY_PATH="$PWD/lib/old" "$HOST" open=./user.so
    in_order "$err" 'with no pins' "mcaload --cure --write-pins 'my pins' -- COMMAND"
    run 0 --write-pins pins -- "$HOST" open=./user.so
    lacks "$err" --cure
}

test_a_second_fault_behind_the_first_is_cured_too() {
    stale_copy
    echo 'int io_old;' | lib older/libio.so.1
    echo 'int io_new(void) { return 0; }' | lib libio.so.1
    echo 'void *dlopen(const char *, int); int pm_new(void); int entry(void) { return pm_new() || !dlopen("./io.so", 2); }' |
        shared_object user.so lib/libpm.so.1 -ldl "-Wl,-rpath,$PWD/lib"
    echo 'int io_new(void); int use(void) { return io_new(); }' | shared_object io.so lib/libio.so.1 "-Wl,-rpath,$PWD/lib"
    cures "skip libio.so.1${NL}skip libpm.so.1" env LD_LIBRARY_PATH="$PWD/lib/old:$PWD/lib/older" "$HOST" open=./user.so call=./user.so
}

# answering NAME NUMBER FOLDER makes a build of libNAME.so whose NAME() gives that.
answering() { echo "int $1(void) { return $2; }" | lib "$3/lib$1.so"; }

test_stale_copies_that_only_give_wrong_answers_are_cured_together() {
    for name in a b; do answering $name 0 good; done
    answering a 1 one
    answering a 2 two
    answering b 3 three
    echo 'int a(void), b(void); int main(void) { return a() || b(); }' |
        app lib/good/liba.so lib/good/libb.so "-Wl,--enable-new-dtags,-rpath,$PWD/lib/good"
    cures "skip liba.so${NL}skip libb.so" env LD_LIBRARY_PATH="$PWD/lib/one:$PWD/lib/three" ./app
    cures "skip liba.so${NL}skip liba.so#2" env LD_LIBRARY_PATH="$PWD/lib/one:$PWD/lib/two" ./app
    in_order "$out" avoid lib/one lib/two
}

test_a_run_that_ends_in_another_way_is_followed_up() {
    answering a 0 good
    answering a 1 old
    dangling_handler
    echo '#include <dlfcn.h>
          int a(void); int main(void) { if (a()) return 1;
              void *tasks = dlopen("./tasks.so", RTLD_NOW); return ((int (*)(void))dlsym(tasks, "entry"))() || dlclose(tasks); }' |
        app lib/good/liba.so "-Wl,--enable-new-dtags,-rpath,$PWD/lib/good"
    cures "skip liba.so${NL}keep tasks.so" env LD_LIBRARY_PATH="$PWD/lib/old" ./app
}

test_a_job_that_clears_its_directory_is_cured_all_the_same() {
    clash
    cure 0 -- sh -c "rm -f .mcaload*; $HOST openg=$ML open=$HCOLL call=$HCOLL"
    equal "$(changes)" 'pin libvendor.so.1 setup -> libvendor.so.1'
    occurs 1 "$err" 'the job removed the pins'
}

test_a_mode_cures_a_lookup_and_a_plugin_that_needs_its_sibling() {
    local_lookup
    cures 'global binding.so' "$HOST" open=./binding.so open=./asker.so call=./asker.so
    has "$out" 'pass RTLD_GLOBAL where binding.so is opened'
    echo 'int rank(void); int entry(void) { return rank(); }' | shared_object needy.so
    cures 'global binding.so' "$HOST" open=./binding.so open=./needy.so
    has "$out" 'have librank.so.1 opened with RTLD_GLOBAL first'
    cures 'global binding.so' "$HOST" open=./binding.so openl=./needy.so call=./needy.so
}

test_keep_cures_a_handler_that_outlives_its_code() {
    dangling_handler
    cures 'keep tasks.so' "$HOST" open=./tasks.so call=./tasks.so close=./tasks.so
    has "$out" nodelete
}

test_a_sweep_that_no_finding_suggests_is_narrowed_to_what_is_needed() {
    steps=
    for name in a b c d e f g; do
        echo "int $name;" | shared_object $name.so
        steps="$steps open=./$name.so close=./$name.so"
    done
    echo 'void *dlopen(const char *, int); int entry(void) { return !dlopen("./b.so", 6) || !dlopen("./f.so", 6); }' |
        shared_object needs.so -ldl
    # shellcheck disable=SC2086
    cures "keep b.so${NL}keep f.so" "$HOST" $steps open=./needs.so call=./needs.so
    lacks "$out" 'fewer changes may do'
}

test_of_several_captures_only_the_one_that_matters_is_pinned() {
    echo 'int setup(void) { return 1; } int tell(void) { return 1; } int start(void) { return tell(), setup(); }' | lib libvendor.so.1
    echo 'int setup(void) { return 2; } int tell(void) { return 2; }' | shared_object ml.so
    echo 'int start(void); int entry(void) { return start() != 1; }' | shared_object hcoll.so lib/libvendor.so.1 "-Wl,-rpath,$PWD/lib"
    cures 'pin libvendor.so.1 setup -> libvendor.so.1' "$HOST" openg=$ML open=$HCOLL call=$HCOLL
    has "$out" 'does without 1 more pin'
}

test_a_cure_that_takes_something_away_says_what() {
    echo 'int helper;' | lib gone/libhelper.so
    echo 'int traced;' | shared_object tracer.so lib/gone/libhelper.so
    cures 'skip tracer.so' env LD_PRELOAD="$PWD/tracer.so" "$HOST"
    in_order "$out" 'cured: ' 'runs without tracer.so' 'out of LD_PRELOAD'
    lacks "$out" 'loses    nothing'
}

test_a_plugin_that_a_cure_keeps_from_loading_is_told_as_lost() {
    echo 'int base(void) { return 0; }' | shared_object base.so
    echo 'int base(void), access(const char *, int); void _exit(int);
          __attribute__((constructor)) static void begin(void) { _exit(base() + 3); }' | shared_object bad.so
    cure 0 -- "$HOST" openg=./base.so openo=./bad.so
    has "$out" 'runs without bad.so'
}

test_a_hang_counts_as_a_failure_and_nothing_is_left_running() {
    waiting constructor 'FILE *note = fopen("pids", "a"); fprintf(note, "%d\n", getpid()); fclose(note)' | shared_object slow.so
    echo 'setsid sleep 100 & echo $! >>pids; "$@"' >job
    cure 0 --timeout 1 --tries 5 -- sh job "$HOST" openo=./slow.so
    equal "$(changes)" 'skip slow.so'
    in_order "$out" 'had not ended after 1 s' 'dlopen of slow.so never returned' 'runs without slow.so'
    equal "$(wc -l <pids)" 8
    while read -r pid; do is_gone "$pid" || fail "process $pid is left"; done <pids
}

test_the_job_ends_however_mcaload_does() {
    for pair in TERM:143 KILL:137; do
        start mcaload --cure --write-pins pins -- setsid "$HOST" fork hang </dev/null
        kill "-${pair%:*}" "$started"
        wait "$started" && status=0 || status=$?
        equal "$status" "${pair#*:}"
        await is_gone "$pid"
    done
    [ ! -e pins ] || fail "there are pins"
}

test_a_failure_that_is_not_the_loaders_gets_no_cure() {
    echo 'int entry(void) { return 1; }' | shared_object bad.so
    echo 'mcaload-pins 2' >pins
    cure 1 -- "$HOST" open=./bad.so call=./bad.so
    has "$out" 'no change to loading helps, so loading is probably not the cause'
    has "$err" 'open bad.so with RTLD_GLOBAL' "skip $PWD/bad.so"
    equal "$(cat pins)" 'mcaload-pins 2'
}

test_a_job_that_succeeds_needs_no_cure() {
    counted 'echo noise'
    cure 0 -- sh job
    has "$out" 'nothing to cure'
    lacks "$out$err" noise
    equal "$(wc -l <runs)" 2
    [ ! -e pins ] || fail "there are pins"
}

test_a_flaky_job_is_called_that_and_gets_no_pins() {
    echo 'int unused;' | shared_object any.so
    for passes in 'run % 2 == 0' 'run % 2 == 1' 'run % 3 == 0' 'run > 2' 'run == 3'; do
        rm -f runs
        counted "$HOST open=./any.so; [ \$(($passes)) = 1 ]"
        cure 1 -- sh job
        has "$out" 'the job is flaky'
        [ ! -e pins ] || fail "there are pins for $passes"
    done
}

test_tries_bounds_the_runs() {
    for name in a b c d; do echo "int $name;" | shared_object $name.so; done
    counted "$HOST open=./a.so open=./b.so open=./c.so open=./d.so; false"
    for tries in 1 4 7; do
        rm -f runs
        cure 1 --tries $tries -- sh job
        [ "$(wc -l <runs)" -le $tries ] || fail "$(wc -l <runs) runs for --tries $tries"
        has "$out" 'a greater --tries'
    done
    for bad in 0 x 3.5; do refuses '--tries takes a number' mcaload --cure --tries $bad -- true; done
}

test_each_run_gets_the_same_input() {
    clash
    seq 100000 >input
    counted "cmp - input || echo differs >>faults; $HOST openg=$ML open=$HCOLL call=$HCOLL"
    expect 0 mcaload --cure -- sh job <input
    seq 100000 | mcaload --cure -- sh job >report 2>&1 || fail "$(cat report)"
    [ ! -e faults ] || fail "some run got other input"
    mkfifo idle
    expect 0 mcaload --cure -- true <>idle
}

test_pins_that_are_given_apply_to_every_run_and_are_kept() {
    clash
    dangling_handler
    cure 0 -- "$HOST" openg=$ML open=$HCOLL call=$HCOLL
    cure 0 --pins pins -- "$HOST" openg=$ML open=$HCOLL call=$HCOLL open=./tasks.so call=./tasks.so close=./tasks.so
    has "$out" 'with 1 change'
    equal "$(changes)" "keep tasks.so${NL}pin libvendor.so.1 setup -> libvendor.so.1"
}

test_json_has_the_cure_and_names_stay_text() {
    stale_copy
    odd=$(printf 'o\033[2Jd #1')
    mv lib/old "lib/$odd"
    cure 0 --json -- env LD_LIBRARY_PATH="$PWD/lib/$odd" "$HOST" open=./user.so
    lacks "$out$err" "$(printf '\033')"
    printf %s "$out" >report
    equal "$(jq -r '.action, .summary.passed, .cure.verdict, .cure.runs, .cure.pins, .cure.changes[].verb' report | xargs)" \
        'cure true cured 9 pins skip'
    equal "$(jq -r '.cure.changes[0].file' report)" "$PWD/lib/$odd/libpm.so.1"
}

test_what_cannot_work_is_refused_before_any_run() {
    counted false
    echo notes >pins
    refuses pins mcaload --cure --write-pins pins -- sh job
    refuses 'before the launcher' env OMPI_COMM_WORLD_SIZE=2 mcaload --cure -- sh job
    mkdir 12:30
    refuses 'a list with colons' env -C 12:30 mcaload --cure --write-pins pins -- sh ../job
    equal "$(find . -name runs)" ''
    refuses 'cannot run ./none' mcaload --cure -- ./none
}

test_a_job_is_cured_around_mpirun() {
    need mpirun
    clash
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
        OMPI_MCA_odls_base_sigkill_timeout=0
    cure 0 --tries 4 -- mpirun -n 1 "$HOST" : -n 1 "$HOST" openg=$ML open=$HCOLL call=$HCOLL
    equal "$(changes)" 'pin libvendor.so.1 setup -> libvendor.so.1'
}
