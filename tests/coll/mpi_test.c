/* Unmodified MPI programs under the layer. */
#include "support.h"

#include <string.h>

#define LAUNCH "MPIEXEC='" MPIEXEC "'; . \"$SOURCE_DIR/tests/coll/launch.sh\"\n"
#define PROGRAM "\"$BUILD_DIR/tests/coll/coll_mpi_program\" "
#define COUNTS "MCALOAD_MCA_coll_base_verbose=10 "

static void skip_unless(bool possible, const char *why)
{
    if (possible)
        return;
    print_message("skipped: %s\n", why);
    skip();
}

static void need_mpi(void)
{
    skip_unless(*MPIEXEC, "CMake found no MPI library with a launcher");
    skip_unless(!strstr(SANITIZE, "thread"), "the MPI library is not built for ThreadSanitizer");
}

/* `file` is a shell word. */
static void need_packaged(const char *file, const char *missing)
{
    need_mpi();
    skip_unless(!*SANITIZE, "a packaged program has no sanitizer runtime for the layer");
    const ran same = sh("mpi() { readelf -d \"$1\" | grep -o 'libmpi[a-z]*\\.so[.0-9]*'; }\n"
                        "[ \"$(mpi %s)\" = \"$(mpi \"$BUILD_DIR/lib/libmcaload-mpi.so\")\" ]",
                        file);
    skip_unless(same.status == 0, missing);
}

/* Gives the log. */
static const char *run_layered(int ranks, const char *command)
{
    need_mpi();
    const ran result = sh(LAUNCH "layered %d %s", ranks, command);
    assert_status(result, 0);
    assert_int_equal(count_of(result.out, "is done"), ranks);
    return result.err;
}

static void assert_served_all(const char *log, const char *component)
{
    static const char *const names[] = {"barrier", "bcast", "reduce", "allreduce", "allgather"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_has(log, formatted("%s served %s: ", component, names[i]));
}

TEST(every_component_gives_the_librarys_own_results)
{
    static const char *const components[] = {"basic", "ml", "tuned", "sm"};
    for (int i = 0; i < 4; i++) {
        const char *log = run_layered(
            i < 2 ? 2 + i : 1 + i,
            formatted(COUNTS "MCALOAD_MCA_coll=%s MCALOAD_MCA_coll_ml_priority=1 " PROGRAM
                             "results datatypes pending",
                      components[i]));
        assert_served_all(log, components[i]);
    }
}

TEST(ranks_with_different_datatypes_are_all_served)
{
    const char *log = run_layered(3, COUNTS PROGRAM "datatypes absolute");
    assert_has(log, "sm served bcast: 14 calls");
    assert_has(log, "sm served allgather: 25 calls");
}

TEST(other_operations_intercommunicators_and_errors_fall_through)
{
    assert_lacks(run_layered(3, COUNTS PROGRAM "others"), " served ");
}

TEST(threads_communicators_and_finalize_keep_their_meaning)
{
    const char *log = run_layered(2, COUNTS PROGRAM "threads communicators finalize");
    assert_int_equal(count_of(log, "sm served allreduce: 10 calls"), 3);
    assert_int_equal(count_of(log, "sm served allreduce: 5 calls"), 6);
    assert_has(log, "allreduce on 1 rank: sm");
}

TEST(calls_that_no_component_takes_go_to_the_library)
{
    const char *log = run_layered(2, "MCALOAD_MCA_coll=^sm,tuned,basic " PROGRAM "datatypes");
    assert_int_equal(count_of(log, "using the MPI library's collectives"), 1);
    log = run_layered(2, COUNTS "MCALOAD_MCA_coll=sm MCALOAD_MCA_coll_sm_max_bytes=8 " PROGRAM
                                "datatypes pending");
    assert_has(log, "sm served allreduce");
    assert_lacks(log, "served bcast");
}

/* A command for `layered`. The shell itself runs without the layer, which may need a sanitizer. */
static const char *on_rank_1(const char *setting, const char *scenario)
{
    return formatted("LD_PRELOAD= sh -c '[ ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} != 1 ] || export %s\n"
                     "LD_PRELOAD=$BUILD_DIR/lib/libmcaload-mpi.so exec \"$0\" %s' " PROGRAM,
                     setting, scenario);
}

TEST(a_bad_setting_on_one_rank_is_an_error_on_all)
{
    const char *log = run_layered(3, on_rank_1("MCALOAD_MCA_coll_sm_spins=plenty", "failures"));
    assert_int_equal(count_of(log, "plenty"), 3);
    assert_int_equal(count_of(log, "rank 1 cannot join"), 2);
}

TEST(a_different_setting_on_one_rank_ends_the_job_by_default)
{
    need_mpi();
    const ran result =
        sh(LAUNCH "layered 2 %s", on_rank_1("MCALOAD_MCA_coll_sm_fragment_bytes=64", "pending"));
    assert_int_not_equal(result.status, 0);
    assert_has(result.err, "coll_sm_fragment_bytes");
    assert_lacks(result.out, "is done");
}

TEST(a_host_can_use_the_transport_directly)
{
    need_mpi();
    const char *out = must(
        LAUNCH "launch 2 env ASAN_OPTIONS=detect_leaks=0 \"$BUILD_DIR/tests/coll/coll_mpi_host\"");
    assert_int_equal(count_of(out, "sm counts 2"), 2);
}

TEST(the_layer_exports_only_what_it_wraps)
{
    need_mpi();
    assert_string_equal(must("nm -D --defined-only \"$BUILD_DIR/lib/libmcaload-mpi.so\" |\n"
                             "sed 's/.* //; s/_c$//' | LC_ALL=C sort -u | xargs"),
                        "MPI_Allgather MPI_Allreduce MPI_Barrier MPI_Bcast MPI_Finalize MPI_Reduce "
                        "mcaload_coll_mpi_free mcaload_coll_mpi_new\n");
}

TEST(mpi4py_gets_right_answers)
{
    need_packaged("/usr/lib/python3/dist-packages/mpi4py/MPI.*.so",
                  "python3-mpi4py is not installed for this MPI library");
    assert_served_all(
        run_layered(3, COUNTS "/usr/bin/python3 \"$SOURCE_DIR/tests/coll/collectives.py\""), "sm");
}

TEST(hpcc_succeeds)
{
    need_packaged("\"$(command -v hpcc)\"", "hpcc is not installed for this MPI library");
    const ran result = sh(LAUNCH "cp \"$SOURCE_DIR/tests/coll/hpccinf.txt\" .\n"
                                 "layered 2 OPENBLAS_NUM_THREADS=1 " COUNTS "hpcc");
    assert_status(result, 0);
    assert_has(read_file("hpccoutf.txt"), "\nSuccess=1\n");
    assert_has(result.err, "sm served allreduce: ");
    assert_has(result.err, "sm served bcast: ");
}
