# Which rank a process has, and where its report goes.
# shellcheck shell=sh disable=SC2016,SC2154,SC3045
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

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
