# What every rule must come with, and the shape of the sources.
# shellcheck shell=sh

rule_names() {
    names=$(sed -n 's/^ *ROW(\([a-z_]*\)).*/\1/p' "$SOURCE_DIR/loader/rules/table.c" | tr _ -)
    [ "$(echo "$names" | wc -l)" -ge 25 ] || fail "the table of rules was not found"
    echo "$names"
}

test_every_rule_has_a_case() {
    for rule in $(rule_names); do
        grep -qE "^# rules:.* $rule( |$)" "$SOURCE_DIR"/tests/check/cases/*.sh ||
            grep -rqF "[$rule]" "$SOURCE_DIR"/tests/*/*_test.sh || fail "no case is about $rule"
    done
}

test_every_rule_has_its_line_in_the_manual() {
    for rule in $(rule_names); do
        grep -q "^| .*\`$rule\`" "$SOURCE_DIR"/docs/*.md || fail "no table in the manual has $rule"
    done
}

test_the_manual_lists_each_difference_between_loading_and_checking() {
    sed '/^#/d; s/ .*//' "$SOURCE_DIR/tests/parity/differences" | while read -r rule; do
        grep -q "^| .*\`$rule\`" "$SOURCE_DIR/docs/isolation.md" || fail "docs/isolation.md lacks $rule"
    done
}

# includes CUT prints "includer included" for each of our own includes, with CUT taken off both.
includes() {
    cd "$SOURCE_DIR/loader" || exit
    grep -rE '^#include "[a-z]+/' --include='*.[ch]' . |
        sed -E "s|^\./([^:]*):#include \"([^\"]*)\".*|\1 \2|; s#$1##g"
}

test_no_file_depends_on_itself_through_others() {
    includes '\.[ch]' | tsort >/dev/null
}

test_no_folder_depends_on_itself_through_others() {
    includes '/[^ ]*' | tsort >/dev/null
}

test_rules_and_reports_touch_neither_the_loader_nor_the_environment() {
    cd "$SOURCE_DIR/loader" || exit
    expect 1 grep -rnE '\b(dl(v?sym|m?open|addr|info|_iterate_phdr)|(secure_)?getenv)\(|process/(live|self)\.h' rules report
}

test_a_header_fronts_only_its_own_source() {
    need nm
    cd "$BUILD_DIR/loader" || exit
    find . -name '*.c.o' -path '*mcaload_*' | while read -r object; do
        header=$SOURCE_DIR/loader/$(echo "$object" | sed 's|.*\.dir/||; s/\.c\.o$/.h/')
        [ -e "${header%h}c" ] || continue
        for name in $(nm -g --defined-only "$object" | awk '$2 == "T" && $3 !~ /^(mcaload_|main$)/ { print $3 }'); do
            grep -qsw "$name" "$header" || fail "$header does not declare $name"
        done
    done
}
