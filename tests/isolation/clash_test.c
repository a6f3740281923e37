/* Names that clash: each component must answer from its own code, whichever is loaded first. */
#include "isolation.h"

static void assert_both_orders(const char *a, const char *b, const char *from_a, const char *from_b)
{
    const char *outputs[] = {host("use %s use %s", a, b), host("use %s use %s", b, a)};
    for (size_t i = 0; i < 2; i++) {
        assert_has(outputs[i], from_a);
        assert_has(outputs[i], from_b);
    }
}

TEST(a_vendor_library_does_not_bind_into_a_sibling)
{
    script("vendor_library; rival_component\n"
           "returning hcoll hcoll_start lib/libhcoll.so.1 $RPATH");
    assert_both_orders("ml", "hcoll", "ml answers 2, local", "hcoll answers 1, local");

    /* The crash of 2015: somebody else has already opened the rival globally. */
    const char *out = host("global plugins/mca_coll_ml.so use hcoll");
    assert_has(out, "hcoll answers 1, namespace");
    assert_has(out, "ml_barrier_setup");
}

TEST(a_shared_dependency_is_opened_before_the_component_that_would_capture_it)
{
    script("vendor_library; rival_component lib/libhcoll.so.1 $RPATH\n"
           "returning hcoll hcoll_start lib/libhcoll.so.1 $RPATH");
    assert_both_orders("ml", "hcoll", "ml answers 2", "hcoll answers 1, local");
    const char *out = host("use ml use hcoll drop ml mapped mca_coll_ml ask hcoll "
                           "drop hcoll mapped libhcoll");
    assert_has(out, "ml answers 2, dependency-first");
    assert_has(out, "ml_barrier_setup");
    assert_has(out, "mca_coll_ml is gone\nhcoll still answers 1\nlibhcoll is gone");

    assert_has(host("set mcaload_verify off set mcaload_isolation local use ml use hcoll"),
               "hcoll answers 2");
    assert_has(host("set coll_ml_isolation local use ml"), "[tree-capture]");
}

TEST(a_name_that_the_host_exports_sends_the_component_to_a_namespace)
{
    script("clashing tree");
    const char *out = host("use tree");
    assert_has(out, "tree answers 1, namespace");
    assert_has(out, "queue_append");
    assert_has(out, "scripted_host");
    assert_lacks(out, "warning");
}

TEST(the_verify_parameter_overrules_a_refusal)
{
    script("clashing tree");
    const char *out = host("set coll_tree_isolation local use tree mapped mca_coll_tree");
    assert_has(out, "tree is refused");
    assert_has(out, "[host-capture]");
    assert_has(out, "mca_coll_tree is gone");

    out = host("set coll_tree_isolation local set mcaload_verify warn use tree");
    assert_has(out, "tree answers 99, local");
    assert_int_equal(count_of(out, "warning: "), 1);
    assert_has(out, "[host-capture]");

    out = host("set coll_tree_isolation local set mcaload_verify off use tree");
    assert_has(out, "tree answers 99, local");
    assert_lacks(out, "warning");

    /* It overrules the refusal only: `auto` still isolates. */
    assert_has(host("set mcaload_verify off use tree"), "tree answers 1, namespace");
}

TEST(two_generations_of_a_library_serve_two_components)
{
    script("for n in 5 15; do\n"
           "  echo \"int topo_depth(void) { return $n; }\" | lib libtopo.so.$n\n"
           "  returning v$n topo_depth lib/libtopo.so.$n $RPATH\n"
           "done");
    assert_both_orders("v5", "v15", "v5 answers 5, local", "v15 answers 15, local");
    assert_has(host("global lib/libtopo.so.5 use v15"), "v15 answers 15, namespace");
}

