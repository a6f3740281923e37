/* One test for each habit of ld.so. Each holds --bindings to the real loader, and names the outcome
 * so that the test is known to reach the habit. */
#include "truth.h"

#include <stdlib.h>

#define P "plugins/mca_coll_p.so"
#define VALUE "echo 'int value(void) { return 1; }' | "
#define USER "echo 'int value(void); int use(void) { return value(); }' | "

static const char *value_from(const char *referrer, const char *files)
{
    return definer_of(assert_predicted("local", files), referrer, "value");
}

static bool is_native(void)
{
    return !getenv("TARGET_QEMU");
}

TEST(rpath_is_inherited_unless_the_requester_has_a_runpath)
{
    must(NAIVE VALUE
         "lib deep/libv.so\n" USER "lib libmid.so lib/deep/libv.so\n"
         "echo | plugin p lib/libmid.so \"$RPATH:\\$ORIGIN/../lib/deep\" -Wl,--disable-new-dtags");
    assert_string_equal(value_from("libmid.so", P), "lib/deep/libv.so");
    must(NAIVE USER "lib libmid.so lib/deep/libv.so -Wl,-rpath,/nowhere");
    assert_int_equal(assert_predicted("local", P).refusals, 1);
}

TEST(ld_library_path_comes_after_rpath_and_before_runpath)
{
    must(NAIVE VALUE "lib libv.so; mkdir other; cp lib/libv.so other\n" USER
                     "plugin p lib/libv.so \"$RPATH\"\n" USER
                     "plugin old lib/libv.so \"$RPATH\" -Wl,--disable-new-dtags");
    setenv("LD_LIBRARY_PATH", "/nowhere;other", 1);
    const char *with_runpath = value_from("mca_coll_p.so", P);
    const char *with_rpath = value_from("mca_coll_old.so", "plugins/mca_coll_old.so");
    unsetenv("LD_LIBRARY_PATH");
    assert_string_equal(with_runpath, "other/libv.so");
    assert_string_equal(with_rpath, "lib/libv.so");
}

TEST(the_programs_rpath_serves_every_plugin)
{
    must(NAIVE VALUE "lib libv.so\n" USER "plugin p lib/libv.so\n"
                     "echo | host -Wl,-rpath,'$ORIGIN/lib',--disable-new-dtags");
    assert_string_equal(value_from("mca_coll_p.so", P), "lib/libv.so");
}

TEST(origin_is_the_directory_as_opened)
{
    must(NAIVE VALUE "lib libv.so\n" USER "plugin p lib/libv.so \"$RPATH\"\n"
                     "mkdir -p view/plugins view/lib; cp lib/libv.so view/lib; ln -s ../../" P
                     " view/plugins");
    assert_string_equal(value_from("mca_coll_p.so", "view/" P), "view/lib/libv.so");
}

TEST(lib_and_platform_are_the_loaders_own)
{
    if (!is_native())
        skip();
    must(NAIVE VALUE "lib libv.so\n" USER
                     "plugin p lib/libv.so -Wl,-rpath,'${ORIGIN}/../t/$LIB/$PLATFORM'\n"
                     "for l in lib lib64 lib/$(gcc -print-multiarch); do\n"
                     "    for p in haswell x86_64 aarch64 power9 power10; do mkdir -p t/$l/$p; cp "
                     "lib/libv.so t/$l/$p; done\n"
                     "done");
    assert_has(value_from("mca_coll_p.so", P), "t/lib");
}

TEST(hardware_folders_come_first)
{
    if (!is_native())
        skip();
    must(NAIVE VALUE "lib libv.so\n" USER "plugin p lib/libv.so \"$RPATH\"\n"
                     "mkdir lib/tls; cp lib/libv.so lib/tls");
    assert_has(value_from("mca_coll_p.so", P), "libv.so");
    must("for level in x86-64-v2 x86-64-v3 x86-64-v4 x86-64-v9 power9 power10; do\n"
         "    mkdir -p lib/glibc-hwcaps/$level; cp lib/libv.so lib/glibc-hwcaps/$level\n"
         "done");
    assert_has(value_from("mca_coll_p.so", P), "libv.so");
}

TEST(a_foreign_file_is_skipped_but_a_text_file_ends_the_search)
{
    must(NAIVE VALUE "lib libv.so\n" USER
                     "plugin p lib/libv.so -Wl,-rpath,'$ORIGIN/../first' \"$RPATH\"\n"
                     "mkdir first; cp lib/libv.so first\n"
                     "printf '\\001' | dd of=first/libv.so bs=1 seek=4 conv=notrunc");
    assert_string_equal(value_from("mca_coll_p.so", P), "lib/libv.so");
    must("seq 1000 >first/libv.so");
    assert_int_equal(assert_predicted("local", P).refusals, 1);
}

TEST(nodefaultlib_hides_the_system_directories)
{
    must(NAIVE "echo | plugin p -lresolv");
    assert_int_equal(assert_predicted("local", P).refusals, 0);
    must(NAIVE "echo | plugin p -lresolv -Wl,-z,nodefaultlib");
    assert_int_equal(assert_predicted("local", P).refusals, 1);
}

