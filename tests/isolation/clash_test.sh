# Names that clash: each component must answer from its own code, whichever is loaded first.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/isolation/prelude.sh"

# in_both_orders A B PART...
in_both_orders() {
    first=$1 second=$2
    shift 2
    drive use "$first" use "$second"
    has "$out" "$@"
    drive use "$second" use "$first"
    has "$out" "$@"
}

two_generations() {
    for n in 5 15; do
        echo "int topo_depth(void) { return $n; }" | lib libtopo.so.$n
    done
}

test_a_vendor_library_does_not_bind_into_a_sibling() {
    vendor_library
    rival_component
    returning hcoll hcoll_start lib/libhcoll.so.1 "$RPATH"
    in_both_orders ml hcoll 'ml answers 2, local' 'hcoll answers 1, local'

    # The crash of 2015: somebody else has already opened the rival globally.
    drive global plugins/mca_coll_ml.so use hcoll
    has "$out" 'hcoll answers 1, namespace' ml_barrier_setup
}

test_a_shared_dependency_is_opened_before_the_component_that_would_capture_it() {
    vendor_library
    rival_component lib/libhcoll.so.1 "$RPATH"
    returning hcoll hcoll_start lib/libhcoll.so.1 "$RPATH"
    in_both_orders ml hcoll 'ml answers 2' 'hcoll answers 1, local'
    drive use ml use hcoll drop ml mapped mca_coll_ml ask hcoll drop hcoll mapped libhcoll
    has "$out" 'ml answers 2, dependency-first' ml_barrier_setup
    has "$out" "mca_coll_ml is gone${NL}hcoll still answers 1${NL}libhcoll is gone"

    drive set mcaload_verify off set mcaload_isolation local use ml use hcoll
    has "$out" 'hcoll answers 2'
    drive set coll_ml_isolation local use ml
    has "$out" '[tree-capture]'
}

test_a_name_that_the_host_exports_sends_the_component_to_a_namespace() {
    clashing tree
    drive use tree
    has "$out" 'tree answers 1, namespace' queue_append scripted_host
    lacks "$out" warning
}

test_the_verify_parameter_overrules_a_refusal() {
    clashing tree
    drive set coll_tree_isolation local use tree mapped mca_coll_tree
    has "$out" 'tree is refused' '[host-capture]' 'mca_coll_tree is gone'

    drive set coll_tree_isolation local set mcaload_verify warn use tree
    has "$out" 'tree answers 99, local' '[host-capture]'
    occurs 1 "$out" 'warning: '

    drive set coll_tree_isolation local set mcaload_verify off use tree
    has "$out" 'tree answers 99, local'
    lacks "$out" warning

    # It overrules the refusal only: `auto` still isolates.
    drive set mcaload_verify off use tree
    has "$out" 'tree answers 1, namespace'
}

test_two_generations_of_a_library_serve_two_components() {
    two_generations
    returning v5 topo_depth lib/libtopo.so.5 "$RPATH"
    returning v15 topo_depth lib/libtopo.so.15 "$RPATH"
    in_both_orders v5 v15 'v5 answers 5, local' 'v15 answers 15, local'
    drive global lib/libtopo.so.5 use v15
    has "$out" 'v15 answers 15, namespace'
}

test_an_old_library_behind_the_hosts_core_does_not_capture_a_newer_one() {
    two_generations
    lib libcore.so lib/libtopo.so.5 "$RPATH" <<'EOF'
int topo_depth(void);
static int n;
int core(void) { return n += topo_depth(); }
EOF
    component both lib/libcore.so lib/libtopo.so.15 "$RPATH" <<'EOF'
int core(void), topo_depth(void);
static int answer(void) { return 100 * core() + topo_depth(); }
EOF
    drive global lib/libcore.so call core set mcaload_isolation namespace use both
    has "$out" 'both answers 1015, namespace'
    # Landing in a library that it links is a warning, which changes nothing unasked.
    drive global lib/libcore.so call core use both
    in_order "$out" 'warning: ' '[shadowed]' 'both answers 1005, local'
}

