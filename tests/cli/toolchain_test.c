/* A manifest must survive whatever builds the component. Tools that are absent are left out. */
#include "support.h"

/* Each build is read without loading, then loaded and picked. lld cannot link GCC's LTO. */
static const char script[] =
    "flags=\"-I$SOURCE_DIR/include -DFRAMEWORK=coll -DNAME=sm -DPRIORITY=30 -Wall -Wextra "
    "-Werror\"\n"
    "program host <$FIXTURES/host/pick.c\n"
    "mkdir built\n"
    "try() {\n"
    "    echo 'int x;' | \"$@\" -fPIC -shared -o trial - 2>/dev/null || { echo \"no $*\"; return; "
    "}\n"
    "    \"$@\" $flags -fPIC -shared -o built/mca_coll_sm.so $FIXTURES/host/puppet.c\n"
    "    for step in true 'strip --strip-all'; do\n"
    "        $step built/mca_coll_sm.so\n"
    "        mcaload --params --path built >params\n"
    "        [ $(grep -c ^coll_sm_ params) = 10 ] || { echo \"lost by $* $step\" >&2; exit 1; }\n"
    "        grep -qx 'coll_sm_chunk = 64k (65536)' params\n"
    "    done\n"
    "    case $* in *sanitize*) ;; *) [ \"$(./host mcaload etc built)\" = sm ] ;; esac\n"
    "    echo \"ok $*\"\n"
    "}\n"
    "lean='-O2 -flto -ffunction-sections -fdata-sections -Wl,--gc-sections'\n"
    "for linker in bfd gold lld; do\n"
    "    case $c$linker in gcclld) extra=-fno-lto ;; *) extra= ;; esac\n"
    "    try $c -x c -std=c11 -Wpedantic $lean $extra -fuse-ld=$linker\n"
    "done\n"
    "try $cxx -x c++ -std=c++11 -Wpedantic $lean\n"
    "try $c -x c -O0 -fsanitize=address\n";

static void try_compilers(const char *c, const char *cxx)
{
    if (sh("command -v %s", c).status != 0) {
        print_message("%s is not installed\n", c);
        skip();
    }
    const char *results = must("c=%s cxx=%s\n%s", c, cxx, script);
    print_message("%s", results);
    assert_has(results, "ok ");
}

TEST(a_manifest_survives_gcc_with_each_linker)
{
    try_compilers("gcc", "g++");
}

TEST(a_manifest_survives_clang_with_each_linker)
{
    try_compilers("clang", "clang++");
}

TEST(a_built_in_keeps_its_manifest_in_an_archive_and_under_lto_and_strip)
{
    write_file("main.c",
               "#include <mcaload/mcaload.h>\n"
               "MCALOAD_DECLARE_BUILTIN(coll, sm);\n"
               "int main(void) {\n"
               "    mcaload_context *context;\n"
               "    mcaload_error error = {\"accepted\"};\n"
               "    mcaload_context_new(NULL, &context, &error);\n"
               "    mcaload_context_add_builtin(context, &mcaload_entry_coll_sm, &error);\n"
               "    mcaload_context_set(context, \"coll_sm_fast\", \"maybe\", &error);\n"
               "    mcaload_context_free(context);\n"
               "    puts(error.message);\n"
               "}\n");
    const char *said = must(
        "flags=\"-O2 -fdata-sections -I$SOURCE_DIR/include -DFRAMEWORK=coll -DNAME=sm "
        "-DPRIORITY=3\"\n"
        "$CC $flags -c $FIXTURES/host/puppet.c; ar rc libsm.a puppet.o\n"
        "program host libsm.a -Wl,--gc-sections -s <main.c; ./host\n"
        "program host $flags -flto -no-pie $FIXTURES/host/puppet.c -Wl,--gc-sections -s <main.c\n"
        "./host");
    assert_int_equal(count_of(said, "coll_sm_fast = \"maybe\" is not a boolean"), 2);
}
