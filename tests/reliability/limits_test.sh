# Files past a stated limit, or that loop, get a quick refusal within a cap on memory and time.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/reliability/prelude.sh"

is_refused() {
    expect 1 capped_check plugins
    has "$out" "$1"
}

# shellcheck disable=SC2119 # its flags are optional
test_a_huge_file() {
    small_plugin
    truncate -s 16G plugins/mca_coll_p.so
    expect 0 capped_check plugins
    truncate -s +1 plugins/mca_coll_p.so
    is_refused "past mcaload's limit of 16 GiB in a file"
}

# link_to N M copies lib/template.so to lib/lN.so, which then needs lM.so. Both have five digits.
link_to() { LC_ALL=C sed "s/l10000[.]so/l$2.so/" lib/template.so >"lib/l$1.so"; }

test_a_cycle_ends_and_a_chain_may_be_only_so_deep() {
    echo | lib l10000.so
    echo | plugin p lib/l10000.so "$RPATH"
    echo | shared_object lib/template.so lib/l10000.so -Wl,-rpath,\$ORIGIN
    for n in $(seq 10000 10254); do link_to "$n" $((n + 1)); done
    link_to 10255 10000
    expect 0 capped_check plugins
    link_to 10255 10256
    link_to 10256 10000
    is_refused "past mcaload's limit of 256 levels of dependencies"
}

test_too_many_plugins() {
    mkdir plugins
    seq -f plugins/mca_coll_%g.so 0 20000 | xargs touch
    refuses 'limit of 20000 plugins' capped_check plugins
}

test_a_link_that_loops_in_the_search_path() {
    echo | lib libv.so
    echo | plugin p lib/libv.so "$RPATH"
    ln -sf libv.so lib/loop
    ln -sf loop lib/libv.so
    is_refused 'libv.so, which cannot be read: Too many'
    rm -r lib
    ln -s lib lib
    is_refused missing-library
}

test_a_name_that_would_demangle_without_end() {
    symbol=_Z1f1A1BIS_S_E
    for digit in 1 2 3 4 5 6 7 8 9 A B C D E F G H I J K L M N O P Q R S T U V W X Y Z; do
        symbol=${symbol}S0_IS${digit}_S${digit}_E
    done
    echo "int $symbol(void); int g(void) { return $symbol(); }" | plugin p
    expect 0 capped_check plugins
    has "$out" "$symbol"
}

test_libllvm_is_within_the_limits() {
    for library in /usr/lib/*/libLLVM*.so* /usr/lib64/libLLVM*.so*; do
        [ ! -e "$library" ] || break
    done
    [ -e "$library" ] || skip libLLVM
    expect 0 capped_check "$library"
}
