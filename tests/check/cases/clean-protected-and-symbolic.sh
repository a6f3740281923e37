# Three plugins export one name, and none has a reference that another could take: one is protected,
# one is linked -Bsymbolic, and one never uses it.
#
# global: none note
# local: none note
# namespace: none note

plugin guarded <<'EOF'
__attribute__((visibility("protected"))) int setup(void) { return 1; }
int mca_coll_guarded_probe(void) { return setup() != 1; }
EOF
plugin symbolic -Wl,-Bsymbolic <<'EOF'
int setup(void) { return 2; }
int mca_coll_symbolic_probe(void) { return setup() != 2; }
EOF
plugin idle <<'EOF'
int setup(void) { return 3; }
int mca_coll_idle_probe(void) { return 0; }
EOF

safe global
safe local
