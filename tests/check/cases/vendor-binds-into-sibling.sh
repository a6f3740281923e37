# A vendor library calls its own exported helper through the PLT and an earlier sibling plugin
# exports the same name, so the call lands in the sibling.
#
# rules: sibling-capture
# names: ml_barrier_setup libhcoll.so.1 mca_coll_ml.so
# global: error
# local: none note warning
# namespace: none note warning

lib libhcoll.so.1 <<'EOF'
int ml_barrier_setup(void) { return 1; }
int hcoll_start(void) { return ml_barrier_setup(); }
EOF
plugin ml <<'EOF'
int ml_barrier_setup(void) { return 2; }
int mca_coll_ml_probe(void) { return ml_barrier_setup() != 2; }
EOF
plugin hcoll lib/libhcoll.so.1 "$RPATH" <<'EOF'
int hcoll_start(void);
int mca_coll_hcoll_probe(void) { return hcoll_start() != 1; }
EOF

bites global 'wrong answer'
safe local
