# A vendor constructor waits for a device that never answers.
#
# rules: load-timeout
# names: libwait.so.1 mca_coll_wait.so
# global: error
# options: --probe --timeout 1
# loader: died with status 124

lib libwait.so.1 <<'EOF'
#include <unistd.h>
__attribute__((constructor)) static void up(void) { pause(); }
EOF
echo 'int mca_coll_wait_probe(void) { return 0; }' | plugin wait lib/libwait.so.1 "$RPATH"

[ "$(timeout 0.2 "$NAIVE" local plugins/mca_coll_wait.so || echo $?)" = 124 ]
