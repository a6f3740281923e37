# What --run sees, and what it makes of it.
# shellcheck shell=sh disable=SC2016,SC2154
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

test_a_capture_is_an_error_exactly_when_it_happens() {
    clash
    run 1 -- "$HOST" openg=$ML open=$HCOLL
    in_order "$err" 'exited with status 0' 'error: libvendor.so.1' 'ml.so [sibling-capture]' setup \
        'ml.so, by ' RTLD_GLOBAL 'hcoll.so -> libvendor.so.1' 'observed in' '1 error'
    for steps in "open=$HCOLL openg=$ML" "open=$ML open=$HCOLL" "openg=$ML opend=$HCOLL" \
        "openg=$ML close=$ML open=$HCOLL"; do
        # shellcheck disable=SC2086
        run 0 -- "$HOST" $steps call=$HCOLL
        has "$err" '0 errors, 0 warnings'
    done
}

test_a_lazy_call_that_was_never_made_is_only_predicted() {
    clash
    run 0 -- "$HOST" openg=$ML openl=$HCOLL
    in_order "$err" 'warning: libvendor.so.1' 'predicted for' 'none was made'
    run 1 --strict -- "$HOST" openg=$ML openl=$HCOLL
    run 1 -- "$HOST" openl=$HCOLL openg=$ML call=$HCOLL
    in_order "$err" 'error: libvendor.so.1' ml.so 'observed in'
}

test_what_was_unloaded_or_ran_in_a_child_is_seen() {
    clash
    run 1 -- sh -c "$HOST openg=$ML fork openl=$HCOLL call=$HCOLL close=$HCOLL close=$ML; exit 0"
    has "$err" '3 processes' 'error: libvendor.so.1' '1 error'
}

test_a_process_that_crashes_or_is_killed_is_seen() {
    clash
    run 139 -- "$HOST" openg=$ML openl=$HCOLL call=$HCOLL crash
    in_order "$err" 'killed by SIGSEGV' 'error: libvendor.so.1' 'observed in'
    lacks "$err" failed-load
    run 137 -- "$HOST" openg=$ML open=$HCOLL call=$HCOLL kill
    in_order "$err" 'killed by SIGKILL' 'error: libvendor.so.1' 'observed in'
}

test_a_crash_in_a_constructor_is_explained() {
    echo 'int *table;' | shared_object first.so
    shared_object second.so <<'END'
static int row = 1;
int *table = &row;
__attribute__((constructor)) static void begin(void) { row = *table; }
END
    run 139 -- "$HOST" openg=./first.so open=./second.so
    in_order "$err" 'error: second.so' first.so table
    echo '__attribute__((constructor)) static void begin(void) { __builtin_trap(); }' | shared_object trap.so
    capture without_core mcaload --run -- "$HOST" open=./first.so open=./trap.so
    has "$err" 'may have died while loading trap.so [failed-load]'
}

test_the_mode_is_not_told_of_a_dlopen_that_never_returned() {
    echo 'int level(void) { return 1; }' | shared_object first.so
    shared_object second.so -ldl <<'END'
#include <dlfcn.h>
int level(void) { return 2; }
__attribute__((constructor)) static void begin(void) { dlsym(0, "puts"); level(); __builtin_abort(); }
END
    run 134 -- "$HOST" openg=./first.so openg=./second.so
    has "$err" 'error: second.so' RTLD_GLOBAL
    lacks "$err" RTLD_LOCAL
    clash
    for later in call=$HCOLL open=./first.so; do
        run 139 -- "$HOST" openg=$ML open=$HCOLL "$later" crash
        has "$err" RTLD_LOCAL
    done
}

test_a_capture_inside_a_namespace_is_seen() {
    need_new_auditing 'crashes in dlmopen'
    clash
    run 0 --strict -- "$HOST" openg=$ML openn=$HCOLL call=$HCOLL
    echo 'int start(void); int entry(void) { return start() != 1; }' |
        shared_object both.so "$PWD/ml.so" lib/libvendor.so.1 "-Wl,-rpath,$PWD/lib"
    run 1 -- "$HOST" openn=./both.so call=./both.so
    in_order "$err" 'error: libvendor.so.1' ml.so 'in a namespace'
}

