# What makes a finding an error, a warning or a note; and that advice cures when it is followed.
# shellcheck shell=sh disable=SC2016
# shellcheck source=tests/support/assertions.sh
. "$SOURCE_DIR/tests/support/assertions.sh"
# shellcheck source=tests/check/naive.sh
. "$SOURCE_DIR/tests/check/naive.sh"

# verdict [OPTION]... prints the severity and rule of each error and warning, and leaves report.json.
verdict() {
    subject --check plugins --json "$@" >report.json || [ $? = 1 ]
    jq -r '.findings[] | select(.severity != "note") | "\(.severity) \(.rule)"' report.json
}

field() { jq -r ".findings[0] | $1" report.json; }

# The library that the first finding's advice would have preloaded.
advised_preload() { field '[.avoid, .evidence[].text] | join(" ")' | sed -n 's/.*LD_PRELOAD=\([^ ]*\).*/\1/p'; }

lacking() { echo "int absent(void); $1 int idle(void) { return absent(); } int mca_coll_x_probe(void) { return 0; }"; }

test_a_lazily_bound_function_fails_when_called_and_is_still_an_error() {
    host </dev/null
    lacking '' | plugin x -Wl,-z,lazy
    equal "$(verdict --mode local --lazy)" 'error undefined-symbol'
    has "$(field .when)" lazily called
    verdict --mode local >/dev/null
    has "$(field .when)" 'dlopen fails'
}

test_a_lazy_plugin_that_opens_libraries_may_supply_the_function_itself() {
    host </dev/null
    source=$(lacking 'void *dlopen(const char *, int); void *start(void) { return dlopen("libx.so", 0x101); }')
    echo "$source" | plugin x -Wl,-z,lazy -ldl
    equal "$(verdict --mode local --lazy)" 'warning undefined-symbol'
    echo "$source" | plugin x -Wl,-z,now -ldl
    equal "$(verdict --mode local --lazy)" 'error undefined-symbol'
    has "$(field .fix)" '-z lazy'
    has "$(field '.evidence[].text')" '-z now'
}

test_undefined_data_fails_at_once_however_the_host_binds() {
    host </dev/null
    echo 'extern int absent; void *dlopen(); int f(void) { return absent + !dlopen(0, 1); }' | plugin x -ldl
    equal "$(verdict --mode local --lazy)" 'error undefined-symbol'
    has "$(field .when)" 'dlopen fails'
}

extension() {
    host </dev/null
    echo 'int tls_hello(void) { return 0; }' | lib libtls.so.1
    echo 'int base_send(void) { return 0; } int mca_coll_base_probe(void) { return 0; }' |
        plugin base lib/libtls.so.1 "$RPATH"
    echo "int base_send(void), tls_hello(void); int mca_coll_more_probe(void) { return $1; }" | plugin more
}

test_a_plugin_that_extends_another_is_told_the_order_that_works() {
    extension 'base_send() + tls_hello()'
    equal "$(verdict --mode global)" 'warning needs-sibling'
    has "$(field .avoid)" 'load mca_coll_base.so before mca_coll_more.so'
    naive global plugins/mca_coll_base.so plugins/mca_coll_more.so
    has "$(verdict --mode local)" 'error needs-sibling'
}

test_components_with_manifests_keep_no_order() {
    extension 'base_send()'
    plugin more <<'EOF'
#include <mcaload/component.h>
int base_send(void);
static mcaload_result query(void *s, const void *r, mcaload_answer *a, mcaload_reason *w) { return base_send(); }
MCALOAD_MANIFEST(coll, more, "1.0", 1, 20, "More");
MCALOAD_ENTRY(coll, more, NULL, query, NULL, NULL);
EOF
    equal "$(verdict --mode global)" 'error needs-sibling'
}

test_an_advised_preload_is_quoted_for_a_shell() {
    mkdir 'a;b'
    cd 'a;b' || exit
    extension 'tls_hello()'
    verdict --mode global >/dev/null
    has "$(advised_preload)" "'$PWD/"
}

