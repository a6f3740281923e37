# A whole prefix: its programs, libraries and plugin directories, each held to the real loader.
# shellcheck shell=sh disable=SC2016
. "$SOURCE_DIR/tests/check/prefixes.sh"

SOLVE='int solve(void) { return 0; }'

# Two programs, a library and a plugin that all need libsolver, one of the programs through libmesh.
solver_stack() {
    echo "$SOLVE" | lib libsolver.so.1
    echo 'int solve(void); int mesh(void) { return solve(); }' | lib libmesh.so.1 lib/libsolver.so.1 "$HERE"
    echo 'int solve(void); int plot(void) { return solve(); }' | lib libplot.so.1 lib/libsolver.so.1 "$HERE"
    calling solve | executable bin/direct lib/libsolver.so.1
    calling mesh | executable libexec/indirect lib/libmesh.so.1
    echo "$OPENER" | executable bin/acme
    echo 'int solve(void), acme_log(void); int start(void) { return solve() + acme_log(); }' |
        shared_object lib/acme/fit.plugin lib/libsolver.so.1 "$UP"
    expect 0 bin/direct
    expect 0 libexec/indirect
    expect 0 bin/acme lib/acme/fit.plugin
}

test_a_healthy_prefix_passes_and_says_first_what_was_judged() {
    solver_stack
    expect 0 mcaload --check . --strict
    equal "$(echo "$out" | head -n 3)" "passed: 0 errors, 0 warnings, 0 notes
checked the prefix $PWD: 3 programs, 3 libraries and 1 plugin
  plugins  1 in lib/acme, host acme"
}

test_a_missing_library_is_one_finding_with_all_that_it_breaks() {
    solver_stack
    rm lib/libsolver.so.1
    expect 127 bin/direct
    expect 1 mcaload --check .
    in_order "$out" 'FAILED: 1 error' '[missing-library]' 'breaks   2 programs: direct and indirect' '3 shared objects'
    lacks "$out" 'would pass' ' move '
    expect 1 mcaload --check . --json
    equal "$(affected)" 'direct fit.plugin indirect libmesh.so.1 libplot.so.1'
}

test_a_name_that_a_library_lost_is_one_finding_that_names_the_library() {
    solver_stack
    echo 'int solve_in_parallel(void) { return 0; }' | lib libsolver.so.1
    expect 127 libexec/indirect
    expect 1 mcaload --check . --json
    equal "$(loud)" 'error undefined-symbol'
    has "$(query '.findings[0].message')" '4 files use a symbol that libsolver.so.1 has lost'
    equal "$(affected)" 'direct fit.plugin indirect libplot.so.1'
}

test_a_version_that_a_library_lacks_breaks_only_those_that_need_it() {
    echo 'V1 { solve; }; V2 { refine; } V1;' >new.map
    echo 'V1 { solve; refine; };' >old.map
    both="$SOLVE int refine(void) { return 0; }"
    echo "$both" | lib libsolver.so.1 -Wl,--version-script=new.map
    calling solve | executable bin/old lib/libsolver.so.1
    calling refine | executable bin/new lib/libsolver.so.1
    echo "$both" | lib libsolver.so.1 -Wl,--version-script=old.map
    expect 0 bin/old
    expect 1 bin/new
    expect 1 mcaload --check . --json
    equal "$(loud) $(affected)" 'error missing-version new'
}

test_a_library_is_no_sibling_of_its_neighbours() {
    for n in 1 2; do
        echo "int helper(void) { return $n; } int use$n(void) { return helper() - $n; }" | lib libv$n.so.1
        calling use$n | executable bin/p$n lib/libv$n.so.1
        expect 0 bin/p$n
    done
    expect 0 mcaload --check . --strict
    expect 0 mcaload --check lib --strict
    has "$out" '0 programs, 2 libraries and 0 plugins'
    expect 1 mcaload --check lib --mode global
}