test_two_libraries_of_a_program_may_clash_with_no_plugin() {
    clash
    echo 'int start(void); int main(void) { return start() != 1; }' |
        app "$PWD/ml.so" lib/libvendor.so.1 "-Wl,-rpath,$PWD/lib"
    run 1 -- ./app
    in_order "$err" 'error: libvendor.so.1 calls into' ml.so 'observed in app'
}

test_a_preloaded_allocator_is_no_capture() {
    echo 'void *__libc_malloc(unsigned long); void *malloc(unsigned long n) { return __libc_malloc(n); }' | lib libheap.so
    echo 'void *malloc(unsigned long); int entry(void) { return !malloc(1); }' | shared_object user.so
    run 0 --strict --why malloc -- env "LD_PRELOAD=$PWD/lib/libheap.so" "$HOST" open=./user.so call=./user.so
    in_order "$err" wins libheap.so user.so observed
}

test_deepbind_that_misses_the_programs_copy_is_seen() {
    echo 'int level;' | lib libcore.so
    echo 'extern int level; int entry(void) { return level != 3; }' | shared_object deep.so lib/libcore.so
    app -fno-pie -no-pie lib/libcore.so "-Wl,-rpath,$PWD/lib" <<'END'
#include <dlfcn.h>
extern int level;
int main(int argc, char **argv)
{
    level = 3;
    return ((int (*)(void))dlsym(dlopen("./deep.so", RTLD_NOW | (argc > 1 ? RTLD_DEEPBIND : 0)), "entry"))();
}
END
    run 0 --strict -- ./app
    run 1 -- ./app deep
    has "$err" '[split-copy]' level RTLD_DEEPBIND 'observed in'
}

test_two_builds_of_a_runtime_lead_the_report_with_who_brought_each() {
    for build in 12 40; do
        for name in MPI_Init PMPI_Comm_size; do
            echo "int $name(void) { return $build; }"
        done | lib libmpi.so.$build
        echo "int MPI_Init(void); int entry(void) { return MPI_Init() != $build; }" |
            shared_object uses$build.so lib/libmpi.so.$build "-Wl,-rpath,$PWD/lib"
    done
    run 1 --json --output report -- "$HOST" openg=./uses40.so open=./uses12.so call=./uses12.so
    has "$(jq -c '.findings[0]' report)" '"duplicate-runtime"' '"error"' libmpi.so.12 libmpi.so.40 uses12.so uses40.so
}

test_a_misbinding_comes_before_two_builds_that_keep_apart() {
    for build in 5 15; do
        echo "int depth(void) { return $build; }" | lib libtopo.so.$build
        echo 'int depth(void); int entry(void) { return !depth(); }' |
            shared_object uses$build.so lib/libtopo.so.$build "-Wl,-rpath,$PWD/lib"
    done
    echo 'V1 { list; }; V2 { list; } V1;' >versions
    echo 'int old(void) { return 1; } int new(void) { return 0; }
          __asm__(".symver old,list@V1; .symver new,list@@V2");' | lib libdev.so -Wl,--version-script=versions
    lib libglue.so lib/libdev.so "$RPATH" </dev/null
    echo 'int list(void); int entry(void) { return list(); }' |
        shared_object loose.so lib/libglue.so "-Wl,-rpath,$PWD/lib"
    run 1 --json --output report -- "$HOST" open=./uses5.so open=./uses15.so open=./loose.so call=./loose.so
    equal "$(findings report)" "warning old-version${NL}warning duplicate-runtime"
}

