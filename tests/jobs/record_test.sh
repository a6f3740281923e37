# --record: what a record holds, what it must not, and that every process leaves one.
# shellcheck shell=sh disable=SC2016,SC2086
# shellcheck source=tests/jobs/records.sh
. "$SOURCE_DIR/tests/jobs/records.sh"

# file_of RECORD NAME FILTER applies the filter to the entry of that file.
file_of() { jq -c --arg name "/$2" ".loading[-1] | .files as \$files | .files[] | select(.path | endswith(\$name)) | $3" "$1"; }

test_a_record_holds_the_json_document_and_the_machine() {
    clash
    export HOME=/nowhere
    expect 1 as_rank 3 8 mcaload --run --json --output report --record 'r.%h.%r' -- "$HOST" openg=$ML openg=$HCOLL call=$HCOLL
    mv "r.$(uname -n).3" r
    equal "$(jq -c '[.record, .host, .rank, .rank_count, .end, .status]' r)" "[1,\"$(uname -n)\",3,8,\"failed\",1]"
    equal "$(jq -r .kernel r)" "$(uname -r)"
    [ -n "${TARGET_CC:-}" ] || equal "glibc $(jq -r .glibc r)" "$(getconf GNU_LIBC_VERSION)"
    equal "$(jq --slurpfile report report 'with_entries(select(.key as $key | $report[0] | has($key)))' r)" "$(jq . report)"
}

test_a_record_says_how_each_file_came() {
    stale_copy
    echo 'int pm_old; int pm_new(void) { return 0; } int later;' | lib new/libpm.so.1 -Wl,--build-id
    echo 'int unused;' | shared_object other.so
    echo 'int unused;' | shared_object deep.so
    LD_LIBRARY_PATH=$PWD/lib/new record r "$HOST" openg=./user.so open=./other.so opend=./deep.so openo=libabsent.so.2
    id=$(readelf -n lib/new/libpm.so.1 | awk '/Build ID/ { print $3 }')
    equal "$(file_of r libpm.so.1 '[.path, .build, .size, .opened, .mode, .found_by, $files[.asked_by].path, .lost[].path, .lost[].found_by]')" \
        "[\"~/lib/new/libpm.so.1\",\"build-id:$id\",$(wc -c <lib/new/libpm.so.1),false,\"global\",\"LD_LIBRARY_PATH\",\"~/user.so\",\"~/lib/libpm.so.1\",\"RUNPATH of user.so\"]"
    equal "$(file_of r other.so '[.opened, .mode, .deepbind, .asked_by]')" '[true,"local",false,0]'
    equal "$(file_of r deep.so .deepbind)" true
    in_order "$(jq -r '.loading[].files[].path' r)" libc.so.6 user.so libpm.so.1 other.so deep.so
    equal "$(jq -c '.loading[].failed_loads[] | [.name, .missing, .asked_by]' r)" '["libabsent.so.2","libabsent.so.2",0]'
}

test_a_record_says_who_serves_a_name_with_several_definers() {
    clash
    served='.loading[] | .files as $files | .contested[] | select(.names | index("setup")) |
        [$files[.definers[]].path], (.served[] | [$files[.by].path, $files[.users[]].path])'
    record r "$HOST" openg=$ML openg=$HCOLL call=$HCOLL
    equal "$(jq -c "$served" r)" '["~/ml.so","~/lib/libvendor.so.1"]'"$NL"'["~/ml.so","~/lib/libvendor.so.1"]'
    record r "$HOST" openg=$HCOLL call=$HCOLL openg=$ML
    has "$(jq -c "$served" r)" '["~/lib/libvendor.so.1","~/lib/libvendor.so.1"]'
    lacks "$(jq -r '.loading[].contested[].names[]' r)" start
}

