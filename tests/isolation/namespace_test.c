/* Ordinary code works in a namespace, with no help from the host or the component. */
#include "isolation.h"

static const char boundary[] =
    "plugin boundary -I$HERE -pthread -lm -ldl $RPATH < $HERE/boundary_component.c\n";

static const char *cross(const char *how)
{
    return script("run $BUILD_DIR/tests/isolation/boundary_host %s", how);
}

static void assert_crosses(const char *how)
{
    script("%s", boundary);
    assert_string_equal(cross(how), "crossed\n");
}

TEST(memory_is_freed_in_both_directions)
{
    assert_crosses("heap");
}

TEST(errno_is_one_variable)
{
    assert_crosses("errno");
}

TEST(the_environment_is_one_array)
{
    assert_crosses("environ");
}

TEST(buffered_output_keeps_its_order)
{
    script("%s", boundary);
    assert_string_equal(cross("stdio"), "one two three four crossed\n");
}

TEST(thread_keys_do_not_collide)
{
    assert_crosses("keys");
}

TEST(host_threads_call_in)
{
    assert_crosses("host-threads");
}

TEST(threads_made_inside_call_out)
{
    assert_crosses("inner-threads");
}

TEST(either_side_forks_and_the_child_makes_a_namespace)
{
    script("%s mkdir second; cp -r plugins second", boundary);
    assert_string_equal(cross("fork"), "crossed\n");
}

TEST(a_nested_global_dlopen_stays_inside)
{
    script("echo 'int queue_append(void); int nested_answer(void) { return 40 + queue_append(); }'"
           " | lib libnested.so.1");
    assert_crosses("dlopen");
}

TEST(exceptions_are_caught_inside_and_the_namespace_is_used_again)
{
    script("LANGUAGE=c++\n"
           "echo '#include <stdexcept>\n"
           "void fail() { throw std::range_error(\"12345\"); }' | lib libfail.so\n"
           "echo '#include <stdexcept>\n"
           "extern \"C\" int queue_append() { return 1; } void fail();\n"
           "struct guard { int &n; ~guard() { n += 100; } };\n"
           "static int answer() {\n"
           "  int n = queue_append();\n"
           "  try { guard g{n}; fail(); }\n"
           "  catch (const std::exception &e) { n += 10 * (int)std::string(e.what()).size(); }\n"
           "  return n; }' | component thrower lib/libfail.so $RPATH");
    const char *out = host("$(for n in $(seq 20); do echo use thrower drop thrower; done)");
    assert_int_equal(count_of(out, "thrower answers 151, namespace"), 20);
    assert_lacks(out, "warning");

    /* The host has a C++ runtime of its own. */
    assert_has(host("global libstdc++.so.6 use thrower"), "thrower answers 151, namespace");
}

TEST(the_hosts_initialised_library_is_shared_and_held)
{
    script(
        "echo 'int core_state; int core_init(void) { return core_state = 40; }\n"
        "      int core_next(void) { return ++core_state; }' | lib libcore.so.1\n"
        "echo 'extern int core_state; int core_next(void); int queue_append(void) { return 1; }\n"
        "  static int answer(void) { core_state += queue_append(); return core_next(); }' |\n"
        "  component user lib/libcore.so.1 $RPATH");
    const char *ways[] = {"global", "local", "set mcaload_isolation namespace local"};
    for (size_t i = 0; i < 3; i++) {
        const char *out =
            host("%s lib/libcore.so.1 call core_init use user call core_next", ways[i]);
        assert_has(out, "user answers 42, namespace");
        assert_has(out, "core_next gives 43");
    }

    /* A sibling brought the library, and leaves first. */
    script("returning first core_init lib/libcore.so.1 $RPATH");
    assert_has(host("use first use user drop first ask user drop user mapped libcore"),
               "user still answers 44\nlibcore is gone");
}

