# Advice removes nothing that other files need, and names no list that the host lacks.
# shellcheck shell=sh disable=SC2016,SC2119
. "$SOURCE_DIR/tests/check/prelude.sh"

# clashing N [MORE]: a source that calls its own helper.
clashing() { echo "int helper(void) { return $1; } int use$1(void) { return helper(); } ${2:-}"; }

stays() {
    has "$out" 'so it has to stay'
    lacks "$out" 'out of the directory' --skip 'would pass'
}

test_a_plugin_that_nothing_needs_may_be_moved() {
    for n in 1 2; do clashing $n | shared_object plugins/p$n.so; done
    check 1 --host none
    has "$out" 'this would pass with: move p'
}

test_a_plugin_that_other_plugins_link_stays() {
    echo 'int helper(void) { return 2; }' | shared_object plugins/common.so -Wl,-soname,common.so
    clashing 1 | shared_object plugins/one.so
    clashing 1 | shared_object plugins/two.so
    check 1 --host none
    has "$out" 'this would pass with: move common.so'
    echo 'int helper(void) { return 1; }' | shared_object plugins/user.so plugins/common.so '-Wl,-rpath,$ORIGIN'
    check 1 --host none
    stays
}

test_a_library_with_a_release_in_its_soname_stays() {
    for n in 1 2; do clashing $n | shared_object plugins/libp$n.so.1 -Wl,-soname,libp$n.so.1; done
    check 1 --host none
    stays
}

test_a_module_that_a_package_imports_stays() {
    for entry in PyInit_p R_init_p luaopen_p; do
        for n in 1 2; do clashing $n "void $entry$n(void) { }" | shared_object plugins/p$n.so; done
        check 1 --host none --preset none --mode global
        stays
    done
}

test_a_host_without_mcaload_reads_none_of_its_lists() {
    for n in 1 2; do clashing $n | plugin p$n; done
    host </dev/null
    check 1 --host ./host --mode global
    has "$out" 'this would pass with: move mca_coll_p'
    lacks "$out" 'coll=^'
    echo 'int main(void) { return 0; }' | program host -Wl,--no-as-needed
    check 1 --host ./host --mode global
    has "$out" 'this would pass with: coll=^p'
}

test_libibverbs_has_no_list() {
    echo | lib libibverbs.so.1
    echo | shared_object plugins/libsound-rdmav34.so lib/libibverbs.so.1 "$RPATH"
    echo 'int absent(void); int f(void) { return absent(); }' |
        shared_object plugins/libmlx5-rdmav34.so lib/libibverbs.so.1 "$RPATH"
    check 1 --host lib/libibverbs.so.1
    has "$out" 'move libmlx5-rdmav34.so out of the directory'
    lacks "$out" 'verbs='
}
