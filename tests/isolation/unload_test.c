/* A component leaves when it is released, or the log says why it stayed. */
#include "isolation.h"

static const char plain[] = "echo 'static int answer(void) { return 1; }' | component";

static const char *warning_after(const char *name, const char *before)
{
    const char *out = host("%s use %s drop %s mapped mca_coll_%s", before, name, name, name);
    assert_has(out, formatted("mca_coll_%s is mapped", name));
    assert_has(out, formatted("mca_coll_%s.so stays mapped", name));
    return strstr(out, "stays mapped");
}

TEST(a_file_that_two_contexts_hold_leaves_with_the_second_in_silence)
{
    script("%s plain", plain);
    const char *out = host("use plain set mcaload_verify warn use plain drop plain "
                           "mapped mca_coll_plain drop plain mapped mca_coll_plain");
    assert_has(out, "mca_coll_plain is mapped\nmca_coll_plain is gone");
    assert_lacks(out, "warning");
}

TEST(nodelete_is_named)
{
    script("%s sticky -Wl,-z,nodelete", plain);
    assert_has(warning_after("sticky", ""), "-z nodelete");
}

TEST(a_unique_symbol_is_named)
{
    script("tallying unique");
    assert_has(warning_after("unique", ""), "unique symbol tally");
}

TEST(a_library_that_is_bound_to_it_is_named)
{
    script("echo 'int hook(void); int call_hook(void) { return hook(); }' |\n"
           "  lib libsticky.so -Wl,-z,nodelete,-z,now\n"
           "echo 'int call_hook(void); int hook(void) { return 1; }\n"
           "  static int answer(void) { return call_hook(); }' |\n"
           "  component hooked lib/libsticky.so $RPATH");
    const char *warning = warning_after("hooked", "");
    assert_has(warning, "libsticky.so");
    assert_has(warning, "hook");
}

TEST(a_library_that_needs_it_is_named)
{
    script("%s lower; echo 'int x;' | lib libuser.so $PWD/plugins/mca_coll_lower.so", plain);
    assert_has(warning_after("lower", "local lib/libuser.so"), "libuser.so needs it");
}

TEST(another_handle_is_suggested)
{
    script("%s plain", plain);
    assert_has(warning_after("plain", "local plugins/mca_coll_plain.so"), "dlopen");
}

TEST(a_thread_local_destructor_is_suggested)
{
    script("LANGUAGE=c++\n"
           "echo 'namespace { struct tally { int n = 0; ~tally() { n = -1; } }; }\n"
           "  static int answer() { static thread_local tally t; return ++t.n; }' | component tl");
    assert_has(warning_after("tl", ""), "thread_local");
}

TEST(a_signal_handler_that_would_dangle_keeps_its_code_mapped)
{
    script("echo '#include <signal.h>\n#include <unistd.h>\n"
           "static void handle(int number) { (void)number; write(1, \"handled\\\\n\", 8); }\n"
           "__attribute__((constructor)) static void up(void) { signal(SIGUSR1, handle); }\n"
           "int path_devices(void) { return 1; }' | lib libpath.so.4\n"
           "returning path path_devices lib/libpath.so.4 $RPATH");
    const char *out = host("use path drop path");
    assert_has(out, "[signal-handler]");
    assert_has(out, "libpath.so.4");
}

TEST(a_thousand_cycles_leak_nothing)
{
    skip_unless(!THREAD_SANITIZED, "a build without ThreadSanitizer, which counts no memory");
    script("%s plain; clashing tree; vendor_library; rival_component lib/libhcoll.so.1 $RPATH",
           plain);
    /* Freed blocks in malloc's thread cache count as in use, and their number wanders. */
    const char *out =
        script("export GLIBC_TUNABLES=glibc.malloc.tcache_count=0\n"
               "host cycle plain cycle tree cycle ml mapped mca_coll_ mapped mcaload:");
    const char *flat = "mappings +0, descriptors +0, bytes a cycle +0";
    assert_has(out, formatted("plain: answers 1000, %s", flat));
    assert_has(out, formatted("tree: answers 1000, %s", flat));
    assert_has(out, formatted("ml: answers 2000, %s", flat));
    assert_has(out, "mca_coll_ is gone\nmcaload: is gone");
    assert_lacks(out, "warning");
}

TEST(threads_load_and_unload_at_once)
{
    script("%s plain; clashing tree; vendor_library; rival_component lib/libhcoll.so.1 $RPATH",
           plain);
    assert_string_equal(host("crowd plain crowd tree crowd ml mapped mca_coll_"),
                        "plain: 90 turns, answers 90\ntree: 90 turns, answers 90\n"
                        "ml: 90 turns, answers 180\nmca_coll_ is gone\n");
}

TEST(each_step_is_logged_before_it_is_taken)
{
    script("echo '#include <stdio.h>\n"
           "__attribute__((constructor)) static void up(void) { puts(\"constructor\"); }\n"
           "__attribute__((destructor)) static void down(void) { puts(\"destructor\"); }\n"
           "static int answer(void) { return 1; }' | component loud");
    const char *out = host("set coll_base_verbose 1 use loud drop loud");
    const char *steps[] = {"loud: checking",  "loud: loading",   "\nconstructor\n",
                           "loud: verifying", "loud: unloading", "\ndestructor\n"};
    for (size_t i = 0; i < 6; i++) {
        assert_has(out, steps[i]);
        out = strstr(out, steps[i]);
    }
}
