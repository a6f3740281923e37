/* What presets do in layouts that the packages of packages_test.c do not have. */
#include "truth.h"

#define CLASHING "int helper(void) { return 1; } int use(void) { return helper(); }"

TEST(a_file_name_alone_selects_no_preset)
{
    must(NAIVE "echo 'int mca_coll_x_component;' | plugin x; echo | shared_object lib/hwloc_y.so");
    assert_lacks(must("mcaload --check plugins; mcaload --check lib"), "preset");
}

TEST(an_installation_elsewhere_has_its_own_library_and_site_files)
{
    must(NAIVE "echo 'int ompi_log(void) { return 0; }' | lib libmpi.so.12; mkdir etc\n"
               "for name in ml sm; do\n"
               "    echo \"int mca_coll_${name}_component, ompi_log(void); int log_it(void) { "
               "return ompi_log(); }" CLASHING "\" |\n"
               "        shared_object lib/openmpi/mca_coll_$name.so\n"
               "done");
    const ran result = sh("mcaload --check lib/openmpi");
    assert_status(result, 1);
    assert_has(result.out,
               "(preset openmpi), opened RTLD_GLOBAL in any order, host libmpi.so.12\n");
    assert_has(result.out, "avoid    OMPI_MCA_coll=^");

    must("mcaload --check lib/openmpi OMPI_MCA_coll=^ml; cp lib/libmpi.so.12 lib/openmpi/other.so");

    write_file("etc/openmpi-mca-params-override.conf", "\ncoll = ^ml\n");
    assert_has(must("OMPI_MCA_coll=ml,sm mcaload --check lib/openmpi"),
               formatted("coll: ml, by %s/etc/openmpi-mca-params-override.conf:2", scratch()));
    const char *report =
        must("echo | shared_object $HOME.mine/mca_coll_mine.so; trap 'rm -r $HOME.mine' EXIT\n"
             "mcaload --check $HOME.mine lib/openmpi");
    assert_has(report, "excluded coll: ml");
    assert_has(report, "skipped  other.so: not named like a plugin of Open MPI\n");
    write_file("etc/openmpi-mca-params-override.conf", "coll = ^han\n");
    assert_has(sh("mcaload --check lib/openmpi | tail -n 1").out, "(but change the list in /");
}

TEST(an_embedded_pmix_is_not_judged_against_the_systems)
{
    must(NAIVE "echo 'int mca_gds_hash_component, pmix_renamed(void); int f(void) { return "
               "pmix_renamed(); }' |\n"
               "    shared_object lib/pmix/mca_gds_hash.so");
    assert_has(must("mcaload --check lib/pmix"),
               "(preset pmix), opened RTLD_GLOBAL in any order, no host given");
}

TEST(of_ucxs_modules_only_those_of_ucs_are_global)
{
    must(NAIVE "echo | lib libuct.so.0\n"
               "for name in uct_a uct_b; do echo '" CLASHING
               "' | lib ucx/lib$name.so.0 lib/libuct.so.0 -Wl,-rpath,'$ORIGIN/..'; done\n"
               "mcaload --check lib/ucx; cp lib/ucx/libuct_a.so.0 lib/ucx/libucs_fuse.so.0");
    const ran result = sh("mcaload --check lib/ucx");
    assert_status(result, 1);
    assert_has(result.out, "would call into libucs_fuse.so.0");
    assert_has(result.out, "this would pass with: UCX_MODULES=^fuse\n");
    must("UCX_MODULES=^fuse mcaload --check lib/ucx; mcaload --check lib/ucx UCX_MODULES=^fuse");
}

TEST(a_host_with_no_list_is_told_which_file_to_move)
{
    must(NAIVE "echo | lib libucc.so.1\n"
               "echo 'int ucc_tl_self;' | lib ucc/libucc_tl_self.so.1 lib/libucc.so.1 "
               "-Wl,-rpath,'$ORIGIN/..'\n"
               "echo 'int ucc_tl_cuda, gone(void); int f(void) { return gone(); }' | lib "
               "ucc/libucc_tl_cuda.so.1\n"
               "ln -s libucc_tl_cuda.so.1 lib/ucc/libucc_tl_cuda.so");
    const char *report = sh("mcaload --check lib/ucc").out;
    assert_has(report, "(preset ucc), opened RTLD_LOCAL in any order, host libucc.so.1\n");
    assert_has(report, "this would pass with: move libucc_tl_cuda.so.1 (under all its names) out "
                       "of the directory\n");
}
