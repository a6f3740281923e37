#include "truth.h"

#include <string.h>

static void make_vendor(const char *kind, const char *body)
{
    must(NAIVE "lib libvendor.so.1 <<'EOF'\n"
               "#include <dlfcn.h>\n#include <signal.h>\n#include <stdio.h>\n#include "
               "<stdlib.h>\n#include <unistd.h>\n"
               "int app_rank(void);\n"
               "static void stay(void) { FILE *f = fopen(\"pids\", \"a\"); fprintf(f, \"%%d\\n\", "
               "getpid()); fclose(f); }\n"
               "__attribute__((%s)) static void run(void) { %s }\n"
               "EOF\n"
               "echo | lib libquiet.so.1; echo | plugin v lib/libvendor.so.1 lib/libquiet.so.1 "
               "\"$RPATH\"; echo | plugin good",
         kind, body);
}

TEST(nothing_runs_without_probe)
{
    make_vendor("constructor", "stay();");
    must("mcaload --check plugins; mcaload --bindings plugins/*; [ ! -e pids ]; mcaload --check "
         "--probe plugins; [ -e pids ]");
}

TEST(a_crash_names_the_plugin_the_library_and_its_last_words)
{
    make_vendor("constructor", "fputs(\"no \\033[1mdevice\\n\", stderr); abort();");
    const ran result = sh("mcaload --check --probe plugins");
    assert_status(result, 1);
    assert_has(result.out,
               "the process dies of SIGABRT while mca_coll_v.so is loaded [load-crash]");
    assert_has(result.out, "/lib/libvendor.so.1\n  output   no \\x1b[1mdevice\n");
    assert_has(result.out, "not initialised");
    assert_has(result.out, "1 error,");
}

TEST(an_exit_in_a_constructor_and_a_crash_in_a_destructor_count)
{
    make_vendor("constructor", "_exit(0);");
    assert_has(sh("mcaload --check --probe plugins").out,
               "exits with status 0 while mca_coll_v.so is loaded");
    make_vendor("constructor", "exit(3);");
    assert_has(sh("mcaload --check --probe plugins").out, "/lib/libvendor.so.1\n");
    make_vendor("destructor", "raise(SIGSEGV);");
    const char *report = sh("mcaload --check --probe plugins").out;
    assert_has(report, "dies of SIGSEGV while mca_coll_v.so is unloaded");
    assert_has(report, "in a destructor of");
}

TEST(a_constructor_that_needs_the_program_is_not_blamed)
{
    make_vendor("constructor", "app_rank();");
    must(NAIVE "echo 'int app_rank(void) { return 0; }' | host -rdynamic");
    const char *report = must("mcaload --check --probe plugins --host host");
    assert_has(report, "probed   1 of 2");
    assert_has(report, "not mca_coll_v.so:");
}

TEST(a_library_that_a_constructor_opens_globally_joins_the_rules)
{
    make_vendor("constructor", "dlopen(\"lib/libblas.so\", RTLD_NOW | RTLD_GLOBAL);");
    must(NAIVE
         "echo 'int solve(void) { return 1; }' | lib libblas.so\n"
         "echo 'int solve(void) { return 2; } int use(void) { return solve(); }' | plugin good\n"
         "mcaload --check plugins --mode local");
    const ran result = sh("mcaload --check plugins --mode local --probe");
    assert_status(result, 1);
    assert_has(result.out, "loading mca_coll_v.so makes libblas.so global");
    assert_has(result.out, "mca_coll_good.so would call into libblas.so");
}

#define DAEMON                                                                                     \
    "int ready[2]; pipe(ready); char c; if (!fork()) { setsid(); if (fork()) _exit(0); stay(); "   \
    "write(ready[1], &c, 1); for (;;) pause(); } read(ready[0], &c, 1);"
/* After SIGKILL the keeper clears up on its own, one process after another. */
#define ALL_GONE                                                                                   \
    "[ -s pids ]; for pid in $(cat pids); do\n"                                                    \
    "    for try in $(seq 500); do [ -e /proc/$pid ] || break; sleep 0.01; done\n"                 \
    "    [ ! -e /proc/$pid ] || exit 1\n"                                                          \
    "done"

TEST(no_child_outlives_the_command)
{
    make_vendor("constructor", DAEMON);
    must("mcaload --check --probe plugins; [ -s pids ]; [ ! -e /proc/$(cat pids) ]; rm pids");

    make_vendor("constructor", DAEMON "signal(SIGTERM, SIG_IGN); stay(); for (;;) puts(\"busy\");");
    assert_has(sh("mcaload --check --probe --timeout 2 plugins").out, "stalls for over 2 s");
    must(ALL_GONE "; rm pids");

    must("mcaload --check --probe plugins & command=$!\n"
         "until [ \"$(cat pids 2>/dev/null | wc -l)\" = 2 ]; do sleep 0.01; done; kill -9 "
         "$command\n" ALL_GONE);
}