TEST(one_inode_is_one_object_whatever_its_name)
{
    must(NAIVE "echo 'int value(void) { return 1; } int own(void) { return value(); }' | "
               "shared_object lib/libv.so\n"
               "ln lib/libv.so lib/libw.so\n" USER "plugin p -Llib -lv \"$RPATH\"\n" USER
               "plugin q -Llib -lw \"$RPATH\"");
    assert_string_equal(value_from("mca_coll_q.so", P " plugins/mca_coll_q.so"), "lib/libv.so");
}

TEST(a_filtee_stands_before_its_filter)
{
    must(NAIVE VALUE "lib libreal.so\n" VALUE
                     "lib libv.so -Wl,--filter=libreal.so \"$RPATH\"\n" USER
                     "plugin p lib/libv.so \"$RPATH\"");
    assert_string_equal(value_from("mca_coll_p.so", P), "lib/libreal.so");
    must(NAIVE VALUE "lib libv.so -Wl,--auxiliary=libabsent.so");
    assert_string_equal(value_from("mca_coll_p.so", P), "lib/libv.so");
}

TEST(dependencies_may_form_a_cycle)
{
    must(NAIVE VALUE "lib liba.so\n" USER "lib libb.so lib/liba.so \"$RPATH\"\n" VALUE
                     "lib liba.so lib/libb.so \"$RPATH\"\n"
                     "echo | plugin p lib/liba.so \"$RPATH\"");
    assert_string_equal(value_from("libb.so", P), "lib/liba.so");
}

TEST(section_headers_are_not_needed)
{
    must(NAIVE VALUE "lib libv.so\n" USER "plugin p lib/libv.so \"$RPATH\"\n"
                     "head -c 8 /dev/zero | dd of=lib/libv.so bs=1 seek=40 conv=notrunc\n"
                     "head -c 4 /dev/zero | dd of=lib/libv.so bs=1 seek=60 conv=notrunc\n"
                     "printf '\\377\\377\\377\\177' | dd of=" P " bs=1 seek=40 conv=notrunc");
    assert_string_equal(value_from("mca_coll_p.so", P), "lib/libv.so");
}

TEST(one_name_binds_two_ways_past_a_canonical_plt_entry)
{
    must(
        NAIVE VALUE
        "lib libv.so\n"
        "echo 'int value(void); void *view(void) { return value; }' |\n"
        "    host -fno-pic -no-pie lib/libv.so -Wl,-rpath,'$ORIGIN/lib'\n"
        "echo 'int value(void); void *slot = value; int use(void) { return value(); }' | plugin p");
    assert_predicted("local", P);
    if (is_native())
        assert_string_equal(must("grep -c '\tvalue\t' real.rows"), "2\n");
}

TEST(copied_data_and_thread_local_symbols_bind)
{
    must(NAIVE "echo 'int value = 1; __thread int far, near;' | lib libv.so\n"
               "echo 'extern int value; int view(void) { return value; }' |\n"
               "    host -fno-pic -no-pie lib/libv.so -Wl,-rpath,'$ORIGIN/lib'\n"
               "plugin p lib/libv.so <<'EOF'\n"
               "extern int value; extern __thread int far, near "
               "__attribute__((tls_model(\"initial-exec\")));\n"
               "int use(void) { return value + far + near; }\n"
               "EOF");
    const truth real = assert_predicted("local", P);
    assert_string_equal(definer_of(real, "mca_coll_p.so", "far"), "lib/libv.so");
    assert_string_equal(definer_of(real, "mca_coll_p.so", "near"), "lib/libv.so");
    if (is_native())
        assert_string_equal(definer_of(real, "mca_coll_p.so", "value"), "host");
}

TEST(a_unique_symbol_crosses_local_and_symbolic)
{
    must(NAIVE "LANGUAGE=c++; for each in p q; do\n"
               "    echo 'inline int value; int use() { return value; }' | plugin $each -std=c++17 "
               "-Wl,-Bsymbolic\n"
               "done");
    assert_string_equal(value_from("mca_coll_q.so", P " plugins/mca_coll_q.so"), P);
}

TEST(static_tls_runs_out_for_the_last_to_load)
{
    must(NAIVE "for each in p q r; do plugin $each <<'EOF'\n"
               "static __thread char scratch[700] __attribute__((tls_model(\"initial-exec\")));\n"
               "int use(void) { return scratch[0]++; }\n"
               "EOF\n"
               "done");
    assert_int_equal(assert_predicted("local", "plugins/*.so").refusals, 1);
}

TEST(an_executable_or_a_nodlopen_file_is_refused)
{
    must(NAIVE "echo | plugin p -Wl,-z,nodlopen; echo 'int main(void) { return 0; }' | $CC -xc - "
               "-o plugins/mca_coll_q.so");
    assert_int_equal(assert_predicted("local", "plugins/*.so plugins/absent.so").refusals, 3);
}
