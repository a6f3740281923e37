# dlclose returns 0 but leaves two plugins mapped, one for an STB_GNU_UNIQUE symbol and one for
# DF_1_NODELETE, so a rejected component is never really gone.
#
# rules: never-unloads
# names: _ZZ7countervE1n mca_coll_unique.so mca_coll_nodelete.so
# global: note warning
# local: note warning

plugin nodelete -Wl,-z,nodelete <<'EOF'
int mca_coll_nodelete_probe(void) { return 0; }
EOF
LANGUAGE=c++
plugin unique <<'EOF'
inline int &counter() { static int n; return n; }
extern "C" int mca_coll_unique_probe(void) { return counter()++; }
EOF

CLOSE=1 bites local 'mca_coll_unique.so stays mapped'
CLOSE=1 bites local 'mca_coll_nodelete.so stays mapped'
