# One plugin pulls in two generations of a library through two of its dependencies, so no dlopen
# mode can keep them apart.
#
# rules: tree-capture
# names: link_open liblink.so.1 liblink-3.so.200 libverbs.so.1
# global: error
# local: error
# namespace: error

lib liblink.so.1 <<'EOF'
int link_open(void) { return 1; }
EOF
lib liblink-3.so.200 <<'EOF'
int link_open(void) { return 3; }
EOF
lib libfab.so.1 lib/liblink.so.1 "$RPATH" <<'EOF'
int link_open(void);
int fab_gen(void) { return link_open(); }
EOF
lib libverbs.so.1 lib/liblink-3.so.200 "$RPATH" <<'EOF'
int link_open(void);
int verbs_gen(void) { return link_open(); }
EOF
plugin net lib/libfab.so.1 lib/libverbs.so.1 "$RPATH" <<'EOF'
int fab_gen(void), verbs_gen(void);
int mca_coll_net_probe(void) { return fab_gen() != 1 || verbs_gen() != 3; }
EOF

bites global 'wrong answer'
bites local 'wrong answer'
