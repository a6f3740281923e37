# The man page and the bash completion say what --help says.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/support/assertions.sh"

PAGE=$SOURCE_DIR/docs/mcaload.1

offers() { bash "$SOURCE_DIR/tests/install/tab.bash" "$@" | sort; }

# The flags that --help lists under the headings that match.
flags_under() {
    mcaload --help | awk -v heading="$1" '/^[^ ]/ { on = $0 ~ heading } on && /^  --/ { print $1 }' | sort
}

test_the_man_page_has_each_flag_with_its_operands_and_no_other() {
    help=$(mcaload --help | grep '^  --' | cut -c 3-24 | sed 's/ *$//' | sort)
    has "$help$NL" "--write-baseline FILE$NL"
    equal "$(sed -nE 's/ Op Ar (.*)/ [\1]/; s/ Ar / /; s/ Fl - / -- /; s/^[.]It Fl /-/p' "$PAGE" | sort)" "$help"
}

test_the_man_page_is_well_formed_and_of_this_release() {
    expect 0 mcaload --version
    has "$out" "$(sed -n 's/^[.]Os //p' "$PAGE" | tr '\n' .)"
    need mandoc
    # A machine whose clock is behind the page's date would call that a fault.
    equal "$(mandoc -T lint -W warning "$PAGE" 2>&1 | grep -v future)" ''
}

test_completion_offers_the_actions_and_then_the_options_of_each() {
    actions=$(flags_under ^Actions)
    has "$actions$NL" "--check$NL"
    equal "$(offers '')" "$actions"
    for action in $actions; do
        equal "$(offers "$action" -)" "$(flags_under "^With.* ${action}[ :]")"
    done
}

test_completion_and_the_man_page_have_the_presets_and_modes_of_the_command() {
    presets=$(mcaload --check . --preset x 2>&1 | sed 's/.*; use //; s/, or give.*//' |
        grep -oE '[a-z0-9]+' | grep -vx or | sort)
    has "$presets$NL" "openmpi$NL"
    equal "$(offers --check --preset '')" "$presets"
    { echo "$presets"; offers --check --mode ''; offers --check --format ''; } | sort >values
    awk '/^[.]Cm/ { print $2 }' "$PAGE" | sort -u | diff values -
    equal "$(offers --check --mode = l)" local
}

test_completion_offers_the_rules() {
    equal "$(offers --explain '')" "$(sed -n 's/^### //p' "$SOURCE_DIR/docs/rules.md" | sort)"
    equal "$(offers --explain sib)" sibling-capture
}

# Prints "PAGE#ANCHOR" for each heading, as GitHub spells anchors.
anchors() {
    awk '/^```/ { code = !code } !code && sub(/^#+ /, "") {
        $0 = tolower($0); gsub(/[^a-z0-9 _-]/, ""); gsub(/ /, "-"); print FILENAME "#" $0 }' ./*.md
}

test_links_to_sections_lead_to_headings() {
    known=$PWD/anchors
    cd "$SOURCE_DIR/docs" || exit
    anchors >"$known"
    links=$(grep -oE '\]\([A-Za-z/.-]*#[^)]*' ./*.md ../README.md |
        sed -E 's|^([^:]*):\]\(#|\1#|; s|^[^:]*:\]\((docs/)?|./|')
    has "$links" ./rules.md#sibling-capture
    equal "$(echo "$links" | grep -vxFf "$known" || true)" ''
}

test_the_contents_list_every_page() {
    for page in "$SOURCE_DIR"/docs/*.md; do
        [ "${page##*/}" = README.md ] || has "$(cat "$SOURCE_DIR/docs/README.md")" "](${page##*/})"
    done
}

test_completion_offers_files_frameworks_and_parameters() {
    mkdir 'my plugins'
    touch myself
    equal "$(offers --check my)" "my plugins${NL}myself"
    equal "$(offers --list --path my)" 'my plugins'
    equal "$(offers --run --pins myse)" myself
    equal "$(offers --run -- ls myse)" myself
    has "$(offers --run -- mcal)" mcaload
    equal "$(offers --load '')" "coll${NL}topo"
    equal "$(offers --path "$BUILD_DIR/tests/host/stock" --list '')" "btl${NL}coll"
    equal "$(offers --list --mca coll_ml_p)" coll_ml_priority
}
