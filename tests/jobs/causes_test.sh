# The causes that --run finds for a job that failed, and the healthy jobs that look like them.
# shellcheck shell=sh disable=SC2016,SC2119,SC2154
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

first_finding() { printf '%s\n' "$err" | awk '/^(error|warning|note):/ { count++ } count == 1'; }

test_a_missing_symbol_is_told_with_the_copy_that_has_it() {
    stale_copy
    run 1 -- env LD_LIBRARY_PATH="$PWD/lib/old" "$HOST" open=./user.so
    in_order "$err" '[undefined-symbol]' old/libpm.so.1 LD_LIBRARY_PATH lost lib/libpm.so.1 pm_new \
        'out of LD_LIBRARY_PATH' '1 error' 'mcaload --cure'
    lacks "$err" '-z now'
}

test_a_missing_version_is_told_with_the_copy_that_has_it() {
    echo 'PM_1 { pm_old; };' >old.map
    echo 'PM_1 { pm_old; }; PM_2 { pm_new; };' >new.map
    echo 'int pm_old;' | lib old/libpm.so.1 -Wl,--version-script=old.map
    echo 'int pm_old; int pm_new(void) { return 0; }' | lib libpm.so.1 -Wl,--version-script=new.map
    echo 'int pm_new(void); int main(void) { return pm_new(); }' | app lib/libpm.so.1 "-Wl,--enable-new-dtags,-rpath,$PWD/lib"
    run 1 -- env LD_LIBRARY_PATH="$PWD/lib/old" ./app
    in_order "$err" '[missing-version]' old/libpm.so.1 lost lib/libpm.so.1 'that version' 'out of LD_LIBRARY_PATH'
}

test_a_stub_is_told_with_its_real_twin_only_if_the_job_fails() {
    echo 'int driver(void) { return 34; }' | lib stubs/libdriver.so.1
    echo 'int driver(void) { return 0; }' | lib real/libdriver.so.1
    echo 'int driver(void); int entry(void) { return driver(); }' | shared_object user.so lib/real/libdriver.so.1
    export LD_LIBRARY_PATH="$PWD/lib/stubs:$PWD/lib/real"
    run 1 -- "$HOST" open=./user.so call=./user.so
    in_order "$err" 'warning: ' stubs/libdriver.so.1 'is a stub' '[wrong-copy]' real/libdriver.so.1 'no certain cause'
    run 0 -- "$HOST" open=./user.so
    lacks "$err" wrong-copy --cure
}

test_a_preload_is_named_when_it_is_the_one_in_need() {
    echo 'int helper;' | lib gone/libhelper.so
    echo 'int traced;' | shared_object tracer.so lib/gone/libhelper.so
    run 127 -- env LD_PRELOAD="$PWD/tracer.so" "$HOST"
    in_order "$err" 'error: ' libhelper.so 'the one in need is' tracer.so 'out of LD_PRELOAD'
}

test_a_wrapper_of_dlopen_is_named_when_it_hides_the_callers_runpath() {
    echo 'int kernel;' | lib kernels/libkernel.so
    echo 'void *dlopen(const char *, int); int entry(void) { return !dlopen("libkernel.so", 2); }' |
        shared_object user.so -ldl "-Wl,-rpath,$PWD/lib/kernels"
    echo 'void *dlsym(void *, const char *); typedef void *opener(const char *, int);
          void *dlopen(const char *name, int mode) { void *volatile got = ((opener *)dlsym((void *)-1, "dlopen"))(name, mode); return got; }' |
        shared_object wrapper.so -ldl
    run 0 -- "$HOST" open=./user.so call=./user.so
    run 1 -- env LD_PRELOAD="$PWD/wrapper.so" "$HOST" open=./user.so call=./user.so
    in_order "$(first_finding)" 'error: ' libkernel.so 'wrapper.so, from LD_PRELOAD, wraps dlopen' user.so kernels
}

test_a_lookup_that_misses_a_loaded_name_is_told_only_if_the_job_fails() {
    local_lookup
    run 1 -- "$HOST" open=./binding.so open=./asker.so call=./asker.so
    in_order "$err" 'dlsym of rank by asker.so' RTLD_DEFAULT '[failed-lookup]' 'not global' binding.so RTLD_GLOBAL
    run 0 -- sh -c "$HOST open=./binding.so open=./asker.so call=./asker.so; true"
    has "$err" '0 errors, 0 warnings, 0 notes'
}

