/* Real installations, as Debian 12 ships them. A test is skipped where its package is absent. */
#include "truth.h"

#include <stdlib.h>
#include <string.h>

static const char *directory_or_skip(const char *command)
{
    const ran result =
        sh("directory=$(%s) && ls \"$directory\"/*.so* >/dev/null && printf %%s \"$directory\"",
           command);
    if (result.status)
        skip();
    return result.out;
}

static const char *open_mpi(void)
{
    return directory_or_skip("ompi_info --parsable --path pkglibdir | cut -d: -f3");
}

static const char *in_libdir(const char *folder)
{
    return directory_or_skip(formatted("echo /usr/lib/$(gcc -print-multiarch)/%s", folder));
}

/* The exact figures hold for this build alone. */
static bool is_debian_12s(void)
{
    return strstr(sh("dpkg-query -W -f '${Version} ${Architecture}' libopenmpi3").out,
                  "4.1.4-3+b1 amd64") != NULL;
}

TEST(every_binding_of_open_mpi_is_predicted)
{
    const char *directory = open_mpi();
    must("ln -s \"$(ldd \"$(command -v ompi_info)\" | awk '/libmpi.so/ { print $3 }')\" host");
    for (int global = 0; global < 2; global++) {
        const truth real =
            assert_predicted(global ? "global" : "local", formatted("%s/mca_*.so", directory));
        assert_true(is_debian_12s() ? real.count == 13704 : real.count > 100);
    }
}

TEST(stock_open_mpi_passes_with_a_short_report)
{
    const char *directory = open_mpi();
    if (!is_debian_12s())
        skip();
    const ran result = sh("mcaload --check %s", directory);
    assert_status(result, 0);
    assert_string_equal(result.err, "");
    assert_true(count_of(result.out, "\n") < 40);
    assert_has(result.out,
               "(preset openmpi), opened RTLD_GLOBAL in any order, host libmpi.so.40\n");
    assert_has(result.out, "pml: ucx, by /etc/openmpi/openmpi-mca-params.conf:");
    assert_string_equal(
        must("mcaload --check %s --json | jq -c '[.findings[] | select(.severity != \"note\")"
             " | .rule, (if .rule == \"shadowed\" then .symbols else .plugins end | length)]'",
             directory),
        "[\"shadowed\",6,\"underlinked\",14]\n");
}

/* An isolated singleton starts no daemon and opens no socket. */
#define ALONE                                                                                      \
    "OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_btl=self OMPI_MCA_pml=ob1 OMPI_MCA_osc=sm "

static void make_application(const char *globals)
{
    must("mpicc.openmpi -rdynamic -xc - -o app <<'EOF'\n"
         "#include <mpi.h>\n%s\n"
         "int main(int c, char **v) { MPI_Init(&c, &v); return MPI_Finalize(); }\n"
         "EOF",
         globals);
}

TEST(an_application_that_han_would_crash_is_caught)
{
    const char *directory = open_mpi();
    if (!is_debian_12s())
        skip();
    /* han takes bytes 8 to 15 for a pointer, and survives a null one. */
    make_application("char available_components[256] = \"mine, all mine\";");
    assert_status(sh(ALONE "./app"), 128 + 11);
    must(ALONE "OMPI_MCA_coll=^han ./app");

    const ran result = sh("mcaload --check %s --host app", directory);
    assert_status(result, 1);
    assert_has(result.out,
               "error: mca_coll_han.so would use data of the host program app [host-capture]\n"
               "  symbols  available_components (data)");
    assert_has(result.out, "this would pass with: OMPI_MCA_coll=^han\n");
    must("mcaload --check %s --host app coll=^han", directory);
    assert_has(must("OMPI_MCA_coll=^han mcaload --check %s --host app", directory),
               "coll: han, by OMPI_MCA_coll");
}

TEST(open_mpis_own_settings_are_read_as_it_reads_them)
{
    const char *directory = open_mpi();
    if (!is_debian_12s())
        skip();
    must("mkdir .openmpi; printf '# mine\\ncoll = ^han\\n' >.openmpi/mca-params.conf");
    assert_has(must("mcaload --check %s", directory),
               formatted("coll: han, by %s/.openmpi/mca-params.conf:2", scratch()));
    make_application("");
    assert_lacks(must(ALONE "OMPI_MCA_coll_base_verbose=100 ./app 2>&1"), "loaded component han");

    const ran result = sh("OMPI_MCA_coll='^ han' mcaload --check %s", directory);
    assert_lacks(result.out, "coll: han");
    assert_has(result.err, "OMPI_MCA_coll");
    assert_has(must(ALONE "OMPI_MCA_coll='^ han' OMPI_MCA_coll_base_verbose=100 ./app 2>&1"),
               "loaded component han");
    assert_has(sh("OMPI_MCA_coll=^hann mcaload --check %s", directory).err, "did you mean han?");
}

static void assert_preset(const char *folder, const char *expected, const char *setting,
                          const char *excluded)
{
    const char *directory = in_libdir(folder);
    const ran result = sh("mcaload --check --probe %s", directory);
    assert_status(result, 0);
    assert_string_equal(result.err, "");
    assert_has(result.out, expected);
    assert_has(must("%s mcaload --check %s", setting, directory), excluded);
}

TEST(pmix_is_recognised)
{
    assert_preset("pmix2/lib/pmix",
                  "(preset pmix), opened RTLD_GLOBAL in any order, host libpmix.so.2\n",
                  "PMIX_MCA_prm=^slurm", "prm: slurm, by PMIX_MCA_prm");
}

TEST(ucx_is_recognised)
{
    assert_preset("ucx", "(preset ucx), opened RTLD_LOCAL in any order, host libuct.so.0\n",
                  "UCX_MODULES=^cma", "uct: cma, by UCX_MODULES");
}

TEST(libibverbs_is_recognised)
{
    assert_preset("libibverbs",
                  "(preset libibverbs), opened RTLD_LOCAL in any order, host libibverbs.so.1\n", "",
                  "0 errors, 0 warnings");
}

TEST(hwloc_is_recognised)
{
    assert_preset("hwloc", "(preset hwloc), opened RTLD_LOCAL in any order, host libhwloc.so.15\n",
                  "HWLOC_PLUGINS_BLACKLIST=hwloc_gl", "hwloc: gl, by HWLOC_PLUGINS_BLACKLIST");
}
