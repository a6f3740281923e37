# A manifest must survive whatever builds the component. Tools that are absent are left out.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/support/assertions.sh"

# survives COMPILER FLAG...: the build is read without loading, then loaded and picked.
survives() {
    echo 'int x;' | "$@" -fPIC -shared -o trial - 2>/dev/null || { echo "no $*"; return; }
    "$@" -I"$SOURCE_DIR/include" -DFRAMEWORK=coll -DNAME=sm -DPRIORITY=30 -Wall -Wextra -Werror \
        -fPIC -shared -o built/mca_coll_sm.so "$FIXTURES/host/puppet.c"
    for step in true 'strip --strip-all'; do
        $step built/mca_coll_sm.so
        mcaload --params --path built >params
        [ "$(grep -c ^coll_sm_ params)" = 10 ] || fail "lost by $* $step"
        grep -qx 'coll_sm_chunk = 64k (65536)' params
    done
    case $* in *sanitize*) ;; *) equal "$(./host mcaload etc built)" sm ;; esac
    survived=yes
}

# survives_compilers C CXX
survives_compilers() {
    c=$1 cxx=$2 survived=no
    need "$c"
    program host <"$FIXTURES/host/pick.c"
    mkdir built
    set -- -Wpedantic -O2 -flto -ffunction-sections -fdata-sections -Wl,--gc-sections
    for linker in bfd gold lld; do
        lto=-flto
        [ "$c$linker" != gcclld ] || lto=-fno-lto # lld cannot link GCC's LTO
        survives "$c" -x c -std=c11 "$@" $lto -fuse-ld=$linker
    done
    survives "$cxx" -x c++ -std=c++11 "$@"
    survives "$c" -x c -O0 -fsanitize=address
    equal "$survived" yes
}

test_a_manifest_survives_gcc_with_each_linker() { survives_compilers gcc g++; }
test_a_manifest_survives_clang_with_each_linker() { survives_compilers clang clang++; }

# knows_its_parameters FLAG... links main.c with those.
knows_its_parameters() {
    program host "$@" -Wl,--gc-sections -s <main.c
    expect 0 ./host
    occurs 1 "$out" 'coll_sm_fast = "maybe" is not a boolean'
}

test_a_built_in_keeps_its_manifest_in_an_archive_and_under_lto_and_strip() {
    cat >main.c <<'EOF'
#include <mcaload/mcaload.h>
MCALOAD_DECLARE_BUILTIN(coll, sm);
int main(void)
{
    mcaload_context *context;
    mcaload_error error = {"accepted"};
    mcaload_context_new(NULL, &context, &error);
    mcaload_context_add_builtin(context, &mcaload_entry_coll_sm, &error);
    mcaload_context_set(context, "coll_sm_fast", "maybe", &error);
    mcaload_context_free(context);
    puts(error.message);
}
EOF
    set -- -O2 -fdata-sections -I"$SOURCE_DIR/include" -DFRAMEWORK=coll -DNAME=sm -DPRIORITY=3
    $CC "$@" -c "$FIXTURES/host/puppet.c"
    ar rc libsm.a puppet.o
    knows_its_parameters libsm.a
    knows_its_parameters "$@" -flto -no-pie "$FIXTURES/host/puppet.c"
}
