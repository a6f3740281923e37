# What --list, --params and --version print.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/prelude.sh"

test_the_list_gives_the_order_and_the_source_of_each_priority_and_exclusion() {
    echo coll_basic_priority=5 >"$SITE_FILE"
    echo coll=^sm >"$USER_FILE"
    export MCALOAD_MCA_coll_basic_priority=40
    prints "Components in $PWD/lib/mcaload, in selection order

coll: 3 of 5 wanted; coll=^sm, from $PWD/.mcaload/mca-params.conf:1
  tuned  wanted    priority 50, from its manifest
  basic  wanted    priority 40, from MCALOAD_MCA_coll_basic_priority
                   shadows coll_basic_priority=5, from $PWD/etc/mcaload-mca-params.conf:1
  han    wanted    priority 30, from its manifest
  ml     disabled  priority 0, from its manifest; set coll_ml_priority to 1 or more to use it
  sm     excluded  excluded by coll=^sm, from $PWD/.mcaload/mca-params.conf:1
" mcaload --list coll
}

test_another_hosts_settings_can_be_shown() {
    expect 0 env ACME_MCA_coll=^sm MCALOAD_MCA_coll=^han mcaload --list coll --project acme
    has "$out" 'excluded by coll=^sm, from ACME_MCA_coll' 'han    wanted'
    refuses 'cannot name a project' mcaload --params --project ../x
}

test_listing_runs_no_plugin_code() {
    expect 0 mcaload --list --verbose
    expect 0 mcaload --params
    [ ! -e constructed ] || fail 'a constructor ran'
}

test_the_json_list_has_the_same_facts() {
    echo coll=^sm,han,tuned >"$USER_FILE"
    prints '1
["btl","shared_memory",20,true,"wanted","default",null,true,true]
["coll","basic",3,true,"wanted","command-line",null,true,true]
["coll","ml",0,false,"disabled","default",null,true,true]
["coll","han",null,false,"excluded","user-file",1,true,true]' \
        json '.schema, (.components[:4][] | "\n", [.framework, .name, .priority, .wanted, .state,
              .source.kind, .source.line, (.path | test("^/.*so$")), (.reason | length > 0)])' \
        --list coll_basic_priority=3
}

test_each_parameter_has_its_value_type_default_help_and_source() {
    expect 0 mcaload --params coll coll_sm_chunk=1m
    has "$stdout" 'coll_sm_chunk = 1m (1048576)
    A size
    size; default "64k"
    set by the command line
'
    prints '["sm","enumeration","auto","auto","An enumeration",["auto","ring","Tree"]]
["sm","size",65536,65536,"A size",null]
["sm","boolean",true,false,"A boolean",null]
["sm","string","plain","plain","A string",null]
' json '.parameters[] | select(.name | test("^coll_sm_(al|ch|f|l)"))
        | [.component, .type, .value, .default, .help, .choices], "\n"' --params coll=sm coll_sm_fast=on
}

test_a_broken_file_is_listed_and_is_an_error_only_when_asked_for() {
    mkdir odd odd/mca_coll_folder.so
    mkfifo odd/mca_coll_pipe.so
    ln -s gone odd/mca_coll_link.so
    head -c 100 "$STOCK/mca_coll_sm.so" >odd/mca_coll_sm.so
    cp "$STOCK/mca_coll_han.so" odd/mca_coll_renamed.so
    expect 0 mcaload --list --path odd
    occurs 5 "$out" ' broken '
    expect 1 mcaload --list --path odd coll=sm
    has "$err" 'coll=sm asks for sm, which cannot be used'
}

# declaring NAME DECLARATION
declaring() {
    plugin "$1" <<EOF
#include <mcaload/component.h>
MCALOAD_MANIFEST(coll, $1, "1", 1, 1, "");
$2;
EOF
}

test_a_manifest_that_makes_no_sense_is_broken() {
    declaring base ''
    declaring a 'MCALOAD_PARAM_INT(coll, a, priority, "1", "")'
    declaring b 'MCALOAD_PARAM_ENUM(coll, b, style, "x", "x,X", "")'
    expect 0 mcaload --list --path plugins
    has "$out" 'other than base' 'the parameter priority is one that mcaload declares' \
        'the parameter style needs choices that differ'
}

test_nothing_to_list_is_trouble() {
    refuses 'gone in mca_base_component_path: No such file' mcaload --list --path gone
    refuses 'there is no mca_<framework>_<name>.so' mcaload --params --path etc
    refuses 'did you mean coll?' mcaload --list col
}

test_hostile_text_stays_text() {
    odd=$(printf 'a\033[2J\n"\\\377')
    mkdir "$odd"
    cp "$STOCK/mca_coll_sm.so" "$odd"
    touch "$odd/mca_coll_$odd.so"
    set -- --path "$odd" coll_sm_label="$odd"
    {
        mcaload --list --verbose "$@"
        mcaload --params "$@"
        mcaload --list --json "$@"
        mcaload --params --json "$@"
        mcaload --list "$odd" "$@" 2>&1 || true
    } >all
    lacks "$(cat all)" "$(printf '\033')" "$(printf '\377')"
    expect 0 json '.parameters[] | select(.name == "coll_sm_label") | .value' --params "$@"
    equal "$stdout" "$(printf 'a\033[2J\n"\\\\xff')"
}

test_the_verbose_version_has_what_a_bug_report_needs_even_with_broken_settings() {
    expect 0 mcaload --version
    equal "$stderr" ''
    equal "$(echo "$out" | grep -cE '^mcaload [0-9.]+$')" 1
    echo coll=^sm >"$SITE_FILE"
    expect 0 mcaload --version --verbose
    has "$stdout" sanitizers 'compiler ' 'coll=^sm, from' \
        "glibc           $(getconf GNU_LIBC_VERSION | cut -c7-)," \
        "components      $PWD/lib/mcaload$NL" \
        "file read       $PWD/etc/mcaload-mca-params.conf$NL" \
        "file absent     $PWD/.mcaload/mca-params.conf$NL"
    echo nonsense >"$USER_FILE"
    expect 0 mcaload --version --verbose
    has "$out" 'mca-params.conf:1: "nonsense" is not a setting'
}