test_a_capture_counts_only_the_programs_in_which_it_happens() {
    for n in 1 2; do
        echo "int helper(void) { return $n; } int use$n(void) { return helper() - $n; }" | lib libv$n.so.1
    done
    calling use2 | executable bin/alone lib/libv2.so.1
    calling use2 | executable bin/a_right lib/libv2.so.1 lib/libv1.so.1
    for name in wrong1 wrong2; do calling use2 | executable bin/$name lib/libv1.so.1 lib/libv2.so.1; done
    expect 0 bin/a_right
    expect 255 bin/wrong2
    expect 1 mcaload --check . --strict --json
    equal "$(query '[.findings[] | .rule, .symbols[].name, ([.relations[].user | sub(".*/"; "")] | sort)]')" \
        '["tree-capture","helper",["libv1.so.1","libv2.so.1"]]'
    equal "$(affected)" 'a_right wrong1 wrong2'
    has "$(query '.findings[0].avoid')" '--check the program or plugins alone, with --write-pins'
    expect 0 mcaload --check bin/a_right --write-pins v1.pins
    expect 0 mcaload --check bin/wrong1 --pins v1.pins --write-pins v2.pins
    expect 0 mcaload --check . --strict --pins v2.pins
}

test_a_library_may_leave_names_to_its_users() {
    echo 'int blas(void); int fit(void) { return blas(); }' | lib libfit.so.1
    echo 'int callback(void); int run(void) { return callback(); }' | lib libunused.so.1
    echo 'int blas(void) { return 0; }' | lib libcblas.so.1
    calling fit | executable bin/app lib/libfit.so.1 lib/libcblas.so.1
    has "$(ldd -r lib/libfit.so.1 2>&1)" 'undefined symbol: blas'
    expect 0 mcaload --check . --strict
    has "$out" 'libfit.so.1 leaves names to users, which supply them [left-open]' \
        'libunused.so.1 leaves names to a user or host, and none was found'
    calling fit | executable bin/other lib/libfit.so.1 -Wl,--allow-shlib-undefined
    expect 127 bin/other
    expect 1 mcaload --check . --json
    equal "$(loud) $(affected)" 'error undefined-symbol other'
}

test_a_library_is_judged_with_the_rpath_that_its_user_lends_it() {
    echo "$SOLVE" | lib private/libsolver.so.1
    echo 'int solve(void); int mesh(void) { return solve(); }' | lib private/libmesh.so.1 lib/private/libsolver.so.1
    calling mesh | executable bin/app lib/private/libmesh.so.1 -Wl,-rpath-link,lib/private \
        '-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib/private'
    expect 0 bin/app
    has "$(ldd lib/private/libmesh.so.1)" 'not found'
    expect 0 mcaload --check . --strict
    has "$out" '0 notes'
}

test_a_program_that_gets_another_copy_of_a_library_is_judged_with_that() {
    echo "$SOLVE" | lib libsolver.so.1
    echo 'int solve(void); int mesh(void) { return solve(); }' | lib libmesh.so.1 lib/libsolver.so.1
    for name in a_good bad; do
        calling mesh | executable bin/$name lib/libmesh.so.1 -Wl,-rpath-link,lib \
            "-Wl,--disable-new-dtags,-rpath,\$ORIGIN/../lib/$name"
    done
    echo 'int other;' | lib bad/libsolver.so.1
    expect 0 bin/a_good
    expect 127 bin/bad
    expect 1 mcaload --check . --json
    equal "$(loud) $(affected)" 'error undefined-symbol bad'
}

test_a_program_whose_loader_is_gone_is_an_error() {
    echo 'int main(void) { return 0; }' | executable bin/moved "-Wl,--dynamic-linker=$PWD/gone/ld.so"
    expect 127 bin/moved
    for subject in . bin/moved; do
        expect 1 mcaload --check $subject
        has "$out" "moved needs $PWD/gone/ld.so, which cannot be found"
    done
}

test_a_copy_of_data_that_has_grown_is_found() {
    echo 'int table[2];' | lib libt.so.1
    echo 'extern int table[2]; int main(void) { return table[1]; }' | executable bin/app -fno-pic -no-pie lib/libt.so.1
    readelf -rW bin/app | grep -q _COPY || skip 'copy relocations'
    echo 'int table[8];' | lib libt.so.1
    expect 1 mcaload --check . --json
    equal "$(loud) $(affected)" 'error copy-size app'
}

test_a_damaged_file_is_an_error_though_nothing_links_it() {
    echo "$SOLVE" | lib libsolver.so.1
    head -c 5000 lib/libsolver.so.1 >lib/libcut.so.1
    expect 1 mcaload --check .
    has "$out" 'libcut.so.1 is truncated'
}