test_a_siblings_library_is_an_error_that_a_preload_cures() {
    extension 'tls_hello()'
    equal "$(verdict --mode global)" 'error needs-sibling'
    bites global 'undefined symbol'
    PRELOAD=$(advised_preload)
    safe local
    lacks "$(verdict --mode global --preload "$PRELOAD")" error
}

test_names_that_nothing_defines_show_a_host_that_may_have_the_rest() {
    extension 'tls_hello()'
    rm host
    equal "$(verdict --mode global)" 'error needs-sibling'
    lacking '' | plugin x
    equal "$(verdict --mode global)" "warning needs-sibling${NL}warning no-host"
}

test_a_plugins_library_in_the_same_directory_need_not_load_alone() {
    host </dev/null
    echo 'int volume(void); int mix(void) { return volume(); }' |
        shared_object plugins/libmixer.so -Wl,-soname,libmixer.so
    echo 'int mix(void); int volume(void) { return 0; } int mca_coll_echo_probe(void) { return mix(); }' |
        plugin echo plugins/libmixer.so '-Wl,-rpath,$ORIGIN'
    naive local plugins/mca_coll_echo.so
    equal "$(verdict --mode local)" ''
}

test_an_entry_point_that_the_host_exports_too_is_cured_without_hiding_it() {
    echo 'int get_entry(void) { return 1; }' | host -rdynamic
    source='int get_entry(void) { return 2; } int mca_coll_layer_probe(void) { return get_entry() != 2; }'
    echo "$source" | plugin layer
    equal "$(verdict --mode local)" 'error host-capture'
    echo "$source" | plugin layer "$(field .fix | sed -n 's/^link [^;]* with \([^;]*\);.*/\1/p')"
    safe local
    equal "$(verdict --mode local)" ''
    has "$(readelf --dyn-syms plugins/mca_coll_layer.so)" get_entry
}

test_a_name_that_another_file_needs_is_not_to_be_hidden() {
    echo 'int blob_read(void) { return 1; }' | host -rdynamic
    echo 'int blob_read(void) { return 2; } int lo_copy(void) { return blob_read(); }' | lib libclient.so.5
    echo 'int blob_read(void); int other(void) { return blob_read(); }' | lib libother.so.1 lib/libclient.so.5 "$RPATH"
    echo 'int mca_coll_link_probe(void) { return 0; }' | plugin link lib/libother.so.1 "$RPATH"
    equal "$(verdict --mode local)" 'error host-capture'
    lacks "$(field .fix)" hide
}

test_an_allocator_that_comes_with_a_plugin_is_to_be_preloaded() {
    LANGUAGE=c++
    lib libpool.so.1 <<'EOF'
#include <cstddef>
alignas(16) static char pool[1 << 16];
static std::size_t used = 16;
void *operator new(std::size_t size) { used += size + 16 - size % 16; return pool + used - (size + 16 - size % 16); }
void operator delete(void *) noexcept { }
void operator delete(void *, std::size_t) noexcept { }
EOF
    echo 'extern "C" int mca_coll_pooled_probe(void) { return 0; }' | plugin pooled lib/libpool.so.1 "$RPATH"
    plugin text -O2 -std=c++11 <<'EOF'
#include <string>
extern "C" int mca_coll_text_probe(void) { std::string line; return line.append(99, '-').empty(); }
EOF
    bites local 'killed by signal'
    equal "$(verdict --mode local)" 'warning tree-capture'
    PRELOAD=$(advised_preload)
    safe local
    equal "$(verdict --mode local --preload "$PRELOAD")" ''
}

# cured_by_preload CASE
cured_by_preload() {
    # shellcheck disable=SC1090
    . "$SOURCE_DIR/tests/check/cases/$1.sh"
    has "$(verdict --mode local)" "$2"
    PRELOAD=$(advised_preload)
    safe local
    lacks "$(verdict --mode local --preload "$PRELOAD")" "$2"
}

