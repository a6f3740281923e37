# --compare of two records, and of one.
# shellcheck shell=sh disable=SC2016,SC2046,SC2086
# shellcheck source=tests/jobs/records.sh
. "$SOURCE_DIR/tests/jobs/records.sh"

# Compares good and bad in both orders, with the files that they loaded gone.
compare() {
    rm -rf lib ./*.so
    expect "$1" mcaload --compare bad good
    _reversed=$out
    expect "$1" mcaload --compare good bad
    [ "$(jq .end good)" = "$(jq .end bad)" ] || equal "$(first_difference)" "$(out=$_reversed first_difference)"
}

unwrapped() { printf %s "$out" | tr -s ' \n' ' '; }

test_two_orders_give_the_captured_function_first() {
    clash
    record good "$HOST" openg=$HCOLL call=$HCOLL openg=$ML
    record bad "$HOST" openg=$ML openg=$HCOLL call=$HCOLL
    compare 1
    equal "$(first_difference)" 'binding: libvendor.so.1 gets setup from ml.so in bad, and from itself in good'
    has "$out" 'ml.so is loaded before libvendor.so.1 in bad, and after it in good' '[sibling-capture], in bad'
    expect 1 mcaload --compare good bad --json
    equal "$(printf %s "$out" | jq -c '.classes[1] | .records, (.differences[0] | [.kind, .symbols])')" '["bad"]'"$NL"'["binding",["setup"]]'
}

test_the_captured_function_is_first_though_the_files_are_other_builds_too() {
    clash
    record good "$HOST" openg=$HCOLL call=$HCOLL openg=$ML
    echo 'int setup(void) { return 1; } int start(void) { return setup(); } int newer;' | lib libvendor.so.1 -Wl,--build-id
    echo 'int setup(void) { return 3; }' | shared_object ml.so -Wl,--build-id
    record bad "$HOST" openg=$ML openg=$HCOLL call=$HCOLL
    compare 1
    in_order "$out" 'binding: libvendor.so.1 gets setup from ml.so' 'ml.so is loaded before' "${NL}build: "
}

test_a_capture_that_goes_the_other_way_is_another_finding() {
    echo 'int both(void) { return 1; } int entry(void) { return both() != 1; }' | shared_object a.so
    echo 'int both(void) { return 2; } int entry(void) { return both() != 2; }' | shared_object b.so
    record good "$HOST" openg=./a.so openg=./b.so call=./a.so
    record bad "$HOST" openg=./b.so openg=./a.so call=./a.so
    compare 1
    has "$out" 'a.so calls into b.so [sibling-capture], in bad'"$NL" 'b.so calls into a.so [sibling-capture], in good'"$NL"
}

test_a_plugin_that_only_one_loads_is_the_cause_of_its_capture() {
    clash
    mv ml.so mca_coll_ml.so
    OMPI_MCA_coll=^ml record good "$HOST" openg=$HCOLL call=$HCOLL
    record bad "$HOST" openg=./mca_coll_ml.so openg=$HCOLL call=$HCOLL
    compare 1
    has "$(first_difference)" 'libvendor.so.1 gets setup from mca_coll_ml.so in bad'
    in_order "$out" 'mca_coll_ml.so is loaded only in bad' 'OMPI_MCA_coll is unset in bad, and "^ml" in good' "${NL}file: "
}

test_another_mode_is_the_cause_of_its_capture() {
    clash
    record good "$HOST" open=$ML open=$HCOLL call=$HCOLL
    record bad "$HOST" openg=$ML open=$HCOLL call=$HCOLL
    compare 1
    in_order "$out" 'gets setup from ml.so in bad' 'cause    ml.so is RTLD_GLOBAL in bad, and RTLD_LOCAL in good'
}

test_another_build_at_the_same_path() {
    solver
    record good "$HOST" $SOLVE
    transform libfour3.so.3 1
    record bad "$HOST" $SOLVE
    compare 1
    equal "$(first_difference)" 'build: libfour3.so.3 is another build in bad than in good'
}

test_another_copy_is_told_with_why_and_ahead_of_a_wide_upgrade() {
    plugins() {
        for n in 1 2 3 4 5 6 7 8 9; do echo "int release$n = $1;" | lib "many/p$n.so" -Wl,--build-id; done
        echo "int single = $1;" | shared_object single.so -Wl,--build-id
    }
    solver
    transform old/libfour3.so.3 1
    plugins 1
    steps="$(printf 'open=./%s ' lib/many/*.so) $SOLVE open=./single.so"
    record good "$HOST" $steps
    plugins 2
    LD_LIBRARY_PATH=$PWD/lib/old record bad "$HOST" $steps
    compare 1
    equal "$(first_difference)" 'copy: libfour3.so.3 is another copy in bad than in good'
    in_order "$(unwrapped)" 'found by LD_LIBRARY_PATH' 'found by RUNPATH of solver.so' \
        'lost bad: ~/lib/libfour3.so.3, the build of good' 'LD_LIBRARY_PATH is "~/lib/old" in bad, and unset in good' \
        'build: single.so is' 'build: 9 files in ~/lib/many are other builds'
    occurs 1 "$out" 'in ~/lib/many are'
}

test_the_copy_that_broke_a_load_comes_before_the_failure() {
    stale_copy
    record good "$HOST" open=./user.so
    LD_LIBRARY_PATH=$PWD/lib/old record bad "$HOST" open=./user.so
    compare 1
    has "$(first_difference)" 'copy: libpm.so.1'
    has "$out" 'failure: user.so cannot be loaded in bad'
}

test_of_several_other_builds_the_one_that_served_the_lost_name_is_first() {
    build() {
        for each in a m z; do echo "int $each = $1; int ${each}_$2(void) { return 0; }" | lib lib$each.so -Wl,--build-id; done
    }
    build 1 new
    echo 'int m_new(void); int main(void) { return m_new(); }' | app -Llib -la -lm -lz "-Wl,-rpath,$PWD/lib"
    record good ./app
    build 2 renamed
    record bad ./app
    compare 1
    equal "$(first_difference)" 'build: libm.so is another build in bad than in good'
    has "$out" 'serves   m_new, in good' 'libz.so and liba.so are other builds'
}

test_a_call_that_only_ld_bind_now_makes_fatal() {
    echo 'int gone(void); int never(void) { return gone(); }' | lib libold.so -Wl,-z,lazy
    echo 'int main(void) { return 0; }' | app lib/libold.so "-Wl,--build-id,--allow-shlib-undefined,-rpath,$PWD/lib"
    record good ./app
    echo 'int rebuilt; int main(void) { return 0; }' | app lib/libold.so "-Wl,--build-id,--allow-shlib-undefined,-rpath,$PWD/lib"
    LD_BIND_NOW=1 record bad ./app
    compare 1
    in_order "$out" 'failure: app cannot be loaded in bad' 'LD_BIND_NOW is "1" in bad' 'build: app' \
        'error: libold.so uses a symbol that nothing defines [undefined-symbol], in bad; milder in good'
}

test_a_component_that_a_list_leaves_out_comes_before_other_extra_files() {
    for name in mca_btl_self mca_btl_tcp extra; do echo "int $name;" | shared_object $name.so; done
    record good "$HOST" open=./mca_btl_self.so open=./mca_btl_tcp.so
    OMPI_MCA_btl=tcp record bad "$HOST" open=./extra.so open=./mca_btl_tcp.so crash
    compare 1
    equal "$(first_difference)" 'file: mca_btl_self.so is loaded only in good'
    has "$out" 'OMPI_MCA_btl is "tcp" in bad'
}

test_the_copy_that_another_order_brings() {
    for n in 1 2; do
        transform $n/libfour3.so.3 $n
        echo "int plan(void); int entry(void) { return plan() < $n; }" | shared_object $n.so lib/$n/libfour3.so.3 "-Wl,-rpath,$PWD/lib/$n"
    done
    record good "$HOST" open=./2.so open=./1.so call=./2.so
    record bad "$HOST" open=./1.so open=./2.so call=./2.so
    compare 1
    in_order "$(unwrapped)" 'copy: libfour3.so.3' 'RUNPATH of 1.so' 'RUNPATH of 2.so'
    lacks "$out" 'no binding changes'
}

test_a_wrapper_is_told_and_is_no_failure() {
    solver
    record good "$HOST" $SOLVE
    record bad env "$HOST" $SOLVE
    compare 0
    has "$out" 'program: env ran only in bad'
    record bad env
    compare 1
}

test_a_library_that_is_not_found_is_shown_where_it_was() {
    transform libfour3.so.3 0
    echo 'int plan(void); int main(void) { return plan(); }' | app lib/libfour3.so.3
    LD_LIBRARY_PATH=$PWD/lib record good ./app
    record bad ./app
    compare 1
    equal "$(first_difference)" 'failure: app cannot be loaded in bad: libfour3.so.3 was not found'
    in_order "$(unwrapped)" 'good: ~/lib/libfour3.so.3' 'LD_LIBRARY_PATH is unset in bad'
}

test_a_prefix_that_moved_is_the_same() {
    mkdir here && cd here && solver && cp "$HOST" host && cd .. || exit
    transform libfour3.so.3 0 -Wl,--build-id=none && mv lib/libfour3.so.3 here/lib
    LD_LIBRARY_PATH=$PWD/here/lib record good here/host open=here/solver.so
    mkdir -p far/away && mv here far/away/there
    LD_LIBRARY_PATH=$PWD/far/away/there/lib record bad far/away/there/host open=far/away/there/solver.so
    compare 0
    has "$out" 'of which 3 moved' 'both loaded and bound the same'
    lacks "$out" LD_LIBRARY_PATH
}

test_files_are_paired_across_releases_and_by_their_packages() {
    release() {
        for package in one two; do
            echo "int $package = $2;" | lib "python$1/site-packages/$package/core/_lib.cpython-$1.so" -Wl,--build-id
        done
        echo "int ssl = $2;" | lib "$1/libssl.so.$2" -Wl,--build-id
    }
    release 3.9 1
    release 3.13 3
    cp "$HOST" python3.9 && cp "$HOST" python3.13
    record good ./python3.9 $(printf 'open=%s ' lib/python3.9/*/*/*/* lib/3.9/*)
    record bad ./python3.13 $(printf 'open=%s ' lib/python3.13/*/two/*/* lib/python3.13/*/one/*/* lib/3.13/*)
    compare 1
    expect 1 mcaload --compare good bad --json
    equal "$(printf %s "$out" | jq -r '.classes[1].differences[].kind' | tr '\n' ' ')" 'build build build order '
    equal "$(printf %s "$out" | jq '[.classes[1].differences[].evidence | map(.text) | join(" ") | select(test("/one/") and test("/two/"))] | length')" 0
}

test_a_setting_or_an_order_alone_is_told_and_is_no_failure() {
    echo 'int a;' | shared_object a.so
    echo 'int b;' | shared_object b.so
    record good "$HOST" open=./a.so open=./b.so
    OMPI_MCA_pml=ucx record bad "$HOST" open=./b.so open=./a.so crash
    compare 0
    in_order "$out" 'setting: OMPI_MCA_pml differs' '"ucx" in bad, and unset in good' 'order: b.so is loaded before a.so in bad' 'both loaded and bound the same'
}

test_what_a_run_did_not_live_to_load_is_no_suspect() {
    solver
    echo 'int later;' | shared_object later.so
    record good "$HOST" $SOLVE open=./later.so
    record bad "$HOST" $SOLVE crash
    compare 1
    equal "$(first_difference)" 'unfinished: bad did not get as far as later.so'
}

test_checks_before_and_after_an_upgrade() {
    CC=gcc # a check judges files against this machine's glibc
    clash
    mkdir plugins && mv hcoll.so plugins
    echo 'int entry(void) { return 0; }' | shared_object plugins/ml.so -Wl,--build-id
    expect 0 mcaload --check plugins --record good
    expect 0 mcaload --check plugins --record again
    expect 0 mcaload --compare good again
    mv ml.so plugins
    expect 1 mcaload --check plugins --record bad
    rm -r plugins
    compare 1
    equal "$(first_difference)" 'build: ml.so is another build in bad than in good'
    has "$out" 'passed the check' 'failed the check' '[sibling-capture], in bad'
}

test_one_record_prints_its_report() {
    clash
    export HOME=/nowhere
    printf 'mcaload-baseline 2\n' >known
    for action in "--run -- $HOST openg=$ML openg=$HCOLL call=$HCOLL" '--check ml.so hcoll.so --baseline known'; do
        expect 1 mcaload --output report --record r $action
        expect 1 mcaload --compare r
        has "$out" "recorded on $(uname -n)"
        equal "$(echo "$out" | sed '/^  recorded/,/^$/{/./d;}')" "$(cat report)"
    done
}

test_a_comparison_opens_nothing_but_its_records() {
    strace -o /dev/null true || skip ptrace
    solver
    record good "$HOST" $SOLVE
    record bad "$HOST" $SOLVE crash
    ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=%file mcaload --compare good bad >/dev/null
    has "$(cat calls)" '"good"' '"bad"'
    lacks "$(cat calls)" solver libfour jobs_host os-release presets
}

test_a_record_as_mail_or_an_editor_saves_it_is_read() {
    record good true
    { printf '\357\273\277'; sed 's/$/\r/' good; } >bad
    compare 0
    jq -cS '.new_member = 1' good >bad
    compare 0
}

test_a_file_that_is_no_record_is_refused_with_the_cause() {
    record good true
    run 0 --json --output report -- true
    head -c 500 good >short
    gzip -c good >packed
    : >empty
    echo hello >words
    jq '.record = 2' good >later
    jq '.loading[0].files[1].asked_by = 99' good >wrong
    jq 'del(.loading)' good >hollow
    { printf '{"record":'; head -c 100000 /dev/zero | tr '\0' '['; } >deep
    yes '{' | head -c 135000000 >huge
    { printf '{"record":['; yes '{},' | head -n 100000 | tr -d '\n'; } >wide
    mkfifo pipe
    mkdir folder
    while read -r file message; do
        refuses "$message" mcaload --compare "$file"
        has "$err" "$file"
    done <<'END'
report is a report of --json, and no record; write one with --record
short is damaged: line
packed unpack it if it is compressed
empty is empty
words does not start as JSON does
later is a record of format 2, and this mcaload reads only format 1
wrong "asked_by" is missing, or has a wrong value
hollow "loading" is missing
deep maximum parsing depth
wide more values than a record
huge more than the 128 MiB
pipe it is not a regular file
folder holds no record
absent No such file
END
}

test_text_in_a_record_stays_text() {
    clash
    record good "$HOST" openg=$HCOLL
    OMPI_MCA_coll=^ml record bad "$HOST" openg=$ML openg=$HCOLL
    edit bad 'walk(if type == "string" and (IN("failed", "succeeded", "start", "global", "local", "unknown", "error", "warning", "note") | not)
        then . + "\u001b[2J\n%n\u202e" else . end)'
    for records in bad 'good bad' 'good bad good'; do
        expect 1 mcaload --compare $records --verbose
        has "$out" '\x1b[2J\x0a%n'
        lacks "$out" "$(printf '\033')" "$(printf '\342\200\256')" "$NL%n"
        expect 1 mcaload --compare $records --json
        has "$(printf %s "$stdout" | jq -r '.findings[0].message')" '[2J'
    done
}