test_a_record_is_safe_for_a_public_ticket() {
    stale_copy
    export LD_LIBRARY_PATH="$PWD/lib/old:$PWD-other" AWS_SECRET=hush1 LD_SDK_KEY=hush2 \
        OMPI_MCA_orte_precondition_transports=hush3 OMPI_MCA_opal_precondition_transports=4242 \
        OMPI_MCA_mca_base_env_list=KEY=hush4 OMPI_MCA_orte_hnp_uri=hush5 PMIX_MCA_token=hush6 \
        OMPI_MCA_pml_new_thing=hush7 SITE_MCA_OTHER=hush8 OMPI_MCA_mtl_ofi_vni=4242424242 \
        OMPI_MCA_coll='^ml' OMPI_MCA_btl=self,tcp OMPI_MCA_coll_han_priority=-5 OMPI_MCA_btl_vader_single_copy_mechanism=none \
        OMPI_MCA_x=hushAb3 OMPI_MCA_x_path=https://me:hush@example.invalid PMIX_NAMESPACE=hush9 PMIX_RANK=0
    record run.json sh -c "exec $HOST open=./user.so" hush0
    start "$HOST" openo=./user.so hang hush0
    expect 0 mcaload --pid "$pid" --record pid.json
    capture mcaload --check user.so --record check.json
    for file in run.json pid.json check.json; do
        lacks "$(cat $file)" hush precondition "$PWD/" libmcaload-watch
        equal "$(jq -c '.loading[-1].variables | from_entries' $file)" \
            '{"LD_LIBRARY_PATH":"~/lib/old:'"$PWD"'-other","OMPI_MCA_btl":"self,tcp","OMPI_MCA_btl_vader_single_copy_mechanism":"none","OMPI_MCA_coll":"^ml","OMPI_MCA_coll_han_priority":"-5","OMPI_MCA_mca_base_env_list":null,"OMPI_MCA_mtl_ofi_vni":null,"OMPI_MCA_pml_new_thing":null,"OMPI_MCA_x":null,"OMPI_MCA_x_path":null,"SITE_MCA_OTHER":null}'
    done
    has "$(jq -r '.findings[0].evidence[].text' run.json)" "$NL~/lib/old/libpm.so.1, found by"
}

test_the_home_directory_is_hidden_behind_a_link_too() {
    mkdir disk && ln -s disk home && cd home || exit
    solver
    HOME=$PWD/ record r "$HOST" $SOLVE
    lacks "$(cat r)" /disk /home
    HOME=/ record r "$HOST" $SOLVE
    lacks "$(cat r)" '~'
}

test_the_home_directory_is_hidden_below_another_root_too() {
    unshare --map-root-user --mount true 2>/dev/null || skip 'user namespaces'
    solver
    start unshare --map-root-user --mount "$HOST" $SOLVE hang
    HOME=/nowhere mcaload --pid "$pid" --record r >/dev/null
    has "$(cat r)" '"~/solver.so'
    lacks "$(cat r)" "$PWD"
}