test_the_usual_unwinder_is_to_be_preloaded() { cured_by_preload unwinder-ahead-of-libgcc second-unwinder; }
test_an_ifuncs_library_is_to_be_preloaded() { cured_by_preload ifunc-of-a-library-that-is-not-linked early-ifunc; }
test_a_sanitizer_is_to_be_preloaded() { cured_by_preload sanitizer-that-comes-with-a-plugin late-sanitizer; }

test_deepbind_misses_the_programs_copy_and_escapes_its_exports() {
    echo 'extern char **environ; int helper(void) { return !environ; }' | host -fno-pic -no-pie -rdynamic
    echo 'extern char **environ; int helper(void) { return 7; } int f(void) { return helper() + !environ; }' | plugin x
    equal "$(verdict --mode local)" 'error host-capture'
    equal "$(verdict --mode local --deepbind)" 'warning split-copy'
    equal "$(field '.symbols[0].name')" environ
}

test_a_library_that_the_program_links_is_always_global() {
    echo 'int core_log(void) { return 0; }' | lib libcore.so.1
    host lib/libcore.so.1 '-Wl,-rpath,$ORIGIN/lib' </dev/null
    echo 'int core_log(void); int f(void) { return core_log(); }' | plugin x
    equal "$(verdict --mode local)" ''
    equal "$(field .rule)" underlinked
    lacks "$(cat report.json)" Python
}

test_the_layers_of_a_family_are_not_underlinked_to_each_other() {
    for name in mkl_core core; do
        echo 'int serve(void) { return 0; }' | lib lib$name.so.3
        host lib/lib$name.so.3 '-Wl,-rpath,$ORIGIN/lib' </dev/null
        echo 'int serve(void); int f(void) { return serve(); }' | plugin x -Wl,-soname,libmkl_def.so.3
        verdict --mode local >/dev/null
        jq -r '.findings[].rule' report.json >$name.rules
    done
    has "$(cat core.rules)" underlinked
    lacks "$(cat mkl_core.rules)" underlinked
}

test_no_chain_is_shown_twice() {
    echo 'int mix(void) { return 1; } int use(void) { return mix(); }' | lib libmix.so.1
    ln -s lib other
    echo 'int mix(void) { return 2; }' | host -rdynamic
    echo | plugin a lib/libmix.so.1 "$RPATH"
    echo | plugin b lib/libmix.so.1 '-Wl,-rpath,$ORIGIN/../other'
    equal "$(verdict --mode local)" 'error host-capture'
    equal "$(field '.via | length')" 1
}

# As Java's libawt opens the back end that libfontmanager uses.
test_a_linked_sibling_that_opens_files_global_may_supply_the_order() {
    extension 'base_send()'
    for row in '0x102 warning' '2 error'; do
        echo "void *dlopen(const char *, int); void *start(char *name) { return dlopen(name, ${row% *}); }" |
            plugin toolkit -Wl,-soname,mca_coll_toolkit.so -ldl
        echo 'int base_send(void); int f(void) { return base_send(); }' |
            plugin more plugins/mca_coll_toolkit.so '-Wl,-rpath,$ORIGIN'
        equal "$(verdict --mode local)" "${row#* } needs-sibling"
        equal "$(verdict --mode namespace)" 'error needs-sibling'
    done
}

test_a_siblings_name_in_a_string_excuses_nothing() {
    extension 'tls_hello()'
    echo 'int tls_hello(void); char *helper = "mca_coll_base"; int f(void) { return tls_hello(); }' | plugin more
    equal "$(verdict --mode global)" 'error needs-sibling'
}

test_a_library_may_mean_to_replace_what_it_defines_under_anothers_version() {
    echo 'COMMON_1 { global: *; };' >map
    echo 'int config(void) { return 1; } int use(void) { return config(); }' |
        lib liblower.so.1 -Wl,--version-script=map
    upper='int config(void) { return 2; }'
    echo "$upper" | lib libupper.so.1 -Wl,--version-script=map lib/liblower.so.1 "$RPATH"
    echo | plugin x lib/libupper.so.1 lib/liblower.so.1 "$RPATH"
    equal "$(verdict --mode local)" 'warning tree-capture'
    echo "$upper" | lib libupper.so.1 -Wl,--version-script=map
    has "$(verdict --mode local)" 'error tree-capture'
}