test_what_is_not_judged_is_counted() {
    echo "$SOLVE" | lib libsolver.so.1
    echo 'void _start(void) {}' | $CC -xc - -static -nostdlib -o static
    cp lib/libsolver.so.1 lib/libforeign.so.1
    printf '\001' | dd of=lib/libforeign.so.1 bs=1 seek=4 conv=notrunc 2>/dev/null
    echo | shared_object libc.musl-x86_64.so.1 -Wl,-soname,libc.musl-x86_64.so.1
    echo | lib libalpine.so.1 ./libc.musl-x86_64.so.1
    mkdir conda-meta
    for folder in lib/stubs envs/other/lib cc/sysroot/lib; do
        echo | shared_object $folder/libx.so ./libc.musl-x86_64.so.1
    done
    rm libc.musl-x86_64.so.1
    echo 'int host(void); int f(void) { return host(); }' | shared_object lib/orphan/a.so
    expect 0 mcaload --check . --strict --json
    equal "$(query '.prefixes[0].unjudged | map_values(map(ltrimstr(env.PWD + "/")))')" \
        '{"hostless":["lib/orphan/a.so"],"static":["static"],"foreign":["lib/libalpine.so.1","lib/libforeign.so.1"],"stubs":["lib/stubs"],"installation":["envs","cc/sysroot"]}'
    expect 0 mcaload --check .
    has "$out" 'unjudged 1 plugin against a host' '2 files for another processor'
}

test_a_prefix_with_nothing_to_judge_is_refused() {
    mkdir bin
    echo 'echo' >bin/script
    refuses 'has no plugins, libraries or dynamically linked programs' mcaload --check .
}

test_a_library_directory_that_cannot_be_read_leaves_the_check_incomplete() {
    unprivileged true || skip setpriv
    echo "$SOLVE" | lib libsolver.so.1
    mkdir -m 0 secrets
    expect 0 unprivileged mcaload --check .
    has "$out" '1 path that cannot be read: secrets'
    mkdir -m 0 lib/shut
    expect 2 unprivileged mcaload --check .
    in_order "$out" INCOMPLETE 'NOT EVERYTHING WAS JUDGED'
}

test_a_relative_runpath_is_a_warning() {
    echo "$SOLVE" | lib libsolver.so.1
    calling solve | executable bin/app lib/libsolver.so.1 -Wl,-rpath,build/lib
    echo | lib libempty.so.1 '-Wl,-rpath,$ORIGIN:'
    mkdir -p elsewhere/build/lib
    echo 'int solve(void) { return 9; }' | shared_object planted -Wl,-soname,libsolver.so.1
    mv planted elsewhere/build/lib/libsolver.so.1
    expect 9 sh -c 'cd elsewhere && ../bin/app'
    rm -r elsewhere
    expect 0 mcaload --check .
    occurs 1 "$out" '[relative-runpath]'
    has "$out" 'has "build/lib"' 'an empty item'
}

test_a_library_from_outside_is_a_warning_if_the_prefix_has_another() {
    mkdir system env
    echo 'int solve(void) { return 7; }' | shared_object system/libsolver.so.1 -Wl,-soname,libsolver.so.1
    cd env
    calling solve | executable bin/app ../system/libsolver.so.1 "-Wl,-rpath,$HOME/system"
    expect 0 mcaload --check . --strict
    echo "$SOLVE" | lib libsolver.so.1
    expect 7 bin/app
    expect 0 mcaload --check .
    has "$out" 'app gets libsolver.so.1 from outside the prefix, which has its own [outside-prefix]'
    cp ../system/libsolver.so.1 lib
    expect 0 mcaload --check . --strict
}

test_a_prefix_that_needs_its_module_loaded_says_so() {
    echo "$SOLVE" | lib libsolver.so.1
    mkdir bin
    calling solve | $CC -xc - -xnone -o bin/app lib/libsolver.so.1
    expect 1 mcaload --check .
    has "$out" "it has $PWD/lib/libsolver.so.1" "with $PWD/lib"
    expect 0 env LD_LIBRARY_PATH="$PWD/lib" mcaload --check . --strict
}

test_the_library_path_that_overrides_a_runpath_is_one_finding() {
    mkdir env
    echo 'int solve(void) { return 7; }' | shared_object other/libsolver.so.1 -Wl,-soname,libsolver.so.1
    cd env
    echo "$SOLVE" | lib libsolver.so.1
    for name in a b; do calling solve | executable bin/$name lib/libsolver.so.1; done
    expect 0 env LD_LIBRARY_PATH="$HOME/other" mcaload --check . --json
    equal "$(loud) $(affected)" 'warning library-path a b'
}

# owners prints the packages of the first finding, once libsolver is gone from ./lib.
owners() {
    rm lib/libsolver.so.1
    expect 1 mcaload --check "$@" --json
    query '.findings[0] | .packages + [.evidence[] | select(.label == "package") | .text] | join(", ")'
}

