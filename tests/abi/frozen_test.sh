# Format 1 of manifest notes, parameter files and baselines keeps its meaning.
# shellcheck shell=sh disable=SC2154
FROZEN=$SOURCE_DIR/tests/abi/frozen
HOST=$BUILD_DIR/tests/abi/abi_host

build_old_component() {
    expect 0 "$CC" -H -fPIC -shared -I"$FROZEN-0.2" -o mca_pin_reference.so \
        "$SOURCE_DIR/tests/abi/reference.c"
    has "$err" frozen-0.2/mcaload/component.h
}

test_a_component_built_from_the_frozen_header_loads_and_runs() {
    build_old_component
    expect 0 "$HOST"
    equal "$out" "1 pin/reference: opened
reference 2.5 at 39: -7 65536 2 plain
1 pin/reference: released
1 pin/reference: closed"
    expect 1 env MCALOAD_MCA_pin_reference_willing=no "$HOST"
    has "$out" "not willing"
}

test_its_manifest_reads_the_same() {
    build_old_component
    equal "$(mcaload --list --path . --json | jq -c '.components[] |
        [.framework, .name, .release, .interface_version, .priority, .summary]')" \
        '["pin","reference","2.5",3,40,"The reference component"]'
    equal "$(mcaload --params --path . --json | jq -r '.parameters[] |
        select(.help | test("^An? [a-z]+$")) | "\(.name) \(.type) \(.default)"')" \
        "pin_reference_chunk size 65536
pin_reference_label string plain
pin_reference_offset integer -7
pin_reference_shape enumeration tree
pin_reference_willing boolean true"
}

test_the_frozen_parameter_file_sets_the_same_values() {
    build_old_component
    touch mca_pin_other.so mca_pin_spare.so
    mkdir .mcaload
    cp "$FROZEN/mca-params.conf" .mcaload
    expect 0 "$HOST"
    has "$out" "opened
reference 2.5 at 1023: -15 16384 1 a # b
"
    equal "$(mcaload --list --path . --json | jq -r '.components[].state' | xargs)" \
        "wanted excluded excluded"
}

test_the_frozen_baseline_accepts_its_findings_and_no_other() {
    # shellcheck source=tests/abi/frozen/plugins.sh
    . "$FROZEN/plugins.sh"
    set -- mcaload --check plugins --strict --json
    equal "$("$@" | jq -r '.findings[] | select(.severity != "note") | .rule' | sort | xargs)" \
        "corrupt-file missing-library no-host sibling-capture"
    expect 0 "$@" --baseline "$FROZEN/baseline.txt"

    echo 'int setup(void) { return 3; } int c(void) { return setup(); }' | plugin late
    expect 1 "$@" --baseline "$FROZEN/baseline.txt"
    has "$out" mca_coll_late.so
}

test_the_header_the_build_and_the_command_name_one_release() {
    release=$(sed -nE 's/^#define MCALOAD_VERSION_(MAJOR|MINOR|PATCH) //p' \
        "$SOURCE_DIR/include/mcaload/mcaload.h" | paste -sd .)
    equal "$(mcaload --version)" "mcaload $release"
    equal "$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$BUILD_DIR/CMakeCache.txt")" "$release"
}

# Release 0.2 printed these numbers. Its ranks may select together with those of a later one.
test_ranks_compare_the_fingerprint_that_release_0_2_did() {
    build_old_component
    program rank <<'END'
#include <mcaload/mcaload.h>
static bool print(void *data, int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) printf("%lld ", (long long)values[i]);
    return true;
}
int main(void)
{
    const mcaload_context_options where = {.size = sizeof where, .component_path = "."};
    const mcaload_framework_options pin = {.size = sizeof pin, .name = "pin", .interface_version = 3};
    const mcaload_selection_options together = {.size = sizeof together, .agree = print};
    mcaload_context *context = NULL;
    mcaload_framework *framework = NULL;
    mcaload_selection *selection = NULL;
    const int failed = mcaload_context_new(&where, &context, NULL) ||
        mcaload_framework_open(context, &pin, &framework, NULL) ||
        mcaload_selection_new(framework, &together, &selection, NULL);
    mcaload_selection_free(selection);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
    return failed;
}
END
    expect 0 ./rank
    equal "$out" '1 1687105665470442223 -1687105665470442223 '
}
