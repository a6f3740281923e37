/* What cannot run its own code is refused with the finding, and selection goes on. */
#include "isolation.h"

static const char fallback[] =
    "echo 'static int answer(void) { return 7; }' | PRIORITY=1 component basic";

/* Gives the reason. */
static const char *refusal_of(const char *name, const char *before)
{
    script("%s", fallback);
    const char *out = host("%s all mapped mca_coll_%s", before, name);
    assert_has(out, "basic answers 7, local");
    assert_has(out, formatted("mca_coll_%s is gone", name));
    assert_has(out, formatted("%s is refused: ", name));
    return strstr(out, formatted("%s is refused: ", name));
}

TEST(a_symbol_that_only_a_sibling_brings)
{
    script("echo 'int io_timing(void) { return 3; }' | lib libio.so.1\n"
           "returning io io_timing lib/libio.so.1 $RPATH; returning twophase io_timing");
    const char *orders[] = {"set coll_io_priority 20", "set coll_io_priority 5"};
    for (size_t i = 0; i < 2; i++) {
        const char *reason = refusal_of("twophase", orders[i]);
        assert_has(reason, "io_timing");
        assert_true(strstr(reason, "[undefined-symbol]") || strstr(reason, "[needs-sibling]"));
    }
}

TEST(a_library_that_the_runpath_does_not_reach)
{
    script("echo 'int inner(void) { return 7; }' | lib libinner.so.1\n"
           "echo 'int inner(void); int outer(void) { return inner(); }' |\n"
           "  lib libouter.so.1 lib/libinner.so.1\n"
           "returning deep outer lib/libouter.so.1 $RPATH");
    const char *reason = refusal_of("deep", "");
    assert_has(reason, "[missing-library]");
    assert_has(reason, "libinner.so.1");
}

TEST(a_version_that_the_installed_library_lacks)
{
    script("echo 'RT_1 { global: rt_old; local: *; };' > old.map\n"
           "{ cat old.map; echo 'RT_2 { global: rt_new; } RT_1;'; } > new.map\n"
           "echo 'int rt_old(void) { return 1; } int rt_new(void) { return 2; }' > rt.c\n"
           "lib libvendor.so.6 -Wl,--version-script=new.map < rt.c\n"
           "returning fresh rt_new lib/libvendor.so.6 $RPATH\n"
           "lib libvendor.so.6 -Wl,--version-script=old.map < rt.c");
    const char *reason = refusal_of("fresh", "");
    assert_has(reason, "[missing-version]");
    assert_has(reason, "RT_2");
}

TEST(an_unversioned_reference_that_would_get_an_outdated_function)
{
    script("echo 'V1 { global: dev_list; local: *; }; V2 { global: dev_list; } V1;' > v.map\n"
           "echo 'int list_1(void) { return 10; } int list_2(void) { return 11; }\n"
           "  __asm__(\".symver list_1,dev_list@V1; .symver list_2,dev_list@@V2\");' |\n"
           "  lib libdev.so.1 -Wl,--version-script=v.map\n"
           "echo 'int glue;' | lib libglue.so.1 lib/libdev.so.1 $RPATH\n"
           "returning rdma dev_list lib/libglue.so.1 $RPATH");
    const char *reason = refusal_of("rdma", "");
    assert_has(reason, "[old-version]");
    assert_has(reason, "dev_list");
    assert_has(host("set mcaload_verify warn use rdma"), "rdma answers 10");
}

TEST(a_table_that_outgrew_the_hosts_copy)
{
    script("echo 'int world[4] = {[3] = 42};' | lib libcore.so.1\n"
           "echo 'extern int world[]; int peek(void) { return world[0]; }' > peek.c\n"
           "program fixed -D_GNU_SOURCE -fno-pic -no-pie peek.c $HERE/scripted_host.c \\\n"
           "  lib/libcore.so.1 -Wl,-rpath,$PWD/lib < /dev/null\n"
           "echo 'extern int world[]; static int answer(void) { return world[3]; }' |\n"
           "  component world lib/libcore.so.1 $RPATH");
    skip_unless(strstr(script("readelf -rW fixed"), "_COPY"), "a machine with copy relocations");
    assert_has(script("run ./fixed use world"), "world answers 42, local");

    script("echo 'int world[16] = {[15] = 42};' | lib libcore.so.1\n"
           "echo 'extern int world[]; static int answer(void) { return world[15]; }' |\n"
           "  component world lib/libcore.so.1 $RPATH");
    const char *out = script("run ./fixed use world");
    assert_has(out, "world is refused");
    assert_has(out, "[copy-size]");
}

