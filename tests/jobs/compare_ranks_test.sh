# --compare of the records of many ranks.
# shellcheck shell=sh disable=SC2016,SC2086
# shellcheck source=tests/jobs/records.sh
. "$SOURCE_DIR/tests/jobs/records.sh"

# spread RECORD DIRECTORY COUNT FIRST LAST gives those ranks a copy of the record, four to a host.
spread() {
    mkdir -p "$2"
    awk -v directory="$2" -v count="$3" -v first="$4" -v last="$5" '{ lines[NR] = $0 } END {
        for (rank = first; rank <= last; rank++) {
            file = directory "/" rank ".json"
            for (i = 1; i <= NR; i++)
                if (lines[i] ~ /^  "rank":/) print "\"rank\": " rank "," >file
                else if (lines[i] ~ /^  "rank_count":/) print "\"rank_count\": " count "," >file
                else if (lines[i] ~ /^  "host":/) print "\"host\": \"n" int(rank / 4) "\"," >file
                else print lines[i] >file
            close(file)
        }
    }' "$1"
}

# Makes the records good and stale, of which the second has another libfour3 at the same path.
good_and_stale() {
    solver
    record good "$HOST" $SOLVE
    transform libfour3.so.3 '1 - 1; } int unused(void) { return 0'
    record stale "$HOST" $SOLVE
    rm -r lib solver.so
}

