# How --check writes the pins that are not about one reference, and judges under them.
# shellcheck shell=sh disable=SC2016,SC2154
# shellcheck source=tests/pin/prelude.sh
. "$SOURCE_DIR/tests/pin/prelude.sh"

check() {
    _status=$1
    shift
    expect "$_status" mcaload --check plugins --preset none --host "$HOST" --mode "${MODE:-global}" "$@"
}

test_a_plugin_that_a_pin_skips_is_left_out() {
    own_clash
    check 1
    check 0 --skip plugins/mca_coll_ml.so --write-pins site.pins
    equal "$(grep -E '^(skip|pin) ' site.pins)" 'skip mca_coll_ml.so'
    check 0 --pins site.pins
    lacks "$out" sibling-capture
}

test_a_skipped_copy_is_passed_over_in_the_model_as_by_ld_so() {
    echo 'int pm_old;' | lib old/libpm.so.1
    echo 'int pm_new(void) { return 0; }' | lib libpm.so.1
    echo 'int pm_new(void); int answer(void) { return pm_new(); }' | plugin pm lib/libpm.so.1 "$RPATH"
    export LD_LIBRARY_PATH="$PWD/lib/old"
    check 1
    has "$out" '[undefined-symbol]' old/libpm.so.1
    echo 'skip libpm.so.1' | pins lib/old/libpm.so.1
    check 0 --pins pins --strict
}

test_a_mode_that_is_pinned_counts_in_a_check() {
    own_clash
    printf 'local mca_coll_ml.so\nlocal mca_coll_hcoll.so\n' | pins plugins/*.so
    check 0 --pins pins
    MODE=local check 0
    echo 'global mca_coll_ml.so' | pins plugins/mca_coll_ml.so
    MODE=local check 1 --pins pins
    has "$out" sibling-capture
}

test_stale_pins_are_reported_and_not_written_again() {
    own_clash
    check 0 --skip plugins/mca_coll_ml.so --write-pins site.pins
    echo 'int answer(void) { return 3; }' | plugin ml
    check 0 --pins site.pins
    has "$out" 'stale: site.pins has pins for another build of mca_coll_ml.so'
    check 0 --pins site.pins --json
    equal "$(printf %s "$out" | jq -r '.stale_pins[].file')" mca_coll_ml.so
    check 0 --pins site.pins --write-pins site.pins
    lacks "$(cat site.pins)" mca_coll_ml.so
}