test_a_soname_that_was_taken_is_an_error_only_for_want_of_another_cause() {
    clash
    for copy in 1 2; do
        echo "int release(void) { return $copy; }" | lib $copy/libpm.so
        echo "int release(void); int entry(void) { return release() != $copy; }" |
            shared_object uses$copy.so lib/$copy/libpm.so "-Wl,-rpath,$PWD/lib/$copy"
    done
    set -- --json --output report -- "$HOST" open=./uses1.so open=./uses2.so
    run 0 "$@"
    equal "$(findings report)" 'warning soname-conflict'
    has "$(cat report)" '1/libpm.so, for uses1.so' '2/libpm.so, for uses2.so'
    equal "$(jq -c '.findings[0].via' report)" '[["uses2.so","libpm.so"],["uses1.so","libpm.so"]]'
    run 1 "$@" call=./uses2.so
    equal "$(findings report)" 'error soname-conflict'
    run 1 "$@" openg=$ML open=$HCOLL call=$HCOLL
    equal "$(findings report)" "error sibling-capture${NL}warning soname-conflict"
}

test_a_failed_dlopen_has_its_cause_and_is_an_error_only_if_the_job_fails() {
    echo 'int gone(void) { return 0; }' | lib libgone.so
    echo 'int entry(void) { return 0; }' | shared_object needy.so lib/libgone.so
    echo 'extern int absent; int entry(void) { return absent; }' | shared_object loose.so
    echo '__thread char big[9000] __attribute__((tls_model("initial-exec"))); int entry(void) { return *big; }' |
        shared_object greedy.so
    echo 'not a library, though longer than the header of one would be if it were' >text.so
    cp loose.so foreign.so
    printf '\001' | dd of=foreign.so bs=1 seek=4 conv=notrunc 2>/dev/null
    for pair in needy:missing-library loose:undefined-symbol greedy:static-tls text:corrupt-file \
        none:missing-library foreign:wrong-architecture; do
        run 1 --json --output report -- "$HOST" "open=./${pair%:*}.so"
        equal "$(findings report)" "error ${pair#*:}"
        has "$(jq -r '.findings[0].when' report)" "dlopen of ${pair%:*}.so failed"
        run 0 --json --output report -- "$HOST" "openo=./${pair%:*}.so"
        equal "$(findings report)" "note ${pair#*:}"
    done
}

test_static_tls_that_earlier_plugins_took_is_counted() {
    for name in one two; do
        echo '__thread char part[1120] __attribute__((tls_model("initial-exec"))); int entry(void) { return *part; }' |
            shared_object $name.so -Dpart=$name
    done
    run 1 -- "$HOST" open=./one.so open=./two.so
    in_order "$err" 'error: two.so' '[static-tls]' '1120 in two.so' '1120 in one.so' '1 error'
}

test_a_sanitizer_that_came_late_is_named_if_it_ended_the_job() {
    echo '#include <stdlib.h>
          #include <unistd.h>
          void __asan_init(void) {} void __sanitizer_set_report_path(void) {}
          __attribute__((constructor)) static void begin(void) { if (!getenv("LENIENT")) _exit(1); }' | lib libasan.so.8
    echo 'int entry(void) { return 0; }' | shared_object checked.so lib/libasan.so.8 "-Wl,-rpath,$PWD/lib"
    run 1 -- "$HOST" open=./checked.so call=./checked.so
    in_order "$err" 'error: checked.so needs libasan.so.8' LD_PRELOAD=
    run 0 --strict -- env LENIENT=1 "$HOST" open=./checked.so call=./checked.so
}

test_an_expected_failure_does_not_hide_the_cause() {
    clash
    run 1 --json --output report -- "$HOST" openo=libcuda.so.0 openg=$ML open=$HCOLL call=$HCOLL
    equal "$(findings report)" "error sibling-capture${NL}note missing-library"
}

test_a_program_that_cannot_start_has_its_cause() {
    echo 'int level = 1;' | lib libcore.so
    echo 'extern int level; int main(void) { return level; }' | app -fPIC lib/libcore.so
    run 127 -- ./app
    in_order "$err" 'error: app needs libcore.so' 'could not start'
    echo 'int other;' | lib libcore.so
    run 127 -- env LD_LIBRARY_PATH=lib ./app
    in_order "$err" 'error: app' undefined-symbol level 'could not start'
}

