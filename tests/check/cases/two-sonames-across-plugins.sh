# Two plugins link different major versions of one library with unversioned symbols, and the later
# plugin's calls go to the earlier plugin's version.
#
# rules: sibling-capture
# names: topo_depth libtopo.so.5 libtopo.so.15
# global: error
# local: none note warning
# namespace: none note warning

lib libtopo.so.5 <<'EOF'
int topo_depth(void) { return 5; }
EOF
lib libtopo.so.15 <<'EOF'
int topo_depth(void) { return 15; }
EOF
plugin old lib/libtopo.so.5 "$RPATH" <<'EOF'
int topo_depth(void);
int mca_coll_old_probe(void) { return topo_depth() != 5; }
EOF
plugin new lib/libtopo.so.15 "$RPATH" <<'EOF'
int topo_depth(void);
int mca_coll_new_probe(void) { return topo_depth() != 15; }
EOF

bites global 'wrong answer'
safe local
