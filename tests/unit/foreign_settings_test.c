/* Another host's settings must be read as that host reads them. */
#include "support.h"

#include "config/list.h"

#include <stdlib.h>

static const settings_origin open_mpi = {
    .project = "openmpi", .prefix = "OMPI", .sysconfdir = "etc", .foreign_host = "Open MPI"};

typedef struct reading {
    const char *value, *excluded, *warnings;
} reading;

static reading read_coll(const settings_origin *origin)
{
    arena memory = {0};
    settings all;
    component_list list;
    assert_int_equal(settings_load(&memory, origin, NULL, 0, &all, NULL), MCALOAD_OK);
    assert_int_equal(list_read(&memory, &all, "coll", &list, &all.warnings, NULL), MCALOAD_OK);
    reading result = {formatted("%s", list.set ? list.set->value : ""),
                      formatted("%s%s", list_admits(&list, "han") ? "" : "han ",
                                list_admits(&list, "sm") ? "" : "sm "),
                      ""};
    VEC_EACH(warning, &all.warnings)
        result.warnings = formatted("%s%s\n", result.warnings, *warning);
    arena_free(&memory);
    return result;
}

static const struct {
    const char *content, *excluded, *warning;
} files[] = {
    {"coll = ^sm,han  \t\n", "han sm ", NULL},
    {"coll=^^sm", "sm ", NULL},
    {"coll=^han\n/* a\nb */ coll=^sm\n", "sm ", NULL},
    {"-x A=b --mca coll \"^sm\" -mca x y # why\n", "sm ", NULL},
    {"coll = ^ sm\n", "", ":1: Open MPI takes \" sm\" in the list for coll as a name"},
    {"coll=^sm, han\n", "sm ", "write coll=^han,sm\n"},
    {"coll=^sm\r\n", "", "write coll=^sm, and save the file with Unix line ends"},
    {"-mca coll ^sm\r\n", "", "Unix line ends"},
    {"coll=^sm # why\n", "", "write coll=^sm\n"},
    {"coll=\"^sm\"\n", "",
     "would refuse coll=\"^sm\", so it excludes nothing here; write coll=^sm\n"},
    {"coll=^sm,^han\n", "", "write coll=^han,sm\n"},
    {"export OMPI_MCA_coll=^sm\n", "", ":1: Open MPI ignores this: that is a shell command"},
    {"OMPI_MCA_coll=^sm\n", "", "write: coll = ^sm"},
    {"junk junk\ncoll=^sm\n", "sm ", ":1: Open MPI ignores this"},
};

enum {
    FILES = sizeof files / sizeof *files
};

TEST(what_open_mpi_would_misread_excludes_nothing_and_gets_the_right_spelling)
{
    must("mkdir .openmpi");
    for (size_t i = 0; i < FILES; i++) {
        write_file(".openmpi/mca-params.conf", files[i].content);
        const reading got = read_coll(&open_mpi);
        assert_string_equal(got.excluded, files[i].excluded);
        assert_int_equal(count_of(got.warnings, "\n"), files[i].warning != NULL);
        assert_has(got.warnings, files[i].warning ? files[i].warning : "");
    }
}

TEST(each_value_is_the_one_that_ompi_info_reports)
{
    if (sh("ompi_info --version | grep -q 'v4[.]'").status != 0)
        skip_without("Open MPI 4");
    must("mkdir .openmpi none");
    for (size_t i = 0; i < FILES; i++) {
        write_file(".openmpi/mca-params.conf", files[i].content);
        /* An empty component path only makes it quick. */
        const char *theirs =
            must("OMPI_MCA_mca_base_component_path=none ompi_info --param coll all --level 9 "
                 "--parsable | sed -n 's/^mca:coll:base:param:coll:value://p'");
        assert_string_equal(formatted("%s\n", read_coll(&open_mpi).value), theirs);
    }
}

TEST(a_stock_file_and_unknown_parameters_give_no_warning)
{
    must("mkdir etc");
    write_file("etc/openmpi-mca-params.conf", "# Site defaults\nbtl_base_warn_component_unused=0\n"
                                              "mtl = ^ofi\nbtl = ^uct,openib,ofi\ncoll = ^hcoll\n");
    assert_string_equal(read_coll(&open_mpi).warnings, "");
    settings_origin installed = open_mpi;
    installed.sysconfdir = "/etc/openmpi";
    assert_string_equal(read_coll(&installed).warnings, "");
}

static const char *value_with(const char *variable, const char *value)
{
    setenv(variable, value, 1);
    const reading got = read_coll(&open_mpi);
    unsetenv(variable);
    return got.value;
}

TEST(named_files_replace_the_usual_ones_and_none_drops_the_override_file)
{
    must("mkdir etc; echo coll=site >etc/openmpi-mca-params.conf; echo coll=a >a; echo coll=b >b");
    assert_string_equal(value_with("MCALOAD_MCA_coll", "ours"), "site");
    assert_string_equal(value_with("OMPI_MCA_coll", "variable"), "variable");
    assert_string_equal(value_with("OMPI_MCA_mca_base_param_files", "a,b"), "a");
    assert_string_equal(value_with("OMPI_MCA_mca_base_param_files", "a:b"), "");
    must("echo coll=override >etc/openmpi-mca-params-override.conf");
    assert_string_equal(value_with("OMPI_MCA_coll", "variable"), "override");
    assert_string_equal(value_with("OMPI_MCA_mca_base_param_files", "none"), "");
}
