# One plugin has no RUNPATH for its library, and loads only if the other has brought it.
#
# rules: missing-library
# names: libxfer.so.0 mca_coll_lazy.so tidy
# global: error
# local: error
# namespace: error

echo 'int xfer_release(void) { return 0; }' | lib libxfer.so.0
echo 'int mca_coll_tidy_probe(void) { return 0; }' | plugin tidy lib/libxfer.so.0 "$RPATH"
echo 'int mca_coll_lazy_probe(void) { return 0; }' | plugin lazy lib/libxfer.so.0

bites local 'libxfer.so.0: cannot open'
naive local plugins/mca_coll_tidy.so plugins/mca_coll_lazy.so
