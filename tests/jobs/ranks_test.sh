# Which rank a process has, and where its report goes.
# shellcheck shell=sh disable=SC2016,SC2119,SC2154,SC3045
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

# rank_is RANK SETTING...: with these variables, %r and the report both give that rank.
rank_is() {
    rank=$1
    shift
    rm -f rank.*
    expect 0 env "$@" mcaload --run --json --output rank.%r -- true
    equal "$(echo rank.*) for $*" "rank.$rank for $*"
    equal "$(jq -c '.processes[0].ranks' rank.*) for $*" "[$rank] for $*"
}

# statuses FILE... prints the exit statuses that the reports give, in order of size.
statuses() { sed -n 's/.*exited with status //p' "$@" | sort -n | xargs; }

# together COUNT COMMAND... runs that many jobs under it. All start before any ends, and the Nth
# exits with status N.
together() {
    count=$1
    shift
    rm -rf arrived
    mkdir arrived
    for n in $(seq "$count"); do
        "$@" sh -c 'touch arrived/$0; for _ in $(seq 1000); do
            [ "$(ls arrived | wc -l)" = $1 ] && exit $0; sleep 0.02; done; exit 99' "$n" "$count" 2>>said &
    done
    wait
}

need_attributes() {
    echo '#include <sys/xattr.h>
          int main(void) { return setxattr("app", "user.test", "", 0, 0); }' | app
    ./app || skip 'a file system with extended attributes'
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

# shellcheck disable=SC2086
test_the_innermost_launcher_gives_the_rank() {
    srun='SLURM_PROCID=1 PMIX_RANK=1 PMIX_NAMESPACE=slurm.pmix.7.0'
    srun_pmi2='SLURM_PROCID=1 PMI_RANK=1 PMI_SIZE=2'
    rank_is 1 $srun
    rank_is 1 $srun_pmi2
    for rank in 0 5; do
        hydra="PMI_RANK=$rank PMI_SIZE=8 MPI_LOCALRANKID=0"
        flux="FLUX_TASK_RANK=$rank FLUX_JOB_SIZE=8"
        for outer in "$srun" "$srun_pmi2" 'PALS_RANKID=1 PMIX_RANK=1'; do
            rank_is $rank $outer $hydra
            rank_is $rank $outer PMI_ID=$rank MPI_LOCALRANKID=0
            rank_is $rank $outer OMPI_COMM_WORLD_RANK=$rank PMIX_RANK=$rank PMIX_NAMESPACE=65537
            rank_is $rank $outer $flux
        done
        rank_is $rank $srun PALS_RANKID=$rank
        rank_is $rank FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2 $hydra
    done
    rank_is 1 OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 $srun
    rank_is 1 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0 SLURM_PROCID=1
    rank_is 1 PMI_RANK=0 PMI_SIZE=1 MPI_LOCALRANKID=0 $srun
    rank_is 1 FLUX_TASK_RANK=0 FLUX_JOB_SIZE=1 $srun
    rank_is 0 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0
}

test_ancestors_settle_what_the_variables_leave_open() {
    open_mpi='OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4'
    # shellcheck disable=SC2086
    env $open_mpi sh -c 'PMI_RANK=5 MPI_LOCALRANKID=1 mcaload --run --output hydra.%r -- true; :'
    sh -c "exec env $open_mpi SLURM_PROCID=6 SLURM_TASK_PID=\$\$ mcaload --run --output slurm.%r -- true"
    equal "$(echo hydra.* slurm.*)" 'hydra.5 slurm.6'
    in_order "$(cat hydra.5 slurm.6)" '(rank 5)' '(rank 6)'
}

test_jobs_that_run_at_once_keep_their_reports_and_a_later_run_replaces_them() {
    together 8 mcaload --run --output report --
    equal "$(statuses report*)" '1 2 3 4 5 6 7 8'
    for n in 1 2 3 4 5 6 7; do
        occurs 1 "$(cat said)" " is in report.other$n"
    done
    together 8 mcaload --run --why later --output report --
    equal "$(grep -l 'why later' report* | wc -l)" 8
    equal "$(statuses report*)" '1 2 3 4 5 6 7 8'
    equal "$(find . -name '*report*' -o -name '.mcaload*' | wc -l)" 8
    run 9 --output report -- sh -c 'exit 9'
    equal "$(statuses report)" 9
}

test_one_pid_in_two_namespaces_gives_two_reports() {
    set -- unshare --user --map-root-user --pid --fork --mount-proc
    "$@" true 2>/dev/null || skip 'pid namespaces'
    together 2 "$@" mcaload --run --output report.%p --
    equal "$(statuses report.*)" '1 2'
}

test_ranks_of_one_job_keep_their_reports_even_one_after_the_other() {
    need_attributes
    as() {
        code=$1
        shift
        env "$@" mcaload --run --output report -- sh -c "exit $code" 2>>said || :
    }
    as 1 SLURM_STEP_ID=0 SLURM_PROCID=0
    as 2 SLURM_STEP_ID=0 SLURM_PROCID=1
    equal "$(statuses report*)" '1 2'
    as 3 SLURM_STEP_ID=1 SLURM_PROCID=1
    as 4 SLURM_STEP_ID=1 SLURM_PROCID=0
    equal "$(statuses report*)" '3 4'
    # Worlds that MPI_Comm_spawn adds.
    as 5 PMIX_RANK=0 PMIX_NAMESPACE=65537
    as 6 PMIX_RANK=0 PMIX_NAMESPACE=65538
    equal "$(statuses report*)" '5 6'
    as 7 PMIX_RANK=0 PMIX_NAMESPACE=prterun-node-9@1
    as 8 PMIX_RANK=0 PMIX_NAMESPACE=prterun-node-9@2
    equal "$(statuses report*)" '7 8'
    # Hydra gives no id, so each shell here stands for one mpiexec.
    for order in '0 1' '1 0'; do
        sh -c 'for r in $0; do PMI_RANK=$r mcaload --run --output hydra -- sh -c "exit $r"; done; :' "$order"
        equal "$(statuses hydra) $(statuses hydra.*)" "$order"
    done
}

test_a_process_replaces_its_own_interim_report_and_no_other_file() {
    echo precious >report.other1
    start mcaload --run --output report -- sh -c "trap '' TERM; exec $HOST hang" 2>said
    run 3 --output report -- sh -c 'exit 3'
    kill -TERM "$started"
    await grep -qs 'still running' report.other2
    kill -KILL "$pid"
    wait "$started" || :
    has "$(cat report.other2)" 'killed by SIGKILL'
    equal "$(echo report*) $(statuses report) $(cat report.other1)" 'report report.other1 report.other2 3 precious'
    occurs 1 "$(cat said)" report.other2
}

test_a_file_that_the_job_writes_under_the_name_is_kept_and_not_called_a_report() {
    echo 'echo 42 >result' >script
    # The second time, the job overwrites an earlier report in place.
    for _ in 1 2; do
        run 0 --output result -- sh script
        has "$err" 'the job or another process has written to' 'result.other1'
        equal "$(cat result) $(statuses result.other1)" '42 0'
        rm result.other1
        run 0 --output result -- true
    done
    equal "$(find . -name '*result*' -o -name '.mcaload*')" ./result
}
