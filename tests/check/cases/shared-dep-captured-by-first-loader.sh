# Two plugins need one vendor library; it is relocated once, in the scope of whichever plugin
# loads it first, so that plugin's export captures the library's internal call for both, even
# under RTLD_LOCAL.
#
# rules: tree-capture
# names: ml_barrier_setup libhcoll.so.1 mca_coll_ml.so
# global: error
# local: error

lib libhcoll.so.1 <<'EOF'
int ml_barrier_setup(void) { return 1; }
int hcoll_start(void) { return ml_barrier_setup(); }
EOF
plugin ml lib/libhcoll.so.1 "$RPATH" <<'EOF'
int ml_barrier_setup(void) { return 2; }
int mca_coll_ml_probe(void) { return ml_barrier_setup() != 2; }
EOF
plugin hcoll lib/libhcoll.so.1 "$RPATH" <<'EOF'
int hcoll_start(void);
int mca_coll_hcoll_probe(void) { return hcoll_start() != 1; }
EOF

bites global 'wrong answer'
bites local 'wrong answer'
