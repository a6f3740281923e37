# --why, with each action that takes it.
# shellcheck shell=sh disable=SC2016,SC2154
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

three_copies() {
    for place in site own spare; do echo "int $place;" | lib $place/libpm.so.2; done
    echo 'int middle;' | lib libmiddle.so lib/own/libpm.so.2 "-Wl,-rpath,$PWD/lib/own:$PWD/lib/spare"
    echo 'int top;' | shared_object top.so lib/libmiddle.so "-Wl,-rpath,$PWD/lib"
    export LD_LIBRARY_PATH="$PWD/lib/site"
}

test_a_library_has_who_brought_it_the_step_and_the_copies_that_lost() {
    three_copies
    set -- "why $PWD/lib/site/libpm.so.2" 'top.so -> libmiddle.so -> libpm.so.2' 'by LD_LIBRARY_PATH' \
        lib/own/libpm.so.2 'RUNPATH of libmiddle.so' lib/spare/libpm.so.2
    run 0 --why libpm -- "$HOST" open=./top.so
    in_order "$err" "$@"
    has "$err" 'host -> dlopen top.so'
    capture mcaload --check --why libpm.so.2 ./top.so
    in_order "$out" "$@"
    start "$HOST" open=./top.so hang
    unset LD_LIBRARY_PATH
    expect 0 mcaload --pid "$pid" --why lib/site/libpm.so.2
    in_order "$out" "$@"
}

test_a_copy_may_lose_because_its_name_was_taken() {
    three_copies
    unset LD_LIBRARY_PATH
    run 0 --why libpm.so --json --output report -- "$HOST" open=lib/site/libpm.so.2 open=./top.so
    has "$(jq -c '.why.libraries[0] | [.step, .lost]' report)" 'no search' lib/own/libpm.so.2 'name was taken'
}

test_a_preload_and_a_missing_library_are_explained() {
    echo 'int first;' | lib libfirst.so
    run 0 --why libfirst -- env "LD_PRELOAD=$PWD/lib/libfirst.so" "$HOST"
    has "$err" 'by LD_PRELOAD'
    run 0 --why libcuda -- "$HOST" openo=libcuda.so.0
    in_order "$err" 'why libcuda.so.0 was not loaded' searched ld.so.cache
    run 0 --why __tls_get_addr -- "$HOST"
    in_order "$err" defined /ld
    run 0 --why libnothing -- "$HOST"
    has "$err" 'no library has that name'
}

test_a_symbol_has_every_definer_and_who_wins_for_whom() {
    clash
    run 1 --why setup -- "$HOST" openg=$ML open=$HCOLL
    in_order "$err" 'why setup' ml.so function libvendor.so.1 wins ml.so 'for libvendor.so.1' observed
    expect 1 mcaload --check --mode global --why setup --json $ML $HCOLL
    equal "$(echo "$out" | jq -r '.why.bindings[] | "\(.winner | sub(".*/"; "")) \(.observed) \(.condition)"')" \
        "libvendor.so.1 false null${NL}ml.so false if ml.so is loaded first"
}
