# A library turned a function into a variable, and a plugin that was built before still calls it.
#
# rules: wrong-kind
# names: core_level libcore.so.1 mca_coll_level.so
# global: error
# local: error
# namespace: error

echo 'int core_level(void) { return 0; }' | lib libcore.so.1
plugin level lib/libcore.so.1 "$RPATH" <<'EOF'
int core_level(void);
int mca_coll_level_probe(void) { return core_level(); }
EOF
echo 'int core_level = 1;' | lib libcore.so.1

bites local 'killed by signal'
