# docs/adopting.md, followed word for word against a moved installation.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/install/prelude.sh"

test_a_host_changes_three_calls() {
    need patch
    install_and_move
    extract adopting.md
    follow
    in_order "$(cat page.printed)" 21000 42 '[host-capture]'
}
