/* Ordinary hosts get no refusal, no needless namespace and no warning. */
#include "isolation.h"

/* `busy` uses the allocator, stdio, threads, an IFUNC, the vDSO and copied data. `tree` does too,
 * and needs a namespace if the host exports queue_append. `usesnew` is C++. */
static const char components[] =
    "cat > busy.c <<'END'\n"
    "#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
    "#include <sys/time.h>\n#include <time.h>\n"
    "extern char **environ;\n"
    "static void *idle(void *memory) { free(memory); return strdup(\"four\"); }\n"
    "static int busy(void) {\n"
    "  pthread_t thread; void *text; struct timeval now;\n"
    "  if (pthread_create(&thread, NULL, idle, malloc(9)) || pthread_join(thread, &text)) "
    "abort();\n"
    "  int n = (int)strlen(text); free(text); fflush(stdout); gettimeofday(&now, NULL);\n"
    "  return environ[0] && time(NULL) ? n : 0; }\n"
    "END\n"
    "{ cat busy.c; echo 'static int answer(void) { return busy(); }'; } |\n"
    "  component busy -pthread $FLAGS\n"
    "{ cat busy.c; echo 'int queue_append(void) { return 1; }\n"
    "  static int answer(void) { return busy() + queue_append(); }'; } |\n"
    "  component tree -pthread $FLAGS\n"
    "echo 'static int answer() { int *p = new int(6), n = *p; delete p; return n; }' |\n"
    "  LANGUAGE=c++ component usesnew $FLAGS\n";

static void assert_ordinary(const char *out)
{
    assert_has(out, "busy answers 4, local");
    assert_has(out, "tree answers 5, namespace");
    assert_has(out, "usesnew answers 6, local");
    assert_lacks(out, "warning");
}

static void assert_ordinary_with_preload(const char *library, const char *package)
{
    skip_unless(!SANITIZED, "a build without a sanitizer");
    skip_unless(!*sh(PRELUDE "preloading %s host", library).err, package);
    assert_ordinary(
        script("%s export CPUPROFILE=profile; preloading %s host all", components, library));
    script("rm plugins/*; plugin boundary -I$HERE -pthread -lm -ldl < $HERE/boundary_component.c\n"
           "preloading %s run $BUILD_DIR/tests/isolation/boundary_host inner-threads",
           library);
}

TEST(jemalloc_is_preloaded)
{
    assert_ordinary_with_preload("libjemalloc.so.2", "libjemalloc2");
}

TEST(tcmalloc_and_its_profiler_are_preloaded)
{
    assert_ordinary_with_preload("libtcmalloc_and_profiler.so.4", "libgoogle-perftools4");
}

TEST(a_preloaded_profiler_sees_calls_from_every_namespace)
{
    skip_unless(!SANITIZED, "a build without a sanitizer");
    script("%s echo '#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdio.h>\n"
           "char *strdup(const char *text) { if (!__builtin_strcmp(text, \"four\")) "
           "puts(\"traced\");\n"
           "  return ((char *(*)(const char *))dlsym(RTLD_NEXT, \"strdup\"))(text); }' |\n"
           "  lib libtrace.so -ldl",
           components);
    const char *out = script("preloading $PWD/lib/libtrace.so host all");
    assert_ordinary(out);
    assert_int_equal(count_of(out, "traced"), 2);
}

TEST(a_slot_that_a_tool_has_patched_is_no_fault)
{
    script("echo 'int tool_hook(void) { return 8; }' | lib libtool.so\n"
           "component patched -Wl,-z,norelro lib/libtool.so $RPATH < $HERE/patching.c");
    const char *out = host("use patched");
    assert_has(out, "patched answers 8, local");
    assert_lacks(out, "warning");
}

TEST(the_program_is_not_position_independent)
{
    /* Taking these addresses makes canonical PLT entries and copy relocations. */
    assert_ordinary(
        script("%s echo '#include <stdlib.h>\n#include <string.h>\nextern char **environ;\n"
               "void *taken(int n) { void *all[] = {free, strlen, environ}; return all[n]; }' |\n"
               "  program fixed -D_GNU_SOURCE -fno-pic -no-pie -rdynamic $HERE/scripted_host.c\n"
               "run ./fixed all",
               components));
}

static void assert_ordinary_under(const char *sanitizer)
{
    skip_unless(!SANITIZED || strstr(SANITIZE, sanitizer), "a build with no other sanitizer");
    const ran trial = sh(PRELUDE "echo 'int puts(const char *);\n"
                                 " int main(void) { puts(\"ran\"); }' > empty.c\n"
                                 "$CC -fsanitize=%s empty.c && run ./a.out",
                         sanitizer);
    skip_unless(!trial.status && *trial.out, "a runtime of that sanitizer that works here");
    assert_ordinary(script("SANITIZE=${SANITIZE:-%s}; FLAGS=-fsanitize=$SANITIZE; %s"
                           "program sanitized -D_GNU_SOURCE -rdynamic $HERE/scripted_host.c\n"
                           "run ./sanitized all",
                           sanitizer, components));
}

