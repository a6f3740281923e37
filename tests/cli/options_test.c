#include "../fixtures/host/settings.h"

TEST(help_names_every_action_and_wins_over_the_rest)
{
    const char *help = must("mcaload --list --help --nonsense");
    assert_string_equal(must("mcaload -h"), help);
    const char *const flags[] = {"--check", "--bindings", "--list", "--params", "--load", "--mca"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        assert_has(help, formatted("\n  %s ", flags[i]));
    assert_string_equal(must("mcaload --help | awk 'length > 80'"), "");
}

TEST(a_setting_has_several_spellings_and_any_position)
{
    assert_quietly("wanted --mca coll sm; wanted -mca coll sm; wanted --mca=coll=sm\n"
                   "wanted --mca coll=sm; wanted --mca coll_han_priority -1 coll=han coll=sm",
                   "sm sm sm sm sm ");
    assert_quietly("mcaload coll=sm --json coll --list | jq -j '.components[0].name'", "sm");
}

TEST(bad_usage_says_what_is_wrong)
{
    assert_refused("mcaload", "give one of --check");
    assert_refused("mcaload --lsit", "there is no option --lsit; did you mean --list?");
    assert_refused("mcaload --list --params", "both actions");
    assert_refused("mcaload --list --strict", "--strict does not apply to --list");
    assert_refused("mcaload --version coll=sm", "NAME=VALUE does not apply to --version");
    assert_refused("mcaload --check", "write --check PATH...");
    assert_refused("mcaload --list coll btl", "\"btl\" is one argument too many");
    assert_refused("mcaload --list --path --json", "--path lacks a value");
    assert_refused("mcaload --list --mca coll", "--mca coll lacks a value");
    assert_refused("mcaload --list --json=yes", "--json takes no value");
    assert_refused("mcaload --check . --mode local --mode=global", "--mode is given twice");
    assert_refused("mcaload --load coll --timeout nan", "--timeout takes seconds");
    assert_refused("mcaload --list --mca 'a b' c", "\"a b\" is not a parameter's name");
    assert_refused("mcaload --list -- a=b", "there is no mca_a=b_*.so");
}

TEST(output_that_cannot_be_written_is_trouble)
{
    assert_refused("mcaload --version >/dev/full",
                   "cannot write to standard output: No space left");
    assert_refused("mcaload --params --json >/dev/full", "cannot write to standard output");
    assert_refused("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; mcaload --list >&4", "Broken pipe");
}