TEST(an_old_library_behind_the_hosts_core_does_not_capture_a_newer_one)
{
    script("for n in 5 15; do\n"
           "  echo \"int topo_depth(void) { return $n; }\" | lib libtopo.so.$n\n"
           "done\n"
           "echo 'int topo_depth(void); static int n;\n"
           "      int core(void) { return n += topo_depth(); }' |\n"
           "  lib libcore.so lib/libtopo.so.5 $RPATH\n"
           "echo 'int core(void), topo_depth(void);\n"
           "      static int answer(void) { return 100 * core() + topo_depth(); }' |\n"
           "  component both lib/libcore.so lib/libtopo.so.15 $RPATH");
    assert_has(host("global lib/libcore.so call core use both"), "both answers 1015, namespace");
}

TEST(the_libz_that_mcaload_needs_does_not_stand_in_the_way_of_a_newer_one)
{
    script("echo 'int deflate_faster(void) { return 3; }' | lib libz.so.1\n"
           "returning zip deflate_faster lib/libz.so.1 $RPATH,--disable-new-dtags");
    assert_has(host("use zip"), "zip answers 3");
}

TEST(two_generations_inside_one_component_are_kept_apart)
{
    script("for n in 1 3; do\n"
           "  echo \"int link_open(void) { return $n; }\" | lib liblink.so.$n\n"
           "  echo \"int link_open(void); int via$n(void) { return link_open(); }\" |\n"
           "    lib libvia$n.so lib/liblink.so.$n $RPATH\n"
           "done\n"
           "echo 'int via1(void), via3(void);\n"
           "      static int answer(void) { return 10 * via1() + via3(); }' |\n"
           "  component net lib/libvia1.so lib/libvia3.so $RPATH");
    assert_has(host("use net"), "net answers 13, dependency-first");
    const char *out = host("set mcaload_isolation namespace use net");
    assert_has(out, "net is refused");
    assert_has(out, "[tree-capture]");
}

TEST(a_library_that_makes_itself_global_captures_nobody)
{
    script("echo '#include <dlfcn.h>\n"
           "int blas_solve(void) { return 1; }\n"
           "__attribute__((constructor)) static void promote(void)\n"
           "{ dlclose(dlopen(\"libfast.so.2\", RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL)); }' |\n"
           "  lib libfast.so.2 -ldl\n"
           "echo 'int blas_solve(void) { return 2; }' | lib libref.so.3\n"
           "returning fast blas_solve lib/libfast.so.2 $RPATH\n"
           "returning ref blas_solve lib/libref.so.3 $RPATH");
    assert_both_orders("fast", "ref", "fast answers 1", "ref answers 2");
    assert_has(host("use fast use ref"), "ref answers 2, namespace");
}

TEST(a_second_library_under_one_soname_needs_an_explicit_namespace)
{
    script("echo 'int xfer_release(void) { return 12; }' | lib site/libxfer.so.0\n"
           "echo 'int xfer_release(void) { return 18; } int xfer_newer(void) { return 19; }' |\n"
           "  lib bundled/libxfer.so.0\n"
           "returning site xfer_release lib/site/libxfer.so.0 $RPATH/site\n"
           "returning bundled xfer_release lib/bundled/libxfer.so.0 $RPATH/bundled\n"
           "returning newer xfer_newer lib/bundled/libxfer.so.0 $RPATH/bundled");
    const char *out = host("use site use bundled");
    assert_has(out, "site answers 12, local");
    assert_has(strstr(out, "bundled is refused"), "another component brought [soname-conflict]");
    out = host("use bundled use site");
    assert_has(out, "bundled answers 18, local");
    assert_has(strstr(out, "site is refused"), "coll_site_isolation=namespace gives it its own");

    out = script("export ASAN_OPTIONS=verify_asan_link_order=0\n"
                 "preloading lib/site/libxfer.so.0 host use bundled use newer");
    assert_has(strstr(out, "warning: "), "[soname-conflict]");
    assert_has(out, "bundled answers 12, local");
    assert_has(strstr(out, "newer is refused"), "lacks xfer_newer [soname-conflict]");

    out = host("set coll_bundled_isolation namespace set coll_newer_isolation namespace "
               "use site use bundled use newer");
    assert_has(out, "site answers 12, local");
    assert_has(out, "bundled answers 18, namespace");
    assert_has(out, "newer answers 19, namespace");
    assert_lacks(out, "warning");
    assert_has(host("set coll_site_isolation namespace use bundled use site"), "site answers 12");
}

