/* Ordinary hosts get no refusal, no needless namespace and no warning. */
#include "isolation.h"

/* `busy` uses the allocator, stdio, threads, an IFUNC, the vDSO and copied data. `tree` does too,
 * and needs a namespace if the host exports queue_append. */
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
    "  component tree -pthread $FLAGS\n";

static void assert_ordinary(const char *out)
{
    assert_has(out, "busy answers 4, local");
    assert_has(out, "tree answers 5, namespace");
    assert_lacks(out, "warning");
}

static void assert_ordinary_with_preload(const char *library, const char *package)
{
    skip_unless(!*SANITIZE && !ON_OTHER_TARGET, "the system's loader and no sanitizer");
    skip_unless(!*sh("LD_PRELOAD=%s /bin/true", library).err, package);
    assert_ordinary(
        script("%s export LD_PRELOAD=%s CPUPROFILE=profile; host all", components, library));
    script("plugin boundary -I$HERE -pthread -lm -ldl < $HERE/boundary_component.c\n"
           "rm plugins/mca_coll_busy.so plugins/mca_coll_tree.so\n"
           "LD_PRELOAD=%s $BUILD_DIR/tests/isolation/boundary_host inner-threads",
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
    skip_unless(!*SANITIZE || ON_OTHER_TARGET, "a build without a sanitizer");
    script("%s echo '#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdio.h>\n"
           "int fflush(FILE *stream) { puts(\"traced\");\n"
           "  return ((int (*)(FILE *))dlsym(RTLD_NEXT, \"fflush\"))(stream); }' |\n"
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
    skip_unless(!ON_OTHER_TARGET, "the system's loader");
    skip_unless(!*SANITIZE || strstr(SANITIZE, sanitizer), "a build with no other sanitizer");
    skip_unless(
        !sh("echo 'int main(void) { return 0; }' | $CC -fsanitize=%s -x c - && ./a.out", sanitizer)
             .status,
        "that sanitizer's runtime");
    assert_ordinary(script("SANITIZE=${SANITIZE:-%s}; FLAGS=-fsanitize=$SANITIZE; %s"
                           "program sanitized -D_GNU_SOURCE -rdynamic $HERE/scripted_host.c\n"
                           "./sanitized all",
                           sanitizer, components));
}

TEST(host_and_components_are_built_with_address_sanitizer)
{
    assert_ordinary_under("address");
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

TEST(python_loads_mcaload_locally_through_ctypes)
{
    skip_unless(!*SANITIZE && !ON_OTHER_TARGET, "the system's loader and no sanitizer");
    skip_unless(!sh("python3 -c 'import ctypes'").status, "python3");
    const char *out = script("%s echo 'int Py_IsInitialized(void) { return 6; }\n"
                             "  static int answer(void) { return Py_IsInitialized(); }' |\n"
                             "  component snake\n"
                             "python3 $HERE/host.py $BUILD_DIR/lib/libmcaload.so",
                             components);
    assert_string_equal(out, "busy 4 local\nsnake 6 namespace\ntree 5 local\n");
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
    if (!*SANITIZE)
        assert_has(out, "ns_initparse is not global");

    assert_string_equal(
        script("readelf -W --dyn-syms $BUILD_DIR/lib/libmcaload.so | sed 's/\\[<[^]]*]//' |\n"
               "  awk '$5 ~ /GLOBAL|WEAK/ && $7 != \"UND\" && tolower($8) !~ /^mcaload_/'\n"
               "readelf -d $BUILD_DIR/lib/libmcaload.so |\n"
               "  awk '/NEEDED/ && $5 !~ /^.(lib(c|dl|pthread|[a-z]+san)\\.so|ld)/'"),
        "");
}