solver_and_app() {
    echo "$SOLVE" | lib libsolver.so.1
    calling solve | executable bin/app lib/libsolver.so.1
}

test_conda_names_the_packages() {
    solver_and_app
    mkdir conda-meta
    printf '{\n  "files": [\n    "bin/app"\n  ]\n}\n' >conda-meta/app-1.0-h1_0.json
    echo '{"files":["share/bin/app","lib/libsolver.so.1"]}' >conda-meta/solver-2.1-0.json
    equal "$(owners .)" 'app-1.0-h1_0, solver-2.1-0 installed a libsolver.so.1'
}

test_dpkg_names_the_packages_in_a_merged_root() {
    mkdir -p usr var/lib/dpkg/info
    printf '/.\n/bin\n/bin/app\n' >var/lib/dpkg/info/app.list
    printf '/usr/lib/libsolver.so.1\n' >var/lib/dpkg/info/libsolver1:amd64.list
    cd usr
    solver_and_app
    equal "$(owners "$HOME")" 'app, libsolver1:amd64 installed a libsolver.so.1'
}

test_spack_names_the_package_in_its_tree_and_through_a_view() {
    mkdir -p tree/linux/app-1.0-abcdefg/.spack view/bin
    cd tree/linux/app-1.0-abcdefg
    echo '{}' >.spack/spec.json
    solver_and_app
    echo | lib libother.so.1
    ln -s "$PWD/bin/app" "$HOME/view/bin"
    expect 0 mcaload --check "$HOME/view" "$HOME/tree" --strict
    equal "$(owners "$HOME/tree")" app-1.0-abcdefg
    expect 1 mcaload --check "$HOME/view"
    has "$out" 'owner    app-1.0-abcdefg'
}

test_easybuild_names_the_package() {
    mkdir -p App/1.0-foss/easybuild
    cd App/1.0-foss
    solver_and_app
    equal "$(owners "$HOME")" App/1.0-foss
}

test_each_release_of_a_package_has_its_own_host() {
    for release in 14 15; do
        echo "$OPENER int only_$release(void) { return 0; }" | executable lib/acme/$release/bin/acme
        echo "int acme_log(void), only_$release(void); int f(void) { return acme_log() + only_$release(); }" |
            shared_object lib/acme/$release/lib/p$release.so
    done
    expect 0 mcaload --check . --strict --json
    equal "$(query '[.parts[].hosts[] | ltrimstr(env.PWD)]')" '["/lib/acme/14/bin/acme","/lib/acme/15/bin/acme"]'
}

test_a_baseline_accepts_a_cause_and_not_its_next_victim() {
    solver_stack
    mv lib/libsolver.so.1 solver.a
    expect 0 mcaload --check . --write-baseline known
    expect 0 mcaload --check . --baseline known
    lacks "$out" stale
    cp bin/direct bin/later
    expect 1 mcaload --check . --baseline known
    has "$out" 'not in the baseline' later
}

test_the_report_is_the_same_on_one_thread_and_on_several() {
    solver_stack
    for n in 1 2 3 4 5 6; do mkdir lib/acme$n && cp lib/acme/fit.plugin lib/acme$n/; done
    echo 'int other;' | lib libsolver.so.1
    expect 1 mcaload --check . --json
    several=$out
    expect 1 taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" mcaload --check . --json
    equal "$out" "$several"
}

test_progress_goes_only_to_a_terminal() {
    solver_stack
    expect 0 mcaload --check .
    equal "$err" ''
    expect 0 script -qec 'mcaload --check . >report' /dev/null
    has "$out" 'reading files: 1 of 7'
    lacks "$(cat report)" 'reading files'
}

test_every_way_of_reporting_takes_a_prefix() {
    solver_stack
    expect 0 mcaload --check . --why solve --record record.json
    has "$out" 'why solve' 'libmesh.so.1'
    expect 0 mcaload --compare record.json record.json
    expect 0 mcaload --check . --probe --json
    equal "$(query '[.plugins[].probe.result]')" '["loaded"]'
    refuses 'takes one program' mcaload --check . --write-pins pins
    rm lib/libsolver.so.1
    for format in junit sarif dot; do
        expect 1 mcaload --check . --format $format
        has "$out" libsolver.so.1 "checked the prefix $PWD: 3 programs"
    done
}