TEST(static_tls_that_no_longer_fits)
{
    script("echo 'static __thread char room[100000] __attribute__((tls_model(\"initial-exec\")));\n"
           "      static int answer(void) { return ++room[0]; }' | component big");
    assert_has(refusal_of("big", ""), "[static-tls]");
}

TEST(static_tls_that_a_sibling_used_up)
{
    script("for name in a b c d e; do\n"
           "  echo 'static __thread char room[900] __attribute__((tls_model(\"initial-exec\")));\n"
           "        static int answer(void) { return ++room[0]; }' | component tls$name\n"
           "done");
    assert_has(host("use tlse"), "tlse answers 1");
    assert_has(refusal_of("tlse", ""), "[static-tls]");
}

TEST(truncated_and_foreign_files_are_skipped_without_a_signal)
{
    script("%s\n"
           "for name in cut foreign narrow; do\n"
           "  echo 'static int answer(void) { return 1; }' | component $name\n"
           "done\n"
           "vendor_library; returning hcoll hcoll_start lib/libhcoll.so.1 $RPATH\n"
           "truncate -s 4096 plugins/mca_coll_cut.so lib/libhcoll.so.1\n"
           "printf '\\053\\000' | dd of=plugins/mca_coll_foreign.so bs=1 seek=18 conv=notrunc\n"
           "printf '\\001' | dd of=plugins/mca_coll_narrow.so bs=1 seek=4 conv=notrunc",
           fallback);
    const char *policies[] = {"refuse", "warn", "off"};
    for (size_t i = 0; i < 3; i++) {
        const char *out = host("set mcaload_verify %s all", policies[i]);
        assert_has(out, "basic answers 7");
        assert_has(out, "cut is skipped");
        assert_has(out, "foreign is skipped");
        assert_has(out, "narrow is skipped");
        assert_has(strstr(out, "hcoll is refused"), "[corrupt-file]");
    }
}

TEST(a_core_library_that_is_not_linked_must_be_global_or_shared)
{
    script("echo 'int core_log(void) { return 4; }' | lib libcore.so.1; returning tcp core_log");
    const char *out = host("global lib/libcore.so.1 use tcp");
    assert_has(out, "tcp answers 4, local");
    assert_has(refusal_of("tcp", "local lib/libcore.so.1"), "core_log");
    assert_has(host("local lib/libcore.so.1 share libcore.so.1 use tcp"),
               "tcp answers 4, namespace");
}

TEST(a_file_without_its_entry_table)
{
    script("echo '#include <mcaload/component.h>\n"
           "MCALOAD_MANIFEST(coll, hollow, \"1\", 1, 10, \"\");' | plugin hollow");
    assert_has(refusal_of("hollow", ""), "mcaload_entry_coll_hollow");
}

TEST(a_component_with_its_own_allocator_gets_no_namespace)
{
    script("echo 'void free(void *memory) { (void)memory; } int queue_append(void) { return 1; }\n"
           "      static int answer(void) { return queue_append(); }' | component greedy");
    const char *reason = refusal_of("greedy", "");
    assert_has(reason, "[host-capture]");
    assert_has(reason, "defines free");
}

TEST(bindings_that_went_wrong_after_the_check_are_caught)
{
    /* The host's log runs between the check and the load, so it can change the process. */
    script("vendor_library; rival_component\n"
           "returning hcoll hcoll_start lib/libhcoll.so.1 $RPATH\n%s",
           fallback);
    const char *steps = "set coll_base_verbose 1 set coll_ml_priority 0 "
                        "when 'hcoll: loading' plugins/mca_coll_ml.so";
    const char *out = host("%s all mapped libhcoll", steps);
    assert_has(strstr(out, "hcoll is refused: after loading"), "ml_barrier_setup");
    assert_has(out, "basic answers 7");
    assert_has(out, "libhcoll is gone");

    out = host("%s set mcaload_verify warn use hcoll", steps);
    assert_has(strstr(out, "warning: "), "after loading");
    assert_has(out, "hcoll answers 2");
}

TEST(a_file_that_somebody_else_loaded_wrongly_is_not_trusted)
{
    script("clashing tree");
    const char *out = host("local plugins/mca_coll_tree.so use tree");
    assert_has(out, "tree answers 1, namespace");
    assert_has(host("local plugins/mca_coll_tree.so set mcaload_isolation local use tree"),
               "[host-capture]");
}