TEST(the_systems_copy_may_stand_in_even_if_a_sibling_brought_it)
{
    script("echo 'int xfer_release(void) { return 12; }' | lib site/libxfer.so.0\n"
           "echo 'int xfer_release(void) { return 18; }' | lib bundled/libxfer.so.0\n"
           "returning site xfer_release lib/site/libxfer.so.0\n"
           "returning bundled xfer_release lib/bundled/libxfer.so.0 $RPATH/bundled "
           "-Wl,--disable-new-dtags");
    const char *out = script("searching lib/site host use site use bundled");
    assert_has(strstr(out, "warning: "), "[soname-conflict]");
    assert_has(out, "bundled answers 12, local");
}

TEST(a_class_of_the_hosts_with_the_same_name_does_not_lend_its_vtable)
{
    script("LANGUAGE=c++\n"
           "echo 'struct Config { virtual int a() { return 1; } }; Config *make() { return new "
           "Config; }' | lib libapp.so\n"
           "echo 'struct Config { virtual int x() { return 2; } virtual int y() { return 3; } };\n"
           "      static int answer() { Config own, *volatile p = &own; return p->x(); }' | "
           "component cfg");
    assert_has(
        script(
            "export ASAN_OPTIONS=verify_asan_link_order=0; preloading lib/libapp.so host use cfg"),
        "cfg answers 2, namespace");
}

TEST(a_unique_symbol_is_not_shared_with_a_sibling)
{
    script("LANGUAGE=c++\n"
           "for n in 1 2; do\n"
           "  echo \"inline int &layout_tag() { static int tag = $n; return tag; }\n"
           "        static int answer() { return layout_tag(); }\" | component v$n\n"
           "done");
    assert_both_orders("v1", "v2", "v1 answers 1", "v2 answers 2");
}

TEST(names_that_only_look_alike_are_no_reason_to_isolate)
{
    script("for n in 1 2; do\n"
           "  echo \"DOC_$n { global: doc_get; local: *; };\" > v.map\n"
           "  echo \"int doc_get(void) { return $n; }\" |\n"
           "    lib libdoc$n.so -Wl,--version-script=v.map\n"
           "done\n"
           "echo 'extern char _end[]; int tracer(void) __attribute__((weak)), doc_get(void);\n"
           "  __attribute__((visibility(\"hidden\"))) int queue_append(void) { return 10; }\n"
           "  char *end(void) { return _end; }\n"
           "  static int answer(void) { return tracer ? 0 : queue_append() + doc_get(); }' |\n"
           "  component tidy lib/libdoc2.so $RPATH");
    const char *out = host("global lib/libdoc1.so use tidy");
    assert_has(out, "tidy answers 12, local");
    assert_lacks(out, "warning");
    assert_has(host("global lib/libdoc1.so global lib/libdoc2.so "
                    "set mcaload_isolation namespace use tidy"),
               "tidy answers 12, namespace");
}

TEST(a_loaded_library_is_judged_from_memory_after_its_file_is_replaced)
{
    script("vendor_library; returning hcoll hcoll_start lib/libhcoll.so.1 $RPATH\n"
           "echo 'int ml_barrier_setup(void) { return 2; }' | lib librival.so");
    assert_has(host("global lib/librival.so shell 'rm lib/librival.so; echo > lib/librival.so' "
                    "use hcoll"),
               "hcoll answers 1, namespace");
}

TEST(a_fault_among_loaded_objects_is_not_the_components)
{
    script("echo 'int queue_append(void) { return 1; } int core(void) { return 5; }\n"
           "      int other(void) { return queue_append(); }' | lib libcore.so\n"
           "returning user core lib/libcore.so $RPATH");
    const char *out = host("local lib/libcore.so call other use user");
    assert_has(out, "other gives 99");
    assert_has(out, "user answers 5, local");
}
