# What a path may stand for: a program, a tree, a prefix, or several hosts' directories.
# shellcheck shell=sh disable=SC2016
. "$SOURCE_DIR/tests/check/prelude.sh"

clashing() { echo "int helper(void) { return $1; } int use$1(void) { return helper(); }"; }
UP='-Wl,-rpath,$ORIGIN/..'

test_a_programs_own_libraries_are_judged() {
    clashing 1 | lib libone.so.1
    clashing 2 | lib libtwo.so.1
    echo 'int use2(void); int main(void) { return use2() != 2; }' |
        $CC -xc - -xnone -o app -Wl,--no-as-needed lib/libone.so.1 lib/libtwo.so.1 '-Wl,-rpath,$ORIGIN/lib'
    expect 1 ./app
    expect 1 mcaload --check app
    has "$out" "checked the program $PWD/app" 'libtwo.so.1 would call into libone.so.1' 'whenever the program runs'
    lacks "$out" corrupt-file 'would pass'
    has "$out" '--write-pins FILE'
    expect 0 mcaload --check app --write-pins pins
    expect 0 mcaload --run --pins pins -- ./app
    rm lib/libone.so.1
    expect 1 mcaload --check app
    has "$out" 'libone.so.1, which cannot be found [missing-library]'
}

test_a_program_starts_with_as_much_static_tls_as_it_likes() {
    echo '__thread __attribute__((tls_model("initial-exec"), aligned(128))) char big[8192]; int f(void) { return big[0]; }' |
        lib libbig.so.1
    echo 'int f(void); int main(void) { return f(); }' | $CC -xc - -xnone -o app lib/libbig.so.1 '-Wl,-rpath,$ORIGIN/lib'
    ./app
    expect 0 mcaload --check app --strict
}

test_subdirectories_are_counted_unless_asked_for_or_alone() {
    clashing 1 | shared_object plugins/a/one.so
    clashing 2 | shared_object plugins/b/two.so
    ln -s .. plugins/a/loop
    check 1
    echo | plugin top
    check 0
    has "$out" '2 plugins in subdirectories, not judged without --recursive'
    check 1 --recursive
    has "$out" 'checked 3 plugins'
}

test_a_linker_script_is_no_plugin() {
    echo | plugin x
    printf '/* GNU ld script */\nGROUP ( libx.so.1 )\n' >plugins/libx.so
    check 0
    has "$out" 'checked 1 plugin,'
}

prefix() {
    echo | lib libmpi.so.40
    echo | lib libuct.so.0
    for name in 1 2; do
        echo "int mca_coll_c${name}_component; $(clashing $name)" |
            shared_object "lib/openmpi/mca_coll_c$name.so" lib/libmpi.so.40 "$UP"
        clashing $name | lib "ucx/libuct_t$name.so.0" lib/libuct.so.0 "$UP"
    done
    rmdir plugins
}

test_each_host_of_a_prefix_is_a_process_and_there_is_one_verdict() {
    prefix
    expect 1 mcaload --check . --json
    equal "$(query '[.parts[] | [.preset, .passed]]')" '[["openmpi",false],["ucx",true],["none",true]]'
    cure=$(query '.would_pass.settings[]')
    expect 0 env "$cure" mcaload --check lib/openmpi lib/ucx
    occurs 1 "$out" ' errors, '
    occurs 2 "$out" 'checked '
}

test_a_long_report_on_a_stack_is_told_in_brief() {
    prefix
    for n in 1 2 3 4 5 6 7 8; do
        echo | lib libvendor$n.so.1
        echo | lib ucx/libuct_v$n.so.0 lib/libvendor$n.so.1
        rm lib/libvendor$n.so.1
    done
    expect 1 mcaload --check .
    [ "$(echo "$out" | wc -l)" -le 50 ] || fail "this is too long: $out"
    occurs 8 "$out" '[missing-library]'
    has "$out" 'this is in brief' 'UCX_MODULES=^v1,v2,v3,v4,v5,v6,v7,v8'
    expect 1 mcaload --check . --verbose
    occurs 8 "$out" '  searched '
}

test_a_library_that_the_library_path_replaces_is_a_finding() {
    echo 'int v(void) { return 1; }' | shared_object lib/libv.so -Wl,-soname,libv.so
    echo 'int v(void) { return 2; }' | shared_object other/libv.so -Wl,-soname,libv.so
    set -- lib/libv.so "-Wl,--enable-new-dtags,-rpath,$PWD/lib"
    echo 'int v(void); int run(void) { return v(); }' | shared_object plugins/a.so "$@"
    echo 'int v(void); int main(void) { return v(); }' | $CC -x c - -x none -o app "$@"
    echo | shared_object plain/b.so
    expect 0 mcaload --check plugins app --strict
    export LD_LIBRARY_PATH="$PWD/other"
    expect 2 ./app
    for subject in plugins app 'plain --host ./app' 'plugins --host libv.so'; do
        # shellcheck disable=SC2086
        expect 1 mcaload --check $subject --strict --json
        equal "$(echo "$out" | jq -c '[[.findings[] | select(.severity != "note") | .rule], .swapped]')" \
            "[[\"library-path\"],[{\"loaded\":\"$PWD/other/libv.so\",\"own\":\"$PWD/lib/libv.so\"}]]"
    done
    expect 0 mcaload --check plugins --write-baseline known
    expect 0 mcaload --check plugins --strict --baseline known
}

test_excluding_everything_is_said_loudly_and_fails_under_strict() {
    echo | plugin x
    check 0 coll=^x
    has "$out" 'NOTHING WAS JUDGED'
    check 1 coll=^x --strict
}

test_a_check_that_cannot_read_a_subdirectory_does_not_pass() {
    unprivileged true || skip setpriv
    clashing 1 | shared_object plugins/one.so
    mkdir -m 0 plugins/lost+found
    expect 0 unprivileged mcaload --check plugins --recursive
    mkdir -m 0 plugins/shut
    expect 0 unprivileged mcaload --check plugins
    expect 2 unprivileged mcaload --check plugins --recursive --write-baseline accepted
    has "$out" 'checked 1 plugin' 'NOT EVERYTHING WAS JUDGED: plugins/shut: Permission denied'
    [ ! -e accepted ] || fail 'a baseline was written'
    expect 2 unprivileged mcaload --check plugins --recursive --json
    equal "$(query '[.summary.passed, .would_pass, (.incomplete | length)]')" '[false,null,1]'
    rm plugins/one.so
    expect 2 unprivileged mcaload --check plugins
    has "$err" 'incomplete: plugins/shut'
}