test_a_plugin_that_is_empty_or_gone_is_an_error() {
    solver_stack
    : >lib/acme/empty.so
    ln -s gone.so lib/acme/dangling.so
    echo 'INPUT(libsolver.so.1)' >lib/libsolver.so
    echo text >lib/acme/sample.so
    ln -s gone lib/libgone.so
    ln -s gone bin/gone
    expect 1 bin/acme lib/acme/empty.so
    expect 1 mcaload --check . --json
    equal "$(query '[.findings[].files[] | sub(".*/"; "")] | sort')" '["dangling.so","empty.so"]'
    equal "$(query '.prefixes[0].unjudged | map_values(map(ltrimstr(env.PWD + "/")))')" \
        '{"not-elf":["lib/acme/sample.so"],"dangling":["bin/gone","lib/libgone.so"]}'
}

test_a_library_behind_a_dangling_link_is_told_as_that() {
    solver_and_app
    ln -sf libsolver.so.1.0 lib/libsolver.so.1
    expect 1 mcaload --check .
    has "$out" "$PWD/lib/libsolver.so.1 is a link to a file that is gone"
}

test_a_program_that_opens_nothing_is_not_the_host_for_linking_a_missing_library() {
    solver_and_app
    echo 'int solve(void); int f(void) { return solve(); }' | shared_object lib/acme/a.so lib/libsolver.so.1
    expect 1 mcaload --check . --strict
    has "$out" 'a.so needs libsolver.so.1'
}

test_a_stray_shared_object_does_not_hide_the_prefix() {
    solver_and_app
    mv lib/libsolver.so.1 stray.so
    expect 1 mcaload --check .
    has "$out" 'app needs libsolver.so.1'
}

test_linked_and_hidden_directories_are_entered_or_counted() {
    mkdir env elsewhere
    solver_and_app
    cd env
    ln -s ../bin bin
    mkdir lib
    ln -s ../../elsewhere lib/elsewhere
    echo | shared_object lib/.store/a.so ../lib/libsolver.so.1
    rm ../lib/libsolver.so.1
    expect 1 mcaload --check . --json
    equal "$(affected) $(query '.prefixes[0].unjudged.link[]')" "a.so app $PWD/lib/elsewhere"
}

test_a_plugin_is_judged_at_each_of_its_links() {
    solver_stack
    mkdir -p lib/acme/more/deep
    ln -s ../../fit.plugin lib/acme/more/deep/fit.so
    expect 1 bin/acme lib/acme/more/deep/fit.so
    expect 1 mcaload --check . --strict
    has "$out" 'fit.so needs libsolver.so.1'
}

test_a_library_that_was_removed_is_an_error_though_the_system_has_one() {
    mkdir -p env/conda-meta
    echo "$SOLVE" | shared_object system/libsolver.so.1 -Wl,-soname,libsolver.so.1
    cd env
    calling solve | executable bin/app ../system/libsolver.so.1 "-Wl,-rpath,$HOME/system"
    echo | lib private/libsolver.so.1
    echo '{"files":["lib/private/libsolver.so.1"]}' >conda-meta/another-1-0.json
    expect 0 mcaload --check . --strict
    echo '{"files":["lib/libsolver.so.1"]}' >conda-meta/solver-2.1-0.json
    expect 1 mcaload --check .
    has "$out" 'whose own has been removed [outside-prefix]' 'solver-2.1-0 installed a libsolver.so.1'
}

test_a_loader_that_cannot_be_executed_is_an_error() {
    cp "$(ldd /bin/true | grep -o '/[^ ]*/ld[^ ]*')" ld.so
    echo 'int main(void) { return 0; }' | executable bin/app "-Wl,--dynamic-linker=$PWD/ld.so"
    expect 0 mcaload --check bin/app
    chmod a-x ld.so
    expect 126 bin/app
    expect 1 mcaload --check .
    has "$out" 'ld.so is not executable'
}

test_a_prefix_and_one_of_its_programs_have_one_cause() {
    solver_and_app
    rm lib/libsolver.so.1
    expect 1 mcaload --check . bin/app --json
    equal "$(loud) $(affected)" 'error missing-library app'
}

test_what_would_judge_something_else_is_refused() {
    solver_stack
    refuses "give them with the plugins' own directory" mcaload --check . --host bin/acme
    refuses 'cannot find nothing.so' mcaload --check . --preload nothing.so
    mkdir -p image/usr/lib
    cp "$(ldd /bin/true | grep -o '/[^ ]*/libc.so.6')" image/usr/lib
    refuses 'as --sysroot' mcaload --check image
}