# weak_pair DEFINITION USE [FLAG...]: two plugins, in which N is 1 and 2, each expect their own N.
weak_pair() {
    definition=$1 use=$2
    shift 2
    host </dev/null
    for n in 1 2; do
        echo "$definition int mca_coll_p${n}_probe(void) { return $use != N; }" | plugin p$n -DN=$n "$@"
    done
}

test_weak_definitions_that_differ_are_a_warning() {
    weak_pair '__attribute__((weak)) int f(void) { return N; }' 'f()'
    both_orders global | grep -q . || fail 'the loader keeps them apart'
    equal "$(verdict --mode global)" 'warning sibling-capture'
    has "$(field '.evidence[].text')" 'f is weak in both'
    equal "$(verdict --mode local)" ''
    weak_pair '__attribute__((weak)) int f(void) { return N; }' 'f()' -Wl,-Bsymbolic-functions
    safe global
    equal "$(verdict --mode global)" ''
}

# The second name is that of an inline variable in a namespace, which Clang makes weak.
test_weak_variables_are_a_warning_only_if_their_values_differ() {
    for name in v _ZN4acme1vE; do
        weak_pair "__attribute__((weak)) int $name = N;" $name
        both_orders global | grep -q . || fail 'the loader keeps them apart'
        equal "$(verdict --mode global)" 'warning sibling-capture'
        weak_pair "__attribute__((weak)) int $name = 0;" "$name + N"
        equal "$(verdict --mode global)" ''
    done
}

test_inline_functions_are_not_compared() {
    weak_pair '__attribute__((weak)) int _Z1fv(void) { return N; }' '_Z1fv()'
    equal "$(verdict --mode global)" ''
}

test_a_clash_with_libc_is_cured_in_the_other_file_alone() {
    host </dev/null
    for script in '' -Wl,--version-script=map; do
        echo 'X1 { global: *; };' >map
        echo 'int getpagesize(void) { return 0; }' | lib libx.so ${script:+"$script"}
        echo 'int getpagesize(void); int mca_coll_x_probe(void) { return getpagesize(); }' | plugin x lib/libx.so "$RPATH"
        [ -z "$script" ] || break
        equal "$(verdict --mode local)" 'warning shadowed'
        has "$(field .fix)" 'in libx.so, or give that file a version script'
    done
    safe local
    equal "$(verdict --mode local)" ''
}

test_a_plugin_that_needs_a_sibling_itself_is_told_so() {
    host </dev/null
    echo 'int base(void) { return 1; }' | plugin a
    echo 'int base(void); int use(void) { return base(); }' | plugin b
    equal "$(verdict --mode local)" 'error needs-sibling'
    equal "$(field .message)" 'mca_coll_b.so uses the sibling mca_coll_a.so without linking it'
}

# changed OLD NEW USE: the plugin is built against the first definition, and meets the second.
changed() {
    echo "$1" | lib libx.so
    echo "$3" | plugin x lib/libx.so "$RPATH"
    safe local
    equal "$(verdict --mode local)" ''
    echo "$2" | lib libx.so
    both_orders local | grep -q . || fail "this does no harm: $2"
    equal "$(verdict --mode local)" 'error wrong-kind'
    has "$(subject --check plugins)" '[wrong-kind]'
}

test_a_definition_of_another_kind_is_an_error() {
    host </dev/null
    changed '__thread int x = 7;' 'int x = 7;' 'extern __thread int x; int mca_coll_x_probe(void) { return x != 7; }'
    changed 'int x = 7;' '__thread int x = 7;' 'extern int x; int mca_coll_x_probe(void) { return x != 7; }'
    changed 'int x(void) { return 0; }' 'int x = 7;' 'int x(void); int mca_coll_x_probe(void) { return x(); }'
}