test_a_plugin_that_lacks_its_siblings_entry_point_is_named() {
    echo 'int entry(void) { return 0; }' | shared_object good.so
    echo 'int other;' | shared_object empty.so
    echo 'int _Z5entryv(void) { return 0; }' | shared_object mangled.so
    echo 'int entry(void) { return 1; }' | lib libbelow.so
    echo 'int other;' | shared_object front.so lib/libbelow.so "-Wl,-rpath,$PWD/lib"
    for pair in 'empty:good.so, which' 'mangled:extern "C"' 'front:answered by its dependency libbelow.so'; do
        file=./${pair%%:*}.so
        run 1 -- "$HOST" open="$file" call="$file" open=./good.so call=./good.so
        has "$(first_finding)" 'warning: dlsym of entry' "${file#./}" "${pair#*:}"
    done
}

test_one_name_that_is_two_objects_is_a_suspect() {
    echo 'int block[4]; int is_block(int *at) { return at == block; }' | lib libcore.so.1
    echo 'int other;' | shared_object binding.so lib/libcore.so.1 "-Wl,-rpath,$PWD/lib"
    echo 'int block[4], is_block(int *); int entry(void) { return !is_block(block); }' |
        shared_object solver.so lib/libcore.so.1 "-Wl,-rpath,$PWD/lib"
    expect 0 "$HOST" open=./solver.so open=./binding.so call=./solver.so
    run 1 -- "$HOST" open=./binding.so open=./solver.so call=./solver.so
    has "$(first_finding)" 'block is one object in libcore.so.1 and another in solver.so [split-object]'
}

test_a_singleton_that_linking_kept_apart_is_a_suspect() {
    single='__attribute__((weak)) int _ZZ8registryvE3all[4];'
    echo "$single int count(void) { return *_ZZ8registryvE3all; }" | lib libengine.so
    echo "$single void enrol(void) { ++*_ZZ8registryvE3all; }" | lib libforces.so -Wl,-Bsymbolic
    echo 'void enrol(void); int count(void); int main(void) { return enrol(), !count(); }' |
        app lib/libengine.so lib/libforces.so "-Wl,-rpath,$PWD/lib"
    run 1 -- ./app
    has "$(first_finding)" 'in libforces.so and another in libengine.so' 'without -Bsymbolic'

    echo "$single int entry(void) { return !*_ZZ8registryvE3all; }" | shared_object user.so
    echo "#include <dlfcn.h>$NL$single"'int main(void) { ++*_ZZ8registryvE3all; return ((int (*)(void))dlsym(dlopen("./user.so", 2), "entry"))(); }' | app
    run 1 -- ./app
    has "$(first_finding)" 'in app and another in user.so' -rdynamic
}

test_what_unloaded_code_left_behind_is_named() {
    dangling_handler
    run 139 -- "$HOST" open=./tasks.so call=./tasks.so close=./tasks.so
    has "$(first_finding)" 'tasks.so may have left an exit handler' '[unloaded-in-use]' on_exit nodelete
    echo 'int entry(void) { return 0; }' | shared_object tidy.so
    run 139 -- "$HOST" open=./tidy.so close=./tidy.so crash
    has "$(first_finding)" 'warning: the job crashed after dlclose had unloaded tidy.so'
    run 139 -- "$HOST" open=./tidy.so close=./tidy.so open=./tasks.so call=./tasks.so crash
    lacks "$err" unloaded-in-use
}

test_a_thread_or_its_key_that_unloaded_code_left_is_named() {
    for row in 'a thread key behind:pthread_key_create(&(pthread_key_t){0}, (void (*)(void *))idle)' \
        'a thread behind:pthread_create(&(pthread_t){0}, 0, (void *(*)(void *))pause, 0)'; do
        echo "static void idle(void) {} int entry(void) { return ${row#*:}; }" |
            shared_object left.so -include pthread.h -include unistd.h -pthread
        run 139 -- "$HOST" open=./left.so call=./left.so close=./left.so crash
        has "$(first_finding)" "left.so may have left ${row%%:*}"
    done
}

test_a_constructor_that_never_returns_is_named() {
    waiting constructor 'alarm(2)' | lib libslow.so.1
    echo 'int entry(void) { return 0; }' | shared_object front.so lib/libslow.so.1 "-Wl,-rpath,$PWD/lib"
    run 142 -- "$HOST" open=./front.so
    in_order "$err" 'error: dlopen of front.so never returned [hung-load]' 'a constructor of' libslow.so.1
    echo 'int main(void) { return 0; }' | app lib/libslow.so.1 "-Wl,-rpath,$PWD/lib"
    run 142 -- ./app
    has "$err" 'error: the constructor of libslow.so.1 never returned, so app has not reached main'
}

test_a_destructor_that_never_returns_is_named() {
    waiting destructor 'alarm(2)' | shared_object slow.so
    run 142 -- "$HOST" open=./slow.so close=./slow.so
    has "$err" 'error: dlclose of slow.so never returned'
}

