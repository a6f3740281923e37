# As vendor-binds-into-sibling, but the vendor's helper is hidden: the name is in both files and only
# one exports it.
#
# global: none note
# local: none note
# namespace: none note

lib libhcoll.so.1 <<'EOF'
__attribute__((visibility("hidden"))) int ml_barrier_setup(void) { return 1; }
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

safe global
safe local