test_an_undefined_function_counts_once_it_is_called() {
    echo 'int absent(void); int entry(void) { return absent(); }' | shared_object lazy.so -Wl,-z,lazy
    run 0 --json --output report -- "$HOST" openl=./lazy.so
    equal "$(findings report)" 'note undefined-symbol'
    run 127 -- "$HOST" openl=./lazy.so call=./lazy.so
    in_order "$err" 'error: lazy.so' absent 'first such call'
    echo 'int absent(void) { return 0; }' | shared_object later.so
    run 0 --json --output report -- "$HOST" openl=./lazy.so openg=./later.so
    equal "$(findings report)" ''
}

test_z_now_is_named_where_it_defeats_a_lazy_open() {
    need_new_auditing 'ignores -z now'
    echo 'int absent(void); int entry(void) { return absent(); }' | shared_object eager.so -Wl,-z,now
    run 1 -- "$HOST" openl=./eager.so
    in_order "$err" 'error: eager.so' absent '-z now' '-z lazy'
}

test_library_path_is_named_where_it_overrides_a_runpath() {
    echo 'int release(void) { return 1; }' | lib own/libpm.so
    echo 'int release(void) { return 3; }' | lib site/libpm.so
    echo 'int release(void); int entry(void) { return release() != 1; }' |
        shared_object linked.so lib/own/libpm.so '-Wl,-rpath,$ORIGIN/lib/own'
    echo '#include <dlfcn.h>
          int entry(void) { return !dlopen("libpm.so", RTLD_LAZY); }' |
        shared_object opening.so -ldl '-Wl,-rpath,$ORIGIN/lib/own'
    for file in ./linked.so ./opening.so; do
        run 0 -- sh -c "LD_LIBRARY_PATH=lib/site $HOST open=$file call=$file; true"
        in_order "$err" 'LD_LIBRARY_PATH overrode' '[library-path]' lib/site/libpm.so lib/own/libpm.so
    done
    cp lib/own/libpm.so lib/site
    run 0 --strict -- env LD_LIBRARY_PATH=lib/site "$HOST" open=./linked.so
}

test_ranks_that_are_alike_are_reported_once() {
    clash
    run 1 -- sh -c "for r in 0 1 2 4; do PMI_RANK=\$r $HOST openg=$ML open=$HCOLL; done; PMI_RANK=3 $HOST"
    occurs 1 "$err" sibling-capture
    has "$err" 'observed in ranks 0-2,4 of' 'only ranks 0-2,4 loaded ml.so'
}

test_ranks_that_loaded_different_files_are_pointed_out() {
    echo 'int release = 1;' | lib old/libpm.so
    echo 'int release = 2;' | lib new/libpm.so
    run 0 -- sh -c "r=0; for d in old old new; do
        SLURM_PROCID=\$r LD_LIBRARY_PATH=lib/\$d $HOST open=libpm.so; r=\$((r + 1)); done"
    in_order "$err" 'different files for libpm.so [rank-mismatch]' old/libpm.so 'ranks 0-1' new/libpm.so 'rank 2'
}

test_a_file_that_the_job_replaced_is_not_trusted() {
    clash
    run 0 -- sh -c "$HOST open=$ML; cp $HCOLL $ML"
    has "$err" 'ml.so has been replaced' '[changed-file]' 'build id'
}

test_a_static_program_is_named_as_not_seen() {
    echo 'int main(void) { return 0; }' | gcc -static -o fixed -x c -
    run 0 -- ./fixed
    has "$err" 'warning: fixed was not seen: linked statically [not-seen]'
    echo 'unsigned sleep(unsigned); int main(void) { return sleep(1); }' | gcc -static -o fixed -x c -
    run 0 -- sh -c './fixed; true'
    has "$err" 'fixed was not seen'
}

test_a_program_that_lost_the_environment_is_named_as_not_seen() {
    run 0 -- env -i sleep 1
    has "$err" 'sleep was not seen: started without'
}

