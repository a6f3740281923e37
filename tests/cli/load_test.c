/* mcaload --load */
#include "../isolation/isolation.h"

static const char plain[] = "echo 'static int answer(void) { return 1; }' | component";

static ran load(const char *arguments)
{
    return sh("mcaload --load coll --path plugins %s", arguments);
}

/* A component whose constructor or destructor does `deed`. */
static void make_troublemaker(const char *name, const char *when, const char *deed)
{
    script("echo '#include <signal.h>\n#include <stdio.h>\n#include <unistd.h>\n"
           "__attribute__((%s)) static void act(void) { %s; }\n"
           "static int answer(void) { return 1; }' | component %s",
           when, deed, name);
}

TEST(each_step_and_the_isolation_are_shown)
{
    script("%s plain; %s unused; vendor_library; rival_component lib/libhcoll.so.1 $RPATH\n"
           "%s sticky -Wl,-z,nodelete",
           plain, plain, plain);
    const ran result = load("coll=^unused coll_plain_isolation=namespace");
    assert_status(result, 0);
    const char *parts[] = {"coll: loading 3 of 4 components",
                           "ml: loaded, dependency-first: otherwise libhcoll.so.1",
                           "libhcoll.so.1 by itself",
                           "plain: loaded, namespace",
                           "  checking ",
                           "  loading ",
                           "  verifying ",
                           "  unloading ",
                           "sticky: loaded, local",
                           "  warning: ",
                           "-z nodelete [never-unloads]",
                           "unused: unwanted",
                           "3 loaded, 0 errors\n"};
    const char *out = result.out;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        assert_has(out, parts[i]);
        out = strstr(out, parts[i]);
    }
}

TEST(a_crash_and_a_hang_are_named_and_the_rest_is_still_loaded)
{
    script("%s a; %s z", plain, plain);
    make_troublemaker("crash", "constructor", "raise(SIGILL)");
    make_troublemaker("exit", "constructor", "_exit(0)");
    make_troublemaker("hang", "constructor", "for (;;) pause()");
    make_troublemaker("late", "destructor", "raise(SIGILL)");
    const ran result = load("--timeout 1");
    assert_status(result, 1);
    assert_has(result.out, "crash: crashed: SIGILL killed the process while loading");
    assert_has(result.out, "[load-crash]; avoid it with coll=^crash");
    assert_has(result.out, "exit: crashed: the process exited with status 0 while loading");
    assert_has(result.out, "hang: timed-out");
    assert_has(result.out, "[load-timeout]");
    assert_has(result.out, "late: crashed: SIGILL killed the process while unloading");
    assert_has(result.out, "2 loaded, 4 errors");
}

TEST(json_holds_the_same_and_a_components_output_stays_text)
{
    script("returning lost nowhere; %s cut; truncate -s 4096 plugins/mca_coll_cut.so", plain);
    make_troublemaker("loud", "constructor", "fprintf(stderr, \"%c[2J%c%c\", 27, 34, 10)");
    assert_status(load("--json > out.json"), 1);
    assert_string_equal(must("jq -r '.schema, (.components[] | [.name, .state, .isolation] | "
                             "join(\" \"))' out.json"),
                        "1\nlost refused \nloud loaded local\ncut failed \n");
    assert_has(must("jq -r '.components[0].reason' out.json"), "[undefined-symbol]");
    assert_string_equal(
        must("jq '.components[].steps[] | select(.level == \"output\").text' out.json"),
        "\"\\u001b[2J\\\"\"\n");
    assert_has(load("").out, "output: \\x1b[2J");
}

TEST(a_missing_framework_or_a_bad_setting_is_trouble)
{
    script("%s plain", plain);
    assert_status(sh("mcaload --load btl --path plugins"), 2);
    const ran result = load("mcaload_verify=maybe");
    assert_status(result, 2);
    assert_has(result.err, "mcaload_verify");
    assert_string_equal(result.out, "");
}
