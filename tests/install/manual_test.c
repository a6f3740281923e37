/* The man page and the bash completion say what --help says. */
#include "support.h"

#include <string.h>

#define PAGE "$SOURCE_DIR/docs/mcaload.1"

/* What Tab offers at the end of `mcaload <words>`, sorted, one to a line. */
static const char *offers(const char *words)
{
    write_file("tab", ". \"$SOURCE_DIR/docs/mcaload.bash\"\n"
                      "COMP_WORDS=(mcaload \"$@\") COMP_CWORD=$#\n"
                      "function=$(complete -p mcaload | cut -d ' ' -f 3)\n"
                      "$function mcaload \"${COMP_WORDS[$#]}\" \"${COMP_WORDS[$# - 1]}\"\n"
                      "for offer in \"${COMPREPLY[@]}\"; do echo \"$offer\"; done\n");
    return must("bash tab %s | sort", words);
}

/* The flags that --help lists under the headings that match. */
static const char *flags_under(const char *heading)
{
    return must("mcaload --help | awk '/^[^ ]/ { on = /%s/ } on && /^  --/ { print $1 }' | sort",
                heading);
}

TEST(the_man_page_has_each_flag_with_its_operands_and_no_other)
{
    const char *help = must("mcaload --help | grep '^  --' | cut -c 3-24 | sed 's/ *$//' | sort");
    assert_has(help, "--write-baseline FILE\n");
    assert_string_equal(
        must("sed -nE 's/ Op Ar (.*)/ [\\1]/; s/ Ar / /; s/^[.]It Fl /-/p' " PAGE " | sort"), help);
}

TEST(the_man_page_is_well_formed_and_of_this_release)
{
    assert_has(must("mcaload --version"), must("sed -n 's/^[.]Os //p' " PAGE " | tr '\\n' ."));
    if (sh("command -v mandoc").status != 0) {
        print_message("mandoc is not installed\n");
        skip();
    }
    /* A machine whose clock is behind the page's date would call that a fault. */
    assert_string_equal(sh("mandoc -T lint -W warning " PAGE " 2>&1 | grep -v future").out, "");
}

TEST(completion_offers_the_actions_and_then_the_options_of_each)
{
    const char *actions = flags_under("^Actions");
    assert_has(actions, "--check\n");
    assert_string_equal(offers("''"), actions);
    for (const char *at = actions; *at; at = strchr(at, '\n') + 1) {
        const char *action = formatted("%.*s", (int)strcspn(at, "\n"), at);
        assert_string_equal(offers(formatted("%s -", action)),
                            flags_under(formatted("^With.* %s[,:]", action)));
    }
}

TEST(completion_and_the_man_page_have_the_presets_and_modes_of_the_command)
{
    const char *presets = must("mcaload --check . --preset x 2>&1 | sed 's/.*; //' |"
                               "grep -oE '[a-z]+' | grep -vxE 'the|presets|are|use|or|and' | sort");
    assert_has(presets, "openmpi\n");
    assert_string_equal(offers("--check --preset ''"), presets);
    write_file("values", formatted("%s%s", presets, offers("--check --mode ''")));
    assert_string_equal(must("awk '/^[.]Cm/ { print $2 }' " PAGE " | sort -u"),
                        must("sort values"));
    assert_string_equal(offers("--check --mode = l"), "local\n");
}

TEST(completion_offers_files_frameworks_and_parameters)
{
    must("mkdir 'my plugins'; touch myself");
    assert_string_equal(offers("--check my"), "my plugins\nmyself\n");
    assert_string_equal(offers("--list --path my"), "my plugins\n");
    assert_string_equal(offers("--load ''"), "coll\n");
    assert_string_equal(offers("--path $BUILD_DIR/tests/host/stock --list ''"), "btl\ncoll\n");
    assert_string_equal(offers("--list --mca coll_ml_p"), "coll_ml_priority\n");
}
