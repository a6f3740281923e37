# A static local of an inline function is STB_GNU_UNIQUE, so two plugins built from different
# header versions share one object even under RTLD_LOCAL.
#
# rules: shared-unique
# names: _ZZ10layout_tagvE3tag mca_coll_v1.so mca_coll_v2.so
# global: warning error
# local: warning error

LANGUAGE=c++
plugin v1 <<'EOF'
inline int &layout_tag() { static int tag = 1; return tag; }
extern "C" int mca_coll_v1_probe(void) { return layout_tag() != 1; }
EOF
plugin v2 <<'EOF'
inline int &layout_tag() { static int tag = 2; return tag; }
extern "C" int mca_coll_v2_probe(void) { return layout_tag() != 2; }
EOF

bites global 'wrong answer'
bites local 'wrong answer'
