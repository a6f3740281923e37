# The files that the command writes: nothing is lost, and the advice on a refusal works.
# shellcheck shell=sh disable=SC2016,SC2086
. "$SOURCE_DIR/tests/support/assertions.sh"

CHECK='mcaload --check plugins --preset none --mode global'

# Two plugins that clash, with their baseline and pins.
clash() {
    for n in 1 2; do
        echo "int helper(void) { return $n; } int run(void) { return helper(); }" | plugin p$n
    done
    expect 0 $CHECK --write-baseline known --write-pins pins
}

# spares FILE COMMAND...: it refuses, and leaves the file as it was.
spares() {
    spared=$1
    shift
    cp "$spared" before
    refuses 'the report would destroy it; give another --output' "$@"
    cmp "$spared" before
}

test_a_report_never_replaces_an_input() {
    clash
    ln -s plugins/mca_coll_p1.so link
    for file in known pins plugins/mca_coll_p1.so link; do
        spares $file $CHECK --output $file
        has "$err" "$file is a"
    done
    spares known $CHECK --baseline ./known --output "/proc/self/cwd/known"
    has "$err" 'the file of --baseline'
    printf 'format = 1\ntitle = Ours\n' >ours
    spares ours mcaload --check plugins --preset ./ours --output ours
    mkdir .mcaload
    echo 'coll = ^p1' | tee chosen >.mcaload/mca-params.conf
    spares .mcaload/mca-params.conf $CHECK --output .mcaload/mca-params.conf
    spares chosen $CHECK mca_base_param_files=chosen --output chosen
    spares chosen env MCALOAD_MCA_mca_base_param_files=chosen $CHECK --output chosen
    echo 'cut short' | tee core.0 >plugins/broken.so
    spares plugins/broken.so $CHECK --output plugins/broken.so
    spares core.0 mcaload --core core.0 --output 'core.%r'
}

test_a_report_never_replaces_a_file_of_the_job() {
    echo 'touch ran' >script
    spares script mcaload --run --output script -- sh script
    spares script mcaload --run --output script -- sh -c 'sh <script'
    spares script sh -c 'mcaload --run --output script -- sh <script'
    expect 2 sh -c 'mcaload --run --output log -- touch ran >log'
    has "$err" "the job's own output goes to log"
    test ! -e ran
    refuses 'result is also an input' mcaload --run --output result -- sh -c 'echo 42 >result'
    equal "$(cat result)" 42
}

test_what_was_written_over_a_report_is_no_report() {
    clash
    expect 0 mcaload --run --output data -- true
    echo 42 >data
    spares data mcaload --run --output data -- cat data
    expect 0 mcaload --run --output library -- true
    cp plugins/mca_coll_p1.so library
    spares library mcaload --run --output library -- true
}

test_an_earlier_report_is_replaced() {
    clash
    for form in --json --verbose --verbose; do
        expect 0 mcaload --run $form --output report -- echo report
        expect 1 $CHECK $form --output checked
    done
    has "$(cat report)" 'echo exited with status 0'
    has "$(cat checked)" 'checked 2 plugins'
}

test_two_options_may_not_write_one_file() {
    ln -s . here
    for pair in output:write-baseline output:write-pins write-baseline:write-pins; do
        refuses "--${pair%:*} and --${pair#*:} both name here/one" \
            mcaload --run --${pair%:*} one --${pair#*:} here/one -- touch ran
    done
    test ! -e one
    test ! -e ran
    expect 0 mcaload --run --output /dev/null --write-baseline /dev/null -- true
}

test_a_bad_place_is_refused_before_the_job_runs() {
    echo 'cp mcaload-baseline mcaload-pins backup' >notes
    for option in --write-baseline --write-pins; do
        refuses 'No such file or directory; make its directory' mcaload --run $option none/x -- touch ran
        refuses 'Not a directory' mcaload --run $option notes/x -- touch ran
        refuses 'is a directory' mcaload --run $option . -- touch ran
        refuses 'notes exists and is not a' mcaload --run $option notes -- touch ran
    done
    test ! -e ran
}

test_a_file_that_is_no_index_is_not_replaced_by_one() {
    cp -R "$BUILD_DIR/tests/host/stock" parts
    echo precious >parts/mcaload.index
    refuses 'parts/mcaload.index exists and is not an index; remove it' mcaload --write-index parts
    equal "$(cat parts/mcaload.index)" precious
}

# Pids repeat in containers, so a draft must not be named after one.
test_no_draft_is_left_behind_or_gets_in_the_way() {
    clash
    mkdir out
    for option in write-baseline write-pins output; do
        sh -c ': >"out/$0.$$.tmp"; exec "$@" "--$0" "out/$0"' $option $CHECK >/dev/null 2>&1 || :
        [ -s out/$option ] || fail "--$option wrote nothing"
    done
    rm out/*.tmp
    need strace
    for signal in TERM KILL; do
        echo 'mcaload-baseline 1' >out/output
        ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e inject=fsync:signal=$signal $CHECK --write-baseline out/output || :
        equal "$(find out -name '.*')" ''
    done
    equal "$(cat out/output)" 'mcaload-baseline 1'
}

test_the_advice_on_a_damaged_file_can_be_followed() {
    clash
    for pair in baseline:known pins:pins; do
        kind=${pair%:*} file=${pair#*:}
        iconv -t UTF-16 $file >wide
        refuses "under another name with --write-$kind" $CHECK --$kind wide
        sed 's/^mcaload/\x1b[31m&\x1b[m/' $file >coloured
        refuses coloured: $CHECK --$kind coloured
        refuses "give a file that --write-$kind wrote" $CHECK --$kind plugins
        refuses "--write-$kind makes one" $CHECK --$kind absent
        { printf '\357\273\277'; seq -f '# remark %g' 1000; cat $file; echo damage; } >edited
        refuses 'edited:10' $CHECK --$kind edited
        expect 0 $CHECK --write-$kind edited
    done
}

test_an_unreadable_file_is_called_that() {
    clash
    chmod 0 known pins
    confined=
    [ "$(id -u)" != 0 ] || confined='setpriv --bounding-set -dac_override,-dac_read_search'
    $confined sh -c '! test -r known' || skip 'a user whom permissions bind'
    refuses 'Permission denied; get permission to read it' $confined $CHECK --baseline known
    refuses 'Permission denied; get permission to read it' $confined $CHECK --pins pins
    refuses 'known exists and cannot be read' $confined $CHECK --write-baseline known
}

test_a_full_disk_is_blamed_on_the_file_that_is_there() {
    clash
    refuses 'cannot write the report to /dev/full: No space left' $CHECK --output /dev/full
    lacks "$err" 'standard output'
}

test_the_settings_for_pins_can_be_pasted() {
    clash
    name="the site's \$own pins"
    expect 0 $CHECK --write-pins "$name"
    equal "$(sh -c "${err#*to apply: }; printenv MCALOAD_PINS")" "$PWD/$name"
}
