# A vendor constructor changes the rounding direction, for every other plugin too.
#
# rules: float-state
# names: libround.so.1 mca_coll_round.so
# global: warning
# local: warning
# options: --probe
# loader: wrong exact

lib libround.so.1 -lm <<'EOF'
#include <fenv.h>
__attribute__((constructor)) static void up(void) { fesetround(FE_UPWARD); }
EOF
echo 'int mca_coll_round_probe(void) { return 0; }' | plugin round lib/libround.so.1 "$RPATH"
plugin exact <<'EOF'
static volatile double tiny = 1e-30;
int mca_coll_exact_probe(void) { return 1 + tiny != 1; }
EOF

bites local 'wrong answer'