test_a_hang_after_a_slow_dlopen_is_not_blamed_on_it() {
    echo 'int usleep(int); __attribute__((constructor)) static void begin(void) { usleep(700000); }' | shared_object slow.so
    echo 'void *dlopen(const char *, int); int main(void) { alarm(2); dlopen("./slow.so", 2); return pause(); }' | app -Wl,-z,now
    run 142 -- ./app
    has "$err" '0 errors, 0 warnings' 'loading shows no cause'
}

test_a_library_is_told_under_the_launcher_of_another_mpi() {
    echo 'int MPI_Init(void) { return 0; } int MPIR_Dup_fn(void) { return 0; }' | lib libmpich.so.12
    echo 'int MPI_Init(void); int main(void) { return MPI_Init(); }' | app lib/libmpich.so.12 "-Wl,-rpath,$PWD/lib"
    run 1 -- env OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=0 ./app
    has "$err" "error: libmpich.so.12 is MPICH, but the ranks were started by Open MPI's mpirun [wrong-launcher]"
    run 0 -- env OMPI_COMM_WORLD_SIZE=1 OMPI_COMM_WORLD_RANK=0 ./app
    run 0 -- env OMPI_COMM_WORLD_SIZE=2 MPI_LOCALNRANKS=2 ./app
}

test_code_for_one_mpi_that_gets_another_is_named() {
    echo 'int ompi_mpi_comm_world; int MPI_Init(void) { return 0; } int MPI_Barrier(void *comm) { return comm != &ompi_mpi_comm_world; }' |
        lib libmpi.so.40
    echo 'int MPI_Barrier(int); int entry(void) { return MPI_Barrier(0x44000000); }' | shared_object mpich.so
    echo 'extern int ompi_mpi_comm_world; int MPI_Barrier(void *); int entry(void) { return MPI_Barrier(&ompi_mpi_comm_world); }' |
        shared_object own.so
    run 1 -- "$HOST" openg=lib/libmpi.so.40 open=./mpich.so call=./mpich.so
    has "$(first_finding)" 'error: mpich.so was built for MPICH, but libmpi.so.40 is Open MPI [abi-mismatch]'
    run 139 -- "$HOST" openg=lib/libmpi.so.40 open=./own.so call=./own.so crash
    lacks "$err" abi-mismatch

    echo 'int MPI_Init(void) { return 0; } int MPIR_Dup_fn; int MPI_Barrier(int comm) { return 0; }' | lib libmpi.so.12
    run 1 -- "$HOST" openg=lib/libmpi.so.12 open=./own.so
    has "$(first_finding)" '[undefined-symbol]' 'own.so was built for Open MPI' MPICH
}

test_a_blas_with_wide_integers_behind_a_plain_name_is_named() {
    echo 'int ddot_(long *count) { return *count != 3; }' | lib libmkl_intel_ilp64.so.2
    echo 'int unused;' | lib libblas.so.3 lib/libmkl_intel_ilp64.so.2 "-Wl,-rpath,$PWD/lib"
    echo 'int ddot_(int *); int entry(void) { return ddot_((int[]){3, 1}); }' >user.c
    shared_object narrow.so lib/libblas.so.3 "-Wl,-rpath,$PWD/lib" <user.c
    shared_object wide.so lib/libmkl_intel_ilp64.so.2 "-Wl,-rpath,$PWD/lib" <user.c
    run 1 -- "$HOST" open=./narrow.so call=./narrow.so
    has "$(first_finding)" 'error: narrow.so calls libmkl_intel_ilp64.so.2, which takes 64-bit integers' ddot_
    run 1 -- "$HOST" open=./wide.so call=./wide.so
    lacks "$err" abi-mismatch
}

test_a_name_for_the_other_string_abi_is_told_with_the_macro() {
    echo 'int _ZN4core3runERKSs(void) { return 0; }' | lib libcore.so
    new=_ZN4core3runERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE
    echo "int $new(void); int entry(void) { return $new(); }" | shared_object user.so lib/libcore.so "-Wl,-rpath,$PWD/lib"
    run 1 -- "$HOST" open=./user.so
    in_order "$(first_finding)" 'error: user.so' libcore.so 'has it as' fix _GLIBCXX_USE_CXX11_ABI=0
}

test_a_capture_within_one_tree_is_an_error_only_in_a_job_that_failed() {
    echo 'int helper(void) { return 1; }' | lib libone.so
    echo 'int helper(void) { return 2; } int use(void) { return helper(); }' | lib libtwo.so
    echo 'int use(void); int main(int count) { return use() == count; }' | app lib/libone.so lib/libtwo.so "-Wl,-rpath,$PWD/lib"
    run 1 --json --output report -- ./app
    equal "$(findings report)" 'error tree-capture'
    run 0 --json --output report -- ./app survives
    equal "$(findings report)" 'warning tree-capture'
}

