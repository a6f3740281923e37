/* What was made for release 0.1 keeps its meaning. */
#include "support.h"

#include <mcaload/mcaload.h>

#define FROZEN "$SOURCE_DIR/tests/abi/frozen"
#define HOST "$BUILD_DIR/tests/abi/abi_host"

static void build_old_component(void)
{
    const char *headers = must("$CC -H -fPIC -shared -I" FROZEN " -o mca_pin_reference.so "
                               "$SOURCE_DIR/tests/abi/reference.c 2>&1");
    assert_has(headers, "frozen/mcaload/component.h");
}

TEST(a_component_built_from_the_frozen_header_loads_and_runs)
{
    build_old_component();
    assert_string_equal(must(HOST), "1 pin/reference: opened\n"
                                    "reference 2.5 at 39: -7 65536 2 plain\n"
                                    "1 pin/reference: released\n"
                                    "1 pin/reference: closed\n");
    const ran declined = sh("MCALOAD_MCA_pin_reference_willing=no " HOST);
    assert_status(declined, 1);
    assert_has(declined.out, "not willing");
}

TEST(its_manifest_reads_the_same)
{
    build_old_component();
    assert_string_equal(
        must("mcaload --list --path . --json | jq -c '.components[] | "
             "[.framework, .name, .release, .interface_version, .priority, .summary]'"),
        "[\"pin\",\"reference\",\"2.5\",3,40,\"The reference component\"]\n");
    assert_string_equal(
        must("mcaload --params --path . --json | jq -r '.parameters[] | "
             "select(.help | test(\"^An? [a-z]+$\")) | \"\\(.name) \\(.type) \\(.default)\"'"),
        "pin_reference_chunk size 65536\npin_reference_label string plain\n"
        "pin_reference_offset integer -7\npin_reference_shape enumeration tree\n"
        "pin_reference_willing boolean true\n");
}

TEST(the_frozen_parameter_file_sets_the_same_values)
{
    build_old_component();
    must("touch mca_pin_other.so mca_pin_spare.so; mkdir .mcaload\n"
         "cp " FROZEN "/mca-params.conf .mcaload");
    assert_has(must(HOST), "opened\nreference 2.5 at 1023: -15 16384 1 a # b\n");
    assert_string_equal(must("mcaload --list --path . --json | jq -r '.components[].state'"),
                        "wanted\nexcluded\nexcluded\n");
}

TEST(the_frozen_baseline_accepts_its_findings_and_no_other)
{
    must(". " FROZEN "/plugins.sh");
    const char *check = "mcaload --check plugins --strict --json";
    assert_string_equal(must("%s | jq -r '.findings[] | select(.severity != \"note\") | .rule' | "
                             "sort",
                             check),
                        "corrupt-file\nmissing-library\nno-host\nsibling-capture\n");
    assert_status(sh("%s --baseline " FROZEN "/baseline.txt", check), 0);

    must("echo 'int setup(void) { return 3; } int c(void) { return setup(); }' | plugin late");
    const ran later = sh("%s --baseline " FROZEN "/baseline.txt", check);
    assert_status(later, 1);
    assert_has(later.out, "mca_coll_late.so");
}

TEST(the_header_and_the_command_name_one_release)
{
    assert_string_equal(must("mcaload --version"),
                        formatted("mcaload %d.%d.%d\n", MCALOAD_VERSION_MAJOR,
                                  MCALOAD_VERSION_MINOR, MCALOAD_VERSION_PATCH));
    assert_string_equal(PROJECT_VERSION, formatted("%d.%d.%d", MCALOAD_VERSION_MAJOR,
                                                   MCALOAD_VERSION_MINOR, MCALOAD_VERSION_PATCH));
}