test_a_brief_program_that_lost_the_environment_is_not_missed() {
    echo 'int main(void) { return 0; }' | app
    mv app a-program-with-a-long-name
    set -- ./a-program-with-a-long-name
    run 1 --strict -- env -i "$1"
    # Now and then a sample catches the program, and so gives its name.
    case $err in *"warning: ${1#./} "*) unseen=${1#./} ;; *) unseen='a program run by env' ;; esac
    has "$err" "$unseen was not seen: started without" '1 warning'
    run 1 --strict -- sh -c "unset LD_AUDIT; exec $1"
    has "$err" 'was not seen: started without'
    run 0 --strict -- sh -c "$1; true"
}

test_a_record_that_only_breaks_off_is_no_unseen_program() {
    echo 'int main(void) { _exit(0); }' | app
    mkdir other
    cp app other/true
    run 0 --strict -- env ./app /bin/sleep
    run 0 --strict -- env PATH=other true
    run 0 --strict -- sh -c 'env; env ./absent; env ./app; true'
}

test_a_set_uid_program_is_named_as_not_seen() {
    [ "$(id -u)" = 0 ] || skip 'root, to make a set-uid program'
    echo 'int main(void) { return geteuid() == getuid(); }' | app
    chown 1 app || skip 'root, to make a set-uid program'
    chmod 4755 app
    ./app || skip 'a file system that honours set-uid'
    run 0 -- ./app
    has "$err" 'app was not seen: set-uid'
}

test_a_baseline_accepts_what_a_run_found() {
    clash
    run 0 --write-baseline accepted -- "$HOST" openg=$ML open=$HCOLL
    run 0 --baseline accepted -- "$HOST" openg=$ML open=$HCOLL
    has "$err" '0 errors' '1 more accepted'
    run 0 --baseline accepted -- "$HOST"
    has "$err" stale
}

test_findings_have_the_shape_of_those_of_a_check() {
    clash
    run 1 --json --output ran -- "$HOST" openg=$ML open=$HCOLL
    expect 1 mcaload --check --json --output checked --host "$HOST" --mode global $ML $HCOLL
    equal "$stdout" ''
    shape='.findings[0] | [keys, .rule, .symbols]'
    equal "$(jq "$shape" ran)" "$(jq "$shape" checked)"
    equal "$(jq '.findings[0].observed' ran checked)" "true${NL}false"
    equal "$(jq -c '[.action, .status, .signal, (.processes | length)]' ran)" '["run",0,null,1]'
}

test_many_findings_fit_a_screen() {
    steps=
    for n in 1 2 3 4 5 6 7 8 9 10 11 12; do steps="$steps open=libnone$n.so"; done
    # shellcheck disable=SC2086
    run 1 -- "$HOST" $steps
    [ "$(echo "$err" | wc -l)" -le 45 ] || fail "too long: $err"
    has "$err" 'more, which --verbose shows' '12 errors'
    # shellcheck disable=SC2086
    run 1 --verbose -- "$HOST" $steps
    occurs 12 "$err" 'error: '
}

test_names_stay_text_on_a_terminal() {
    run 1 -- "$HOST" "open=lib$(printf '\033')[2J.so"
    has "$err" 'lib\x1b[2J.so'
    lacks "$err" "$(printf '\033')"
}

test_a_job_is_diagnosed_around_mpirun_and_inside_it() {
    mpirun --version 2>/dev/null | grep -q 'Open MPI' || skip 'Open MPI'
    clash
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    set -- mpirun --oversubscribe --timeout 100 -n 3
    run 1 -- "$@" "$HOST" openg=$ML open=$HCOLL
    in_order "$err" 'exited with status 0' 'error: libvendor.so.1' 'observed in ranks 0-2' '1 error'
    expect 1 "$@" mcaload --run --output report.%r -- "$HOST" openg=$ML open=$HCOLL
    occurs 3 "$(cat report.0 report.1 report.2)" '[sibling-capture]'
}

test_the_report_identifies_every_file_that_it_refers_to() {
    echo 'int absent(void); int entry(void) { return absent(); }' | shared_object broken.so
    run 1 --json --output report -- "$HOST" open=./broken.so
    equal "$(jq -c '[.findings[].files[], .files[].needs[]] - [.files[].path]' report)" '[]'
    has "$(jq -r '.findings[0].files[]' report)" broken.so
}
