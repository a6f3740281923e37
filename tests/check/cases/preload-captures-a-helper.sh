# A preloaded tool exports a name that a plugin uses for a helper of its own.
#
# rules: host-capture
# names: hash_insert libtool.so mca_coll_tree.so
# global: error
# local: error
# namespace: note
# options: --preload lib/libtool.so

echo 'int hash_insert(void) { return 9; }' | lib libtool.so
plugin tree <<'EOF'
int hash_insert(void) { return 1; }
int mca_coll_tree_probe(void) { return hash_insert() != 1; }
EOF

safe local
PRELOAD=lib/libtool.so bites local 'wrong answer'