test_the_stale_rank_among_a_thousand_is_named_on_one_screen() {
    good_and_stale
    spread good ranks 1000 0 999
    expect 0 mcaload --compare ranks
    has "$out" 'compared 1000 records' 'alike    ranks 0-999, on n0, n1 and 248 more'
    spread stale ranks 1000 617 617
    expect 1 mcaload --compare ranks
    equal "$(first_difference)" 'rank 617, on n154, differs: libfour3.so.3'
    has "$out" 'ranks 0-616,618-999'
    [ "$(echo "$out" | wc -l)" -le 24 ] || fail "more than a screen:$NL$out"
    spread stale ranks 1000 8 11
    spread good ranks 1000 617 617
    expect 1 mcaload --compare ranks/*
    equal "$(first_difference)" 'ranks 8-11, on n2, differ: libfour3.so.3'
    expect 1 mcaload --compare ranks --json
    equal "$(printf %s "$out" | jq -c '.compared, (.classes[1] | [.ranks, .hosts, .differences[].files])')" "1000$NL"'[[8,9,10,11],["n2"],["libfour3.so.3"]]'
}

test_real_ranks_are_alike_whatever_their_launcher_tells_each() {
    need mpirun
    solver
    mkdir ranks
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun --oversubscribe -n 4 \
        mcaload --run --output /dev/null --record ranks/%r.json -- "$HOST" $SOLVE
    expect 0 mcaload --compare ranks
    has "$out" 'alike    ranks 0-3'
    lacks "$out" setting
    rm ranks/3.json
    expect 1 mcaload --compare ranks
    has "$out" 'missing: no readable record of rank 3'
}

test_each_finding_is_told_once_with_its_ranks() {
    clash
    record good "$HOST" openg=$HCOLL call=$HCOLL openg=$ML
    record bad "$HOST" openg=$ML openg=$HCOLL call=$HCOLL
    spread good ranks 12 0 11
    spread bad ranks 12 4 7
    expect 1 mcaload --compare ranks
    equal "$(first_difference)" 'ranks 4-7, on n1, differ: setup'
    occurs 1 "$out" 'error: libvendor.so.1 calls into ml.so [sibling-capture], in ranks 4-7'
    has "$out" 'ranks 4-7 exited with status 1' 'observed in ranks 4-7' '1 error'
    spread bad ranks 12 0 11
    expect 1 mcaload --compare ranks
    has "$out" alike '[sibling-capture], in ranks 0-11'
}

test_ranks_that_are_missing_or_damaged_are_named_and_the_rest_compared() {
    good_and_stale
    spread good ranks 12 0 9
    spread stale ranks 12 7 7
    rm ranks/2.json
    truncate -s 100 ranks/4.json
    : >ranks/5.json
    echo output >ranks/job.out
    expect 1 mcaload --compare ranks
    has "$err" 'ranks/4.json is damaged' 'ranks/5.json is empty'
    lacks "$err" job.out
    has "$out" 'compared 7 records' 'rank 7, on n1, differs' 'missing: no readable record of ranks 2,4-5,10-11' \
        'unread   ranks/4.json and ranks/5.json' 'ignored  ranks/job.out'
    expect 2 mcaload --compare good good ranks/4.json
    has "$out" 'both loaded and bound the same'
    expect 0 mcaload --compare ranks/0.json ranks/9.json
}

test_ranks_that_were_cut_short_stay_in_their_class() {
    solver
    echo 'int later;' | shared_object later.so
    record whole "$HOST" $SOLVE open=./later.so kill
    record early "$HOST" kill
    record middle "$HOST" $SOLVE kill
    transform libfour3.so.3 1
    record stale "$HOST" $SOLVE crash
    spread whole ranks 12 0 5
    spread early ranks 12 6 6
    spread middle ranks 12 7 7
    spread stale ranks 12 8 11
    expect 1 mcaload --compare ranks
    equal "$(first_difference)" 'ranks 8-11, on n2, differ: libfour3.so.3'
    has "$out" 'alike    ranks 0-7' 'unfinished: ranks 6-7, on n1, never finished loading'
    spread middle ranks 12 1 11
    expect 1 mcaload --compare ranks
    has "$out" 'only rank 0, on n0, got as far as later.so'
    lacks "$out" 'never finished'
}

test_a_rank_that_hangs_in_a_constructor_is_named() {
    waiting constructor 'if (access("block", F_OK)) return; creat("inside", 0600)' | shared_object slow.so
    record good "$HOST" open=./slow.so
    touch block
    mcaload --run --output /dev/null --record stuck -- "$HOST" open=./slow.so &
    trap 'kill $! 2>/dev/null || :' EXIT
    await grep -qs 'a constructor of slow.so' stuck
    kill $!
    wait || :
    spread good ranks 8 0 7
    spread stuck ranks 8 5 5
    expect 1 mcaload --compare ranks
    equal "$(first_difference)" 'unfinished: rank 5, on n1, never finished loading: stuck in a constructor of slow.so'
    has "$out" '[hung-load], in rank 5'
}

test_a_setting_or_a_system_that_few_ranks_have_is_told() {
    record good true
    OMPI_MCA_btl=tcp record other true
    edit other '.kernel = "4.18.0"'
    spread good ranks 12 0 11
    spread other ranks 12 8 11
    expect 0 mcaload --compare ranks
    has "$out" 'OMPI_MCA_btl is "tcp" in ranks 8-11, and unset in the rest' 'the kernel is 4.18.0 in ranks 8-11'
}

test_two_jobs_are_told_apart_and_the_parts_of_one_are_joined() {
    good_and_stale
    spread good mine 4 0 3
    spread stale yours 4 0 3
    expect 1 mcaload --compare mine yours
    equal "$(first_difference)" 'ranks 0-3 of yours, on n0, differ: libfour3.so.3'
    spread good first 8 0 3
    spread stale second 8 4 7
    expect 1 mcaload --compare first second
    equal "$(first_difference)" 'ranks 4-7, on n1, differ: libfour3.so.3'
    lacks "$out" missing
    expect 1 mcaload --compare good stale good
    has "$(first_difference)" 'stale, on ' 'differs: libfour3.so.3'
}

test_many_classes_still_fit_a_screen() {
    record good true
    spread good ranks 200 0 199
    for rank in $(seq 1 2 79); do edit ranks/$rank.json ".loading[0].files[1].build = \"digest:$rank\""; done
    expect 1 mcaload --compare ranks
    has "$out" 'and 35 more classes'
    [ "$(echo "$out" | wc -l)" -le 32 ] || fail "more than a screen:$NL$out"
    expect 1 mcaload --compare ranks --verbose
    occurs 40 "$out" 'differs: libc.so.6'
}

test_a_node_that_lacks_a_library_is_told_by_that_library() {
    solver
    record good "$HOST" $SOLVE
    rm lib/libfour3.so.3
    record bad "$HOST" $SOLVE
    spread good ranks 12 0 11
    spread bad ranks 12 4 7
    expect 1 mcaload --compare ranks
    equal "$(first_difference)" 'ranks 4-7, on n1, differ: libfour3.so.3'
    has "$out" 'solver.so cannot be loaded in ranks 4-7: libfour3.so.3 was not found'
}

test_ranks_of_mpirun_are_one_job_though_only_some_are_in_a_step_of_slurm() {
    mkdir ranks
    export SLURM_JOB_ID=7 PMIX_NAMESPACE=prterun-n0-99@1
    for rank in 0 1 2 3; do
        [ $rank != 2 ] || export SLURM_STEP_ID=0
        PMIX_RANK=$rank as_rank $rank 4 record ranks/$rank.json true
    done
    expect 0 mcaload --compare ranks
    has "$out" 'alike    ranks 0-3, on'
    for rank in 0 1; do PMIX_NAMESPACE=prterun-n0-100@1 PMIX_RANK=$rank as_rank $rank 2 record ranks/$rank.json true; done
    expect 1 mcaload --compare ranks
    has "$out" 'ranks has the records of several jobs' 'no readable record of ranks 0-1 of the job of ranks/2.json'
}
