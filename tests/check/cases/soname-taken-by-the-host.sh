# The plugin's RUNPATH leads to its own build of a library that the host has already loaded.
#
# rules: soname-conflict
# names: libxfer.so.0 bundled mca_coll_own.so
# global: error
# local: error
# namespace: none note

echo 'int xfer_release(void) { return 12; }' | lib libxfer.so.0
echo 'int xfer_release(void) { return 18; }' | lib bundled/libxfer.so.0
ln -s lib/libxfer.so.0 host
plugin own lib/bundled/libxfer.so.0 "$RPATH/bundled" <<'EOF'
int xfer_release(void);
int mca_coll_own_probe(void) { return xfer_release() != 18; }
EOF

bites local 'wrong answer'
safe namespace
