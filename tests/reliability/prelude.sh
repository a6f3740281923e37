# Helpers for the tests of limits, on top of those in tests/support.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/support/assertions.sh"

# small_plugin [FLAG...] makes plugins/mca_coll_p.so.
small_plugin() { echo 'int f(void) { return 1; } int g(void) { return f(); }' | plugin p "$@"; }

# The cap is on processor time, which a busy machine does not use up. A sanitizer reserves terabytes.
# shellcheck disable=SC3045 # dash and bash have both options
capped_check() (
    [ -n "$SANITIZE" ] || ulimit -d 262144
    ulimit -t 10
    mcaload --check "$@"
)
