# The checker's cases of capture, in the naive host and under the pins that --check writes.
# shellcheck shell=sh disable=SC1090,SC2154
. "$SOURCE_DIR/tests/pin/prelude.sh"
. "$SOURCE_DIR/tests/check/naive.sh"

# cured CASE MODE: some order fails without pins, and none with them.
cured() (
    mkdir -p "$1/plugins" "$1/lib"
    cd "$1" || exit
    . "$SOURCE_DIR/tests/check/cases/$1.sh" >/dev/null
    [ -n "$(both_orders "$2")" ] || fail "$1 does not bite in $2 mode"
    expect 0 subject --check plugins --mode "$2" --write-pins pins
    export LD_AUDIT="$PIN_LIBRARY" MCALOAD_PINS=pins
    safe "$2" || fail "$1 is not cured:$NL$err"
)

test_captures_by_the_host_a_sibling_and_a_tree_are_cured() {
    cured host-exports-clash local
    cured vendor-binds-into-sibling global
    cured shared-dep-captured-by-first-loader local
    cured two-sonames-across-plugins global
    cured two-sonames-one-closure local
}

test_cxx_captures_are_cured() {
    cured gnu-unique-crosses-local global
    cured two-classes-of-one-name global
}