test_the_manual_lists_every_member_and_variable() {
    stale_copy
    clash
    LD_LIBRARY_PATH=$PWD/lib/old record r "$HOST" openg=$ML openg=$HCOLL open=./user.so
    run 0 --json --output report -- true
    for member in $(jq -r --slurpfile report report 'with_entries(select(.key as $key | $report[0] | has($key) | not)) |
        [paths[] | strings] | unique[]' r) $(grep -oE '"[A-Z][A-Z_]+"' "$SOURCE_DIR/loader/audit/watch/loading_variables.h" | tr -d '"'); do
        grep -qF "\`$member\`" "$SOURCE_DIR/docs/records.md" || fail "docs/records.md lacks $member"
    done
}

test_a_file_with_no_build_id_has_a_digest_that_ignores_condas_prefix() {
    digest() {
        printf 'const char share[300] = "%s/share"; const int version = %s;' "$1" "$2" | shared_object x.so -Wl,--build-id=none
        ${3:-:} x.so
        record r "$HOST" open=./x.so
        file_of r x.so .build
    }
    first=$(digest /opt/conda 1)
    has "$first" '"digest:'
    equal "$(digest /home/somebody/envs/long 1)" "$first"
    equal "$(digest /opt/conda 1 strip)" "$first"
    lacks "$(digest /opt/conda 2)" "$first"
}

test_a_file_that_the_job_deleted_keeps_its_build_id() {
    solver
    record before "$HOST" $SOLVE
    record r sh -c "$HOST $SOLVE; rm lib/libfour3.so.3"
    equal "$(jq '.loading[].files[] | select(.path | test("libfour")).build' r)" "$(file_of before libfour3.so.3 .build)"
}

test_a_job_that_crashes_or_is_killed_leaves_a_record() {
    solver
    for end in crash:SIGSEGV kill:SIGKILL; do
        record r "$HOST" $SOLVE ${end%:*}
        equal "$(jq -r '.end, .signal' r)" "failed$NL${end#*:}"
        equal "$(file_of r libfour3.so.3 .opened)" false
    done
}

test_a_job_that_is_killed_with_mcaload_leaves_a_record() {
    solver
    waiting constructor 'rename("started", "pid")' | shared_object stuck.so
    setsid mcaload --run --record r -- sh -c "echo \$\$ >started; sleep 0.5; exec $HOST $SOLVE open=./stuck.so" &
    await test -e pid
    group=$(ps -o pgid= "$(cat pid)" | tr -d ' ')
    trap 'kill -KILL -$group 2>/dev/null || :' EXIT
    await grep -qs 'a constructor of stuck.so' r
    kill -KILL "-$group"
    wait
    equal "$(jq -r '.end, .status' r)" "running${NL}null"
    equal "$(file_of r libfour3.so.3 .opened)" false
    equal "$(echo r*)" r
    expect 0 mcaload --compare r
    has "$out" 'sh is still running' 'dlopen of stuck.so has not returned'
}

test_the_last_record_replaces_those_of_the_running_job() {
    run 0 --record r -- sh -c 'until [ -e r ]; do sleep 0.05; done'
    equal "$(jq -r .end r) $(echo r*)" 'succeeded r'
    lacks "$err" warning:
}

test_a_core_file_has_a_record_of_no_known_host() {
    need gcore
    solver
    start "$HOST" $SOLVE hang
    gcore -o core "$pid" >/dev/null 2>&1 || skip 'permission to trace'
    expect 0 mcaload --core "core.$pid" --record 'core.%p.json'
    expect 0 mcaload --pid "$pid" --record live.json
    equal "$(jq -c '[.action, .host, .kernel]' "core.$pid.json")" '["core",null,null]'
    expect 0 mcaload --compare "core.$pid.json" live.json
    has "$out" 'both loaded and bound the same'
}

test_a_record_is_refused_before_the_job_if_it_would_lose_something() {
    solver
    refuses 'cannot write the record to absent/r: No such file or directory; give another --record' mcaload --run --record absent/r -- touch ran
    refuses 'solver.so is a program, library or core file, and the record would destroy it' mcaload --run --record solver.so -- touch ran
    refuses '--output and --record both name r' mcaload --run --output r --record r -- touch ran
    refuses '--record r.%x has an unknown %' mcaload --run --record r.%x -- touch ran
    refuses 'the report goes to standard output' mcaload --check solver.so --record -
    refuses '--record does not apply to --cure' mcaload --cure --record r -- touch ran
    expect 1 test -e ran
    record r true
    refuses 'r is a record, and the report would destroy it' mcaload --compare r r --output r
    run 0 --record - -- true
    equal "$(echo "$out" | jq .record)" 1
}

test_a_record_that_cannot_be_written_costs_no_report() {
    run 2 --record /dev/full -- true
    has "$err" 'cannot write the record to /dev/full' 'true exited with status 0'
}