TEST(thread_local_data_of_a_shared_library_is_explained)
{
    script("echo '__thread int core_slot = 3;' | lib libcore.so.1\n"
           "echo 'extern __thread int core_slot; static int answer(void) { return core_slot; }' |\n"
           "  component user lib/libcore.so.1 $RPATH");
    const char *out = host("local lib/libcore.so.1 set mcaload_isolation namespace use user");
    assert_has(out, "user is refused");
    assert_has(out, "thread-local");
    assert_has(out, "core_slot");
}

TEST(the_real_ucx_runs_inside)
{
    skip_unless(!sh(PRELUDE "echo '#include <ucp/api/ucp.h>' | lib libtrial.so -lucp").status,
                "libucx-dev");
    skip_unless(!THREAD_SANITIZED, "a build without ThreadSanitizer, which UCX's hooks crash");
    script("echo '#include <ucp/api/ucp.h>\n"
           "int queue_append(void) { return 1; }\n"
           "static int answer(void) {\n"
           "  ucp_params_t wish = {.field_mask = UCP_PARAM_FIELD_FEATURES,\n"
           "                       .features = UCP_FEATURE_TAG};\n"
           "  ucp_worker_params_t none = {0}; ucp_context_h context; ucp_worker_h worker;\n"
           "  if (ucp_init(&wish, NULL, &context) != UCS_OK) return -1;\n"
           "  if (ucp_worker_create(context, &none, &worker) != UCS_OK) return -2;\n"
           "  ucp_worker_destroy(worker); ucp_cleanup(context);\n"
           "  return queue_append(); }' | component ucx -lucp");
    const char *out = script("export UCX_TLS=self ASAN_OPTIONS=detect_leaks=0\n"
                             "host use ucx drop ucx use ucx");
    assert_int_equal(count_of(out, "ucx answers 1, namespace"), 2);
}

TEST(fifteen_namespaces_are_used_and_come_back_and_the_next_is_explained)
{
    script("for n in $(seq -w 16); do clashing n$n; done");
    const char *use = "$(seq -f 'use n%02g' 16)", *drop = "$(seq -f 'drop n%02g' 15)";
    const char *out = host("%s %s %s drop n07 use n16", use, drop, use);
    assert_int_equal(count_of(out, "answers 1, namespace"), 31);
    assert_int_equal(count_of(out, "n16 is refused"), 2);
    assert_has(out, "all 15 of glibc's namespaces are in use");
    assert_has(out, "mca_coll_n01.so");
    assert_has(out, "n16 answers 1, namespace");

    /* One that would only be better off in a namespace does without. */
    script("tallying first; tallying second");
    out = host("%s use first use second", use);
    assert_has(out, "[shared-unique]");
    assert_has(out, "second answers 2, local");
}

TEST(a_library_that_pins_itself_loses_only_one_namespace)
{
    script("echo '#include <dlfcn.h>\nint pinned(void) { return 1; }\n"
           "__attribute__((constructor)) static void pin(void)\n"
           "{ dlopen(\"libpinned.so\", RTLD_NOW | RTLD_NODELETE); }' | lib libpinned.so -ldl\n"
           "returning user pinned lib/libpinned.so $RPATH");
    const char *out = host("set mcaload_isolation namespace "
                           "$(for n in $(seq 20); do echo use user drop user; done)");
    assert_int_equal(count_of(out, "user answers 1, namespace"), 20);
    assert_int_equal(count_of(out, "libpinned.so stays mapped"), 1);
}

TEST(contexts_that_load_one_file_share_its_namespace)
{
    script("echo 'int queue_append(void) { return 1; }\n"
           "  static int answer(void) { static int n; return n += queue_append(); }' |\n"
           "  component counter");
    const char *out = host("use counter use counter drop counter ask counter drop counter "
                           "mapped mca_coll_counter mapped mcaload: use counter");
    assert_has(out, "counter answers 2, namespace");
    assert_has(out, "counter still answers 3\nmca_coll_counter is gone\nmcaload: is gone\n"
                    "counter answers 1, namespace");
}
