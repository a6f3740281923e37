# --explain, from a command that has been moved away from its manual.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/prelude.sh"

PAGE=$SOURCE_DIR/docs/rules.md

# entry RULE prints that section of the manual, without links and emphasis.
entry() {
    awk -v rule="$1" '/^#/ { on = $0 == "### " rule; sub(/^### /, "") } on' "$PAGE" |
        sed -E 's/[*]{2}//g; s/\[([^]]*)\]\([^)]*\)/\1/g'
}

test_with_no_rule_it_lists_those_of_the_manual() {
    expect 0 mcaload --explain
    has "$out" 'missing-library     A library that a file needs cannot be found.'
    equal "$(echo "$out" | cut -d ' ' -f 1 | sort)" "$(sed -n 's/^### //p' "$PAGE" | sort)"
}

test_every_rule_gets_its_whole_entry_and_no_more() {
    rules=$(mcaload --explain | cut -d ' ' -f 1)
    has "$rules" corrupt-file loose-exports
    for rule in $rules; do
        mcaload --explain "$rule" >printed
        printed=$(cat printed)
        equal "$printed" "$(entry "$rule")"
        in_order "$printed" "$rule$NL$NL" "$NL- Example: " "$NL- Why it matters: " "$NL- Cure: "
        lacks "$printed" '](' '**' "$NL#"
        equal "$(awk 'length > 80 || NR > 24' printed)" ''
    done
}

test_an_unknown_rule_gets_the_nearest_or_the_way_to_list_them() {
    refuses 'there is no rule "sibling-captrue"; did you mean sibling-capture?' mcaload --explain sibling-captrue
    refuses 'did you mean host-capture?' mcaload --explain '[host-capture]'
    refuses 'did you mean no-host?' mcaload --explain NO_HOST
    for word in '' missing 'Names that nothing defines' "no-host$NL${NL}Warning" "$(printf %05000d 0)"; do
        refuses 'there is no rule "' mcaload --explain "$word"
    done
    refuses 'mcaload --explain lists them' mcaload --explain missing
    refuses '"shadowed" is one argument too many' mcaload --explain no-host shadowed
    refuses '--json does not apply to --explain' mcaload --explain no-host --json
}

test_an_unknown_rule_stays_text() {
    refuses 'there is no rule "\x1b[2J%s\xff"' mcaload --explain "$(printf '\033[2J%%s\377')"
}

test_an_entry_that_cannot_be_written_is_trouble() {
    refuses 'cannot write to standard output' onto_full_disk mcaload --explain no-host
}

test_a_report_offers_it_once_and_only_for_an_error_or_a_warning() {
    echo 'int fine;' | plugin fine
    expect 0 mcaload --check plugins
    lacks "$out" --explain
    for name in one two; do head -c 4096 plugins/mca_coll_fine.so >"plugins/mca_coll_$name.so"; done
    expect 1 mcaload --check plugins
    occurs 1 "$out" 'see mcaload --explain RULE'
}
