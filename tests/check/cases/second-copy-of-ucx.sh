# A plugin brings a renamed copy of UCX's hooking library, which writes over the host's hook.
#
# rules: hook-conflict
# names: libucm-private.so.0 libucm.so.0
# global: error
# local: error

# ucm SONAME MARK makes a library that has the name by which UCX's is known, and hooks gethostid.
ucm() {
    echo 'void ucm_bistro_patch(void) {}' |
        lib "$1" -O2 -DMARK="$2" "$SOURCE_DIR/tests/isolation/fixtures/hooking.c"
}

ucm libucm.so.0 11
ucm libucm-private.so.0 22
host lib/libucm.so.0 -Wl,-rpath,"$PWD/lib" </dev/null
plugin ucx lib/libucm-private.so.0 "$RPATH" <<'EOF'
#include <unistd.h>
int mca_coll_ucx_probe(void) { return gethostid() != 11; }
EOF

bites local 'wrong answer'