test_the_libz_that_mcaload_needs_does_not_stand_in_the_way_of_a_newer_one() {
    echo 'int deflate_faster(void) { return 3; }' | lib libz.so.1
    returning zip deflate_faster lib/libz.so.1 "$RPATH,--disable-new-dtags"
    drive use zip
    has "$out" 'zip answers 3'
}

test_two_generations_inside_one_component_are_kept_apart() {
    for n in 1 3; do
        echo "int link_open(void) { return $n; }" | lib liblink.so.$n
        echo "int link_open(void); int via$n(void) { return link_open(); }" |
            lib libvia$n.so lib/liblink.so.$n "$RPATH"
    done
    component net lib/libvia1.so lib/libvia3.so "$RPATH" <<'EOF'
int via1(void), via3(void);
static int answer(void) { return 10 * via1() + via3(); }
EOF
    drive use net
    has "$out" 'net answers 13, dependency-first'
    drive set mcaload_isolation namespace use net
    has "$out" 'net is refused' '[tree-capture]'
}

test_a_library_that_makes_itself_global_captures_nobody() {
    lib libfast.so.2 -ldl <<'EOF'
#include <dlfcn.h>
int blas_solve(void) { return 1; }
__attribute__((constructor)) static void promote(void)
{
    dlclose(dlopen("libfast.so.2", RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL));
}
EOF
    echo 'int blas_solve(void) { return 2; }' | lib libref.so.3
    returning fast blas_solve lib/libfast.so.2 "$RPATH"
    returning ref blas_solve lib/libref.so.3 "$RPATH"
    in_both_orders fast ref 'fast answers 1' 'ref answers 2'
    drive use fast use ref
    has "$out" 'ref answers 2, namespace'
}

test_a_second_library_under_one_soname_needs_an_explicit_namespace() {
    echo 'int xfer_release(void) { return 12; }' | lib site/libxfer.so.0
    echo 'int xfer_release(void) { return 18; } int xfer_newer(void) { return 19; }' |
        lib bundled/libxfer.so.0
    returning site xfer_release lib/site/libxfer.so.0 "$RPATH/site"
    returning bundled xfer_release lib/bundled/libxfer.so.0 "$RPATH/bundled"
    returning newer xfer_newer lib/bundled/libxfer.so.0 "$RPATH/bundled"
    drive use site use bundled
    has "$out" 'site answers 12, local'
    in_order "$out" 'bundled is refused' 'another component brought [soname-conflict]'
    drive use bundled use site
    has "$out" 'bundled answers 18, local'
    in_order "$out" 'site is refused' 'coll_site_isolation=namespace gives it its own'

    ASAN_OPTIONS=verify_asan_link_order=0 \
        expect 0 preloading lib/site/libxfer.so.0 host use bundled use newer
    in_order "$out" 'warning: ' '[soname-conflict]'
    has "$out" 'bundled answers 12, local'
    in_order "$out" 'newer is refused' 'lacks xfer_newer [soname-conflict]'

    drive set coll_bundled_isolation namespace set coll_newer_isolation namespace \
        use site use bundled use newer
    has "$out" 'site answers 12, local' 'bundled answers 18, namespace' 'newer answers 19, namespace'
    lacks "$out" warning
    drive set coll_site_isolation namespace use bundled use site
    has "$out" 'site answers 12'
}

test_the_systems_copy_may_stand_in_even_if_a_sibling_brought_it() {
    echo 'int xfer_release(void) { return 12; }' | lib site/libxfer.so.0
    echo 'int xfer_release(void) { return 18; }' | lib bundled/libxfer.so.0
    returning site xfer_release lib/site/libxfer.so.0
    returning bundled xfer_release lib/bundled/libxfer.so.0 "$RPATH/bundled" -Wl,--disable-new-dtags
    expect 0 searching lib/site host use site use bundled
    in_order "$out" 'warning: ' '[soname-conflict]'
    has "$out" 'bundled answers 12, local'
}