TEST(host_and_components_are_built_with_address_sanitizer)
{
    assert_ordinary_under("address");

    /* What only a namespace points to is no leak. */
    script("echo '#include <stdlib.h>\nvoid *kept; int queue_append(void) { return 1; }\n"
           "  static int answer(void) { kept = malloc(99); return queue_append(); }' |\n"
           "  component keeper -Wl,-z,nodelete");
    assert_has(script("LSAN_OPTIONS=use_stacks=0:use_registers=0 run ./sanitized use keeper"),
               "keeper answers 1, namespace");
}

TEST(host_and_components_are_built_with_thread_sanitizer)
{
    assert_ordinary_under("thread");
}

TEST(cxx_components_share_templates_and_the_standard_library)
{
    script("LANGUAGE=c++\n"
           "echo '#include <iostream>\n#include <memory>\n#include <string>\n"
           "template <class T> T larger(T a, T b) { return a < b ? b : a; }\n"
           "struct shape { virtual ~shape() {} virtual int sides() { return 3; } };\n"
           "static int answer() { std::cout << std::to_string(larger(1, 2)) << std::endl;\n"
           "  return std::make_shared<shape>()->sides(); }' > body.cc\n"
           "component a < body.cc & component b < body.cc; wait $!");
    const char *ways[] = {"use a", "global plugins/mca_coll_a.so"};
    for (size_t i = 0; i < 2; i++) {
        const char *out = host("%s use b shell 'echo selected'", ways[i]);
        assert_has(out, "2\nb answers 3, local");
        assert_true(!strstr(out, "warning") || strstr(out, "warning") > strstr(out, "selected"));
    }
}

TEST(selecting_inside_a_constructor_runs_no_other_out_of_turn)
{
    script("echo 'static int answer(void) { return 1; }' | component plain\n"
           "echo '#define main host_main\n#include \"scripted_host.c\"\n"
           "__attribute__((constructor)) static void up(void)\n"
           "{ host_main(3, (char *[]){\"\", \"use\", \"plain\"}); }' |\n"
           "  lib libearly.so -D_GNU_SOURCE -I$HERE -fvisibility=hidden -L$BUILD_DIR/lib \\\n"
           "    -lmcaload -Wl,-rpath,$BUILD_DIR/lib -pthread -ldl\n"
           "echo 'int puts(const char *);\n"
           "      __attribute__((constructor)) static void up(void) { puts(\"later\"); }' |\n"
           "  lib libmiddle.so lib/libearly.so $RPATH\n"
           "echo 'int top;' | lib libtop.so lib/libmiddle.so $RPATH");
    assert_string_equal(host("local lib/libtop.so"),
                        "plain answers 1, local: nothing captures its references\nlater\n");
}

TEST(python_loads_mcaload_locally_through_ctypes)
{
    skip_unless(!SANITIZED, "a build without a sanitizer");
    skip_unless(!sh(PRELUDE "$PYTHON -c 'import ctypes'").status, "python3");
    const char *out = script("%s echo 'int Py_IsInitialized(void) { return 6; }\n"
                             "  static int answer(void) { return Py_IsInitialized(); }' |\n"
                             "  component snake\n"
                             "$PYTHON $HERE/host.py $BUILD_DIR/lib/libmcaload.so",
                             components);
    assert_string_equal(out, "busy 4 local\nsnake 6 namespace\ntree 5 local\nusesnew 6 local\n");
}

TEST(linking_mcaload_adds_no_foreign_name_to_the_global_scope)
{
    script("echo 'int crc32(void) { return 1; } int elf_version(void) { return 2; }\n"
           "  static int answer(void) { return crc32() + elf_version(); }' | component sums\n"
           "clashing tree");
    const char *out = host("use tree use sums defined crc32 defined elf_version "
                           "defined ns_initparse defined mcaload_version");
    assert_has(out, "sums answers 3, local");
    assert_has(out, "crc32 is not global\nelf_version is not global\n");
    assert_has(out, "mcaload_version is global");
    if (!SANITIZED)
        assert_has(out, "ns_initparse is not global");

    assert_string_equal(
        script("readelf -W --dyn-syms $BUILD_DIR/lib/libmcaload.so | sed 's/\\[<[^]]*]//' |\n"
               "  awk '$5 ~ /GLOBAL|WEAK/ && $7 != \"UND\" && tolower($8) !~ /^mcaload_/'\n"
               "readelf -d $BUILD_DIR/lib/libmcaload.so |\n"
               "  awk '/NEEDED/ && $5 !~ /^.(lib(c|dl|pthread|[a-z]+san)\\.so|ld)/'"),
        "");
}
