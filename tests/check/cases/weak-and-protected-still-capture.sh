# The first match wins, be it weak or protected, and data can stand in for code.
#
# rules: sibling-capture
# names: pack_bytes unpack_bytes mca_coll_plain.so mca_coll_odd.so data
# global: error
# local: note

plugin odd <<'EOF'
__attribute__((weak)) int pack_bytes(void) { return 2; }
__attribute__((visibility("protected"))) int unpack_bytes = 2;
int mca_coll_odd_probe(void) { return 0; }
EOF
plugin plain <<'EOF'
int pack_bytes(void) { return 1; }
int unpack_bytes(void) { return 1; }
int mca_coll_plain_probe(void) { return pack_bytes() != 1 || unpack_bytes() != 1; }
EOF

bites global 'wrong answer'
safe local