test_a_class_of_the_hosts_with_the_same_name_does_not_lend_its_vtable() {
    LANGUAGE=c++
    lib libapp.so <<'EOF'
struct Config { virtual int a() { return 1; } };
Config *make() { return new Config; }
EOF
    component cfg <<'EOF'
struct Config { virtual int x() { return 2; } virtual int y() { return 3; } };
static int answer() { Config own, *volatile p = &own; return p->x(); }
EOF
    export ASAN_OPTIONS=verify_asan_link_order=0
    expect 0 preloading lib/libapp.so host use cfg
    has "$out" "_ZTV6Config lands in libapp.so"
    # With an older unwinder, a host that has C++ must ask for the namespace.
    case $out in
    *'cannot unwind a stack together'*) has "$out" 'set coll_cfg_isolation=namespace' ;;
    *) has "$out" 'cfg answers 2, namespace' ;;
    esac
}

test_a_unique_symbol_is_shared_with_a_sibling_unless_a_namespace_is_asked_for() {
    LANGUAGE=c++
    for n in 1 2; do
        component v$n <<EOF
inline int &layout_tag() { static int tag = $n; return tag; }
static int answer() { return layout_tag(); }
EOF
    done
    drive use v1 use v2
    in_order "$out" 'v1 answers 1, local' 'warning: ' '[shared-unique]' 'v2 answers 1, local'
    drive use v1 set coll_v2_isolation namespace use v2
    has "$out" 'v1 answers 1' 'v2 answers 2, namespace'
}

test_names_that_only_look_alike_are_no_reason_to_isolate() {
    for n in 1 2; do
        echo "DOC_$n { global: doc_get; local: *; };" >v.map
        echo "int doc_get(void) { return $n; }" | lib libdoc$n.so -Wl,--version-script=v.map
    done
    component tidy lib/libdoc2.so "$RPATH" <<'EOF'
extern char _end[];
int tracer(void) __attribute__((weak)), doc_get(void);
__attribute__((visibility("hidden"))) int queue_append(void) { return 10; }
char *end(void) { return _end; }
static int answer(void) { return tracer ? 0 : queue_append() + doc_get(); }
EOF
    drive global lib/libdoc1.so use tidy
    has "$out" 'tidy answers 12, local'
    lacks "$out" warning
    drive global lib/libdoc1.so global lib/libdoc2.so set mcaload_isolation namespace use tidy
    has "$out" 'tidy answers 12, namespace'
}

test_a_loaded_library_is_judged_from_memory_after_its_file_is_replaced() {
    vendor_library
    returning hcoll hcoll_start lib/libhcoll.so.1 "$RPATH"
    echo 'int ml_barrier_setup(void) { return 2; }' | lib librival.so
    drive global lib/librival.so shell 'rm lib/librival.so; echo >lib/librival.so' use hcoll
    has "$out" 'hcoll answers 1, namespace'
}

test_a_fault_among_loaded_objects_is_not_the_components() {
    lib libcore.so <<'EOF'
int queue_append(void) { return 1; }
int core(void) { return 5; }
int other(void) { return queue_append(); }
EOF
    returning user core lib/libcore.so "$RPATH"
    drive local lib/libcore.so call other use user
    has "$out" 'other gives 99' 'user answers 5, local'
}

# As gfortran builds `common /params/ n` into a library and each of its users.
test_a_fortran_common_block_is_not_split() {
    echo 'int params_; int stored(void) { return params_; }' | lib libphysics.so
    echo 'int params_; int stored(void); static int answer(void) { params_ = 7; return stored(); }' |
        component user lib/libphysics.so "$RPATH"
    drive use user
    has "$out" 'user answers 7, local'
    drive global lib/libphysics.so use user
    has "$out" 'user answers 7, local'
    lacks "$out" warning
}
