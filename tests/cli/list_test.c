/* What --list, --params and --version print. */
#include "../fixtures/host/settings.h"

TEST(the_list_gives_the_order_and_the_source_of_each_priority_and_exclusion)
{
    assert_quietly("echo coll_basic_priority=5 >$SITE_FILE; echo coll=^sm >$USER_FILE\n"
                   "MCALOAD_MCA_coll_basic_priority=40 mcaload --list coll | sed \"s|$PWD||\"",
                   "Components in /lib/mcaload, in selection order\n\n"
                   "coll: 3 of 5 wanted; coll=^sm, from /.mcaload/mca-params.conf:1\n"
                   "  tuned  wanted    priority 50, from its manifest\n"
                   "  basic  wanted    priority 40, from MCALOAD_MCA_coll_basic_priority\n"
                   "                   shadows coll_basic_priority=5, from "
                   "/etc/mcaload-mca-params.conf:1\n"
                   "  han    wanted    priority 30, from its manifest\n"
                   "  ml     disabled  priority 0, from its manifest; set coll_ml_priority to 1 or "
                   "more to use it\n"
                   "  sm     excluded  excluded by coll=^sm, from /.mcaload/mca-params.conf:1\n");
}

TEST(another_hosts_settings_can_be_shown)
{
    const char *list =
        must(SETUP "ACME_MCA_coll=^sm MCALOAD_MCA_coll=^han mcaload --list coll --project acme");
    assert_has(list, "excluded by coll=^sm, from ACME_MCA_coll");
    assert_has(list, "han    wanted");
    assert_refused("mcaload --params --project ../x", "cannot name a project");
}

TEST(listing_runs_no_plugin_code)
{
    must(SETUP "mcaload --list --verbose; mcaload --params; [ ! -e constructed ]");
}

TEST(the_json_list_has_the_same_facts)
{
    assert_quietly(
        "echo coll=^sm,han,tuned >$USER_FILE\n"
        "mcaload --list --json coll_basic_priority=3 | jq -c '.schema, (.components[:4][] "
        "| [.framework, .name, .priority, .wanted, .state, .source.kind, .source.line, "
        "(.path | test(\"^/.*so$\")), (.reason | length > 0)])'",
        "1\n[\"btl\",\"shared_memory\",20,true,\"wanted\",\"default\",null,true,true]\n"
        "[\"coll\",\"basic\",3,true,\"wanted\",\"command-line\",null,true,true]\n"
        "[\"coll\",\"ml\",0,false,\"disabled\",\"default\",null,true,true]\n"
        "[\"coll\",\"han\",null,false,\"excluded\",\"user-file\",1,true,true]\n");
}

TEST(each_parameter_has_its_value_type_default_help_and_source)
{
    assert_has(must(SETUP "mcaload --params coll coll_sm_chunk=1m"),
               "coll_sm_chunk = 1m (1048576)\n    A size\n    size; default \"64k\"\n"
               "    set by the command line\n");
    assert_quietly(
        "mcaload --params --json coll=sm coll_sm_fast=on | jq -c '.parameters[] "
        "| select(.name | test(\"^coll_sm_(al|ch|f|l)\")) "
        "| [.component, .type, .value, .default, .help, .choices]'",
        "[\"sm\",\"enumeration\",\"auto\",\"auto\",\"An enumeration\",[\"auto\",\"ring\","
        "\"Tree\"]]\n"
        "[\"sm\",\"size\",65536,65536,\"A size\",null]\n"
        "[\"sm\",\"boolean\",true,false,\"A boolean\",null]\n"
        "[\"sm\",\"string\",\"plain\",\"plain\",\"A string\",null]\n");
}

TEST(a_broken_file_is_listed_and_is_an_error_only_when_asked_for)
{
    const char *listing =
        must(SETUP "mkdir odd odd/mca_coll_folder.so; mkfifo odd/mca_coll_pipe.so\n"
                   "ln -s gone odd/mca_coll_link.so\n"
                   "head -c 100 $STOCK/mca_coll_sm.so >odd/mca_coll_sm.so\n"
                   "cp $STOCK/mca_coll_han.so odd/mca_coll_renamed.so\n"
                   "mcaload --list --path odd");
    assert_int_equal(count_of(listing, " broken "), 5);
    const ran asked = sh(SETUP "mcaload --list --path odd coll=sm");
    assert_status(asked, 1);
    assert_has(asked.err, "coll=sm asks for sm, which cannot be used");
}

TEST(a_manifest_that_makes_no_sense_is_broken)
{
    must("make() { echo \"#include <mcaload/component.h>\n"
         "MCALOAD_MANIFEST(coll, $1, \\\"1\\\", 1, 1, \\\"\\\"); $2;\" | plugin $1; }\n"
         "make base ''; make a 'MCALOAD_PARAM_INT(coll, a, priority, \"1\", \"\")'\n"
         "make b 'MCALOAD_PARAM_ENUM(coll, b, style, \"x\", \"x,X\", \"\")'");
    const char *listing = must("mcaload --list --path plugins");
    assert_has(listing, "other than base");
    assert_has(listing, "the parameter priority is one that mcaload declares");
    assert_has(listing, "the parameter style needs choices that differ");
}

TEST(nothing_to_list_is_trouble)
{
    assert_refused("mcaload --list --path gone", "gone in mca_base_component_path: No such file");
    assert_refused("mcaload --params --path etc", "there is no mca_<framework>_<name>.so");
    assert_refused("mcaload --list col", "did you mean coll?");
}

TEST(hostile_text_stays_text)
{
    const char *hostile = "odd=$(printf 'a\\033[2J\\n\"\\\\\\377'); mkdir -p \"$odd\"\n"
                          "cp $STOCK/mca_coll_sm.so \"$odd\"; touch \"$odd/mca_coll_$odd.so\"\n"
                          "show() { mcaload \"$@\" --path \"$odd\" coll_sm_label=\"$odd\"; }\n";
    const char *all = must(SETUP "%s show --list --verbose; show --params; show --list --json\n"
                                 "show --params --json; show --list \"$odd\" 2>&1 || true",
                           hostile);
    assert_lacks(all, "\x1b");
    assert_lacks(all, "\xff");
    assert_string_equal(must(SETUP "%s show --params --json | jq -j '.parameters[] "
                                   "| select(.name == \"coll_sm_label\") | .value'",
                             hostile),
                        "a\x1b[2J\n\"\\\\xff");
}

TEST(the_verbose_version_has_what_a_bug_report_needs_even_with_broken_settings)
{
    assert_quietly("mcaload --version | grep -cE '^mcaload [0-9.]+$'", "1\n");
    const char *report = must(SETUP "echo coll=^sm >$SITE_FILE; mcaload --version --verbose");
    assert_has(report, "sanitizers");
    assert_has(report,
               must("printf 'glibc           %%s,' $(getconf GNU_LIBC_VERSION | cut -c7-)"));
    assert_has(report, "compiler ");
    assert_has(report, formatted("components      %s/lib/mcaload\n", scratch()));
    assert_has(report, formatted("file read       %s/etc/mcaload-mca-params.conf\n", scratch()));
    assert_has(report, formatted("file absent     %s/.mcaload/mca-params.conf\n", scratch()));
    assert_has(report, "coll=^sm, from");
    assert_has(must(SETUP "echo nonsense >$USER_FILE; mcaload --version --verbose"),
               "mca-params.conf:1: \"nonsense\" is not a setting");
}
