# The command line.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/prelude.sh"

test_help_names_every_action_and_wins_over_the_rest() {
    expect 0 mcaload --list --help --nonsense
    help=$stdout
    expect 0 mcaload -h
    equal "$stdout" "$help"
    for flag in --check --run --cure --pid --core --compare --record --bindings --list --params --load --mca; do has "$help" "$NL  $flag "; done
    equal "$(mcaload --help | awk 'length > (/^With / ? 100 : 80)')" ''
}

test_help_says_where_the_manual_is() {
    expect 0 mcaload --help
    has "$out" 'The manual starts at PREFIX/share/doc/mcaload/README.md'
    mkdir -p share/doc/mcaload
    touch share/doc/mcaload/README.md
    expect 0 mcaload --help
    has "$out" "The manual starts at $PWD/share/doc/mcaload/README.md"
}

test_a_setting_has_several_spellings_and_any_position() {
    prints 'sm ' wanted --mca coll sm
    prints 'sm ' wanted -mca coll sm
    prints 'sm ' wanted --mca=coll=sm
    prints 'sm ' wanted --mca coll=sm
    prints 'sm ' wanted --mca coll_han_priority -1 coll=han coll=sm
    expect 0 mcaload coll=sm --json coll --list
    equal "$stderr" ''
    equal "$(printf %s "$out" | jq -j '.components[0].name')" sm
}

test_bad_usage_says_what_is_wrong() {
    refuses 'give one of --check' mcaload
    refuses 'there is no option --lsit; did you mean --list?' mcaload --lsit
    refuses 'both actions' mcaload --list --params
    refuses '--strict does not apply to --list' mcaload --list --strict
    refuses 'NAME=VALUE does not apply to --version' mcaload --version coll=sm
    refuses 'write --check PATH...' mcaload --check
    refuses '"btl" is one argument too many' mcaload --list coll btl
    refuses '--path lacks a value' mcaload --list --path --json
    refuses '--mca coll lacks a value' mcaload --list --mca coll
    refuses '--json takes no value' mcaload --list --json=yes
    refuses '--mode is given twice' mcaload --check . --mode local --mode=global
    refuses '--timeout takes seconds' mcaload --load coll --timeout nan
    refuses "\"a b\" is not a parameter's name" mcaload --list --mca 'a b' c
    refuses 'there is no mca_a=b_*.so' mcaload --list -- a=b
}

onto_closed_pipe() {
    mkfifo pipe
    exec 3<>pipe
    exec 4>pipe 3<&-
    "$@" >&4
}

test_output_that_cannot_be_written_is_trouble() {
    refuses 'cannot write to standard output: No space left' onto_full_disk mcaload --version
    refuses 'cannot write to standard output' onto_full_disk mcaload --params --json
    refuses 'Broken pipe' onto_closed_pipe mcaload --list
}