test_what_a_process_survived_is_not_its_cause() {
    echo 'int entry(void) { return 1; }' | shared_object later.so
    echo 'extern int absent; int entry(void) { return absent; }' | shared_object loose.so
    run 1 --json --output report -- "$HOST" openo=./none.so openo=./loose.so open=./later.so call=./later.so
    equal "$(findings report)" "warning undefined-symbol${NL}note missing-library"
    has "$(jq -r .conclusion report)" 'no certain cause'
    run 1 -- "$HOST" open=./later.so call=./later.so
    in_order "$err" '0 errors, 0 warnings' 'loading shows no cause' 'mcaload --cure --'
}

test_a_dlopen_that_failed_in_an_earlier_program_is_not_the_cause() {
    for row in 'error:exit 1' 'warning:/bin/true; exit 1' 'note:exec false'; do
        run 1 --json --output report -- sh -c "$HOST openo=./none.so; ${row#*:}"
        equal "$(findings report)" "${row%%:*} missing-library"
    done
}

test_an_rpath_that_outranks_the_users_copy_is_a_suspect() {
    echo 'int answer(void) { return 1; }' | lib old/libpm.so.1
    echo 'int answer(void) { return 0; }' | lib libpm.so.1
    echo 'int answer(void); int main(void) { return answer(); }' | app lib/libpm.so.1 "-Wl,--disable-new-dtags,-rpath,$PWD/lib/old"
    run 1 -- env LD_LIBRARY_PATH="$PWD/lib" ./app
    in_order "$err" 'warning: ' '[wrong-copy]' RPATH lost LD_LIBRARY_PATH LD_PRELOAD= --enable-new-dtags
}

test_a_library_that_exits_for_want_of_a_file_is_believed() {
    echo 'int part;' | lib libmkl_vml.so
    for ending in 'exit(1)' 'return 1'; do
        echo 'void *dlopen(const char *, int), exit(int);
              int entry(void) { dlopen("libkernels.so", 2); dlopen("lib/libmkl_vml.so", 2); '"$ending; }" | lib libmkl_core.so -ldl -Wl,-z,lazy
        run 1 --json --output "report.${ending%% *}" -- "$HOST" openl=lib/libmkl_core.so call=lib/libmkl_core.so
    done
    equal "$(findings 'report.exit(1)')" 'error missing-library'
    equal "$(findings report.return)" 'note missing-library'
}

test_a_preloaded_wrapper_that_forwards_is_no_alarm() {
    echo 'int work(void) { return 0; } int run(void) { return work(); }' | lib libwork.so
    echo 'int run(void); int entry(void) { return run(); }' | shared_object user.so lib/libwork.so "-Wl,-rpath,$PWD/lib"
    echo 'void *dlopen(const char *, int), *dlsym(void *, const char *);
          int work(void) { return ((int (*)(void))dlsym(dlopen("libwork.so", 6), "work"))(); }' | shared_object tracer.so -ldl
    echo 'int getpid(void); int work(void) { return getpid() < 0; }' | shared_object thief.so
    run 0 -- env LD_PRELOAD="$PWD/tracer.so" "$HOST" open=./user.so call=./user.so
    has "$err" '0 errors, 0 warnings'
    run 1 -- env LD_PRELOAD="$PWD/thief.so" "$HOST" open=./user.so call=./user.so
    has "$err" '[host-capture]'
}

test_a_known_hosts_habits_and_lists_are_used() {
    echo 'int slurm_conf[9] = {1}; int slurm_info(void) { return 0; }' | lib libslurmfull.so
    source='int slurm_conf[2], slurm_info(void); int entry(void) { return slurm_info() + !*slurm_conf; }'
    echo "$source"' char plugin_type[] = "select/x";' | shared_object select_x.so
    echo "$source" | shared_object unknown.so
    run 0 -- env LD_PRELOAD="$PWD/lib/libslurmfull.so" "$HOST" open=./select_x.so call=./select_x.so
    run 1 -- env LD_PRELOAD="$PWD/lib/libslurmfull.so" "$HOST" open=./unknown.so call=./unknown.so

    clash
    echo 'int setup(void) { return 2; } int mca_coll_ml_component; int ompi_x(void) __attribute__((weak)); int y(void) { return ompi_x(); }' |
        shared_object mca_coll_ml.so
    run 1 -- "$HOST" openg=./mca_coll_ml.so open=$HCOLL call=$HCOLL
    has "$err" 'OMPI_MCA_coll=^ml'
}
