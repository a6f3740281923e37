# A plugin's weak function and weak table meet a sibling's variable and smaller table. Neither can be
# an override.
#
# rules: sibling-capture
# names: hook table mca_coll_weak.so mca_coll_other.so
# global: error
# local: note

plugin other <<'EOF'
int hook = 1;
__attribute__((weak)) char table[4];
int mca_coll_other_probe(void) { return 0; }
EOF
plugin weak <<'EOF'
__attribute__((weak)) int hook(void) { return 0; }
__attribute__((weak)) char table[64];
int mca_coll_weak_probe(void) { return hook() + table[63]; }
EOF

bites global 'killed by signal 11'
safe local
