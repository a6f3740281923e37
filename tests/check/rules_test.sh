# What every rule must come with, and the shape of the sources.
# shellcheck shell=sh

rule_names() {
    names=$(sed -n 's/^ *ROW(\([a-z_]*\)).*/\1/p' "$SOURCE_DIR/loader/rules/table.c" | tr _ -)
    [ "$(echo "$names" | wc -l)" -ge 25 ] || fail "the table of rules was not found"
    echo "$names"
}

test_no_rule_is_named_outside_its_folder() {
    cd "$SOURCE_DIR/loader" || exit
    for rule in $(rule_names); do
        # One word is also plain English, so it counts only as a whole string or in brackets.
        case $rule in *-*) spelt="\\b$rule\\b" ;; *) spelt="name, \"$rule\"|\\[$rule\\]" ;; esac
        expect 1 grep -rnE --exclude-dir=rules "$spelt|\\brule_$(echo "$rule" | tr - _)\\b" .
        expect 0 grep -rqF ".name = \"$rule\"" rules
    done
    equal "$(grep -rl --exclude-dir=rules 'rules_named(' .)" ./baseline/format.c
}

test_every_rule_has_a_summary_and_each_event_one_rule() {
    cd "$SOURCE_DIR/loader/rules" || exit
    equal "$(cat ./*.c | grep -c '[.]summary =')" "$(rule_names | wc -l)"
    grep -oE 'EVENT_[A-Z_]+' rule.h | grep -v EVENT_NONE | while read -r event; do
        equal "$event $(cat ./*.c | grep -c "[.]event = $event")" "$event 1"
    done
}

test_the_manual_has_one_entry_for_every_rule_and_no_other() {
    equal "$(sed -n 's/^### //p' "$SOURCE_DIR/docs/rules.md" | sort)" "$(rule_names | sort)"
}

test_each_entry_starts_with_the_severity_of_its_rule() {
    severities=$(grep -hoE '[.]name = "[a-z-]+"|[.]severity = MCALOAD_SEVERITY_[A-Z]+' "$SOURCE_DIR"/loader/rules/*.c |
        awk -F '["_]' '/^[.]name/ { name = $2; next } name { print name, tolower($3); name = "" }' | sort)
    equal "$(echo "$severities" | wc -l)" "$(rule_names | wc -l)"
    equal "$(awk '/^### / { name = $2; getline; getline; sub(/[^A-Za-z].*/, ""); print name, tolower($0) }' \
        "$SOURCE_DIR/docs/rules.md" | sort)" "$severities"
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

test_each_folder_uses_only_those_above_it_in_the_manual() {
    # shellcheck disable=SC2016
    order=$(sed -n '/^## Folders/,/^## Adding/s/^| `\([a-z]*\)` |.*/\1/p' "$SOURCE_DIR/docs/architecture.md")
    equal "$(echo "$order" | sort)" "$(cd "$SOURCE_DIR/loader" && printf '%s\n' */ | tr -d / | grep -vx -e cmake -e packaging | sort)"
    includes '/[^ ]*' | sort -u | while read -r user used; do
        [ "$user" = "$used" ] || in_order "$NL$(echo "$order" | sed 's/.*/<&>/')" "<$used>" "<$user>"
    done
}

test_only_the_machine_reaches_files_and_the_environment() {
    cd "$SOURCE_DIR/loader" || exit
    calls='dl(v?sym|m?open|addr|info)|(secure_)?getenv|f?open|opendir|l?stat|access|readlink|realpath|glob'
    expect 1 grep -rnE "\\b($calls|file_read|file_read_text|file_real_path|elf_source_open)\\([^)]" \
        model rules baseline report pins check hosts --include='*.c' --exclude=preset_file.c
}

test_a_renderer_sees_only_plain_data() {
    cd "$SOURCE_DIR/loader/report" || exit
    equal "$(grep -hE '^#include "' ./*.[ch] | grep -vE '"(base/|report/[a-z_]*[.]h)' || true)" ''
}

test_a_header_fronts_only_its_own_source() {
    need nm
    cd "$BUILD_DIR/loader" || exit
    find . -name '*.c.o' -path '*mcaload_*' -exec nm -Ag --defined-only {} + | awk -v root="$SOURCE_DIR/loader/" '
        $2 == "T" && $3 !~ /^(mcaload_|main$)/ {
            stem = $1
            sub(/.*\.dir\//, root, stem)
            sub(/c\.o:[0-9a-f]*$/, "", stem)
            if (!(stem in text)) {
                text[stem] = ""
                exists[stem] = (getline line <(stem "c")) > 0
                while ((getline line <(stem "h")) > 0)
                    text[stem] = text[stem] " " line " "
                close(stem "c")
                close(stem "h")
            }
            checked += exists[stem]
            if (exists[stem] && text[stem] !~ "[^A-Za-z0-9_]" $3 "[^A-Za-z0-9_]")
                print stem "h does not declare " $3
        }
        END { if (!checked) print "no function was found" }' >"$OLDPWD/undeclared"
    equal "$(cat "$OLDPWD/undeclared")" ''
}
