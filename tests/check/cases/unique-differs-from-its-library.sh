# A plugin and the library that it links were built from different versions of one header.
#
# rules: shared-unique
# names: _ZZ10layout_tagvE3tag libreg.so.1 mca_coll_new.so
# global: warning
# namespace: warning

LANGUAGE=c++
lib libreg.so.1 <<'EOF'
inline int &layout_tag() { static int tag = 1; return tag; }
int library_tag() { return layout_tag(); }
EOF
plugin new lib/libreg.so.1 "$RPATH" <<'EOF'
inline int &layout_tag() { static int tag = 2; return tag; }
int library_tag();
extern "C" int mca_coll_new_probe(void) { return layout_tag() != 2 || library_tag() != 1; }
EOF

bites local 'wrong answer'
