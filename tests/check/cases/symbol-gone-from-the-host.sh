# The plugin was built for a host that had a function which this one lacks.
#
# rules: undefined-symbol
# names: core_flush mca_coll_stale.so
# global: error
# local: error
# namespace: error

echo 'int core_log(void) { return 0; }' | lib libcore.so.1
ln -s lib/libcore.so.1 host
echo 'int core_flush(void); int mca_coll_stale_probe(void) { return core_flush(); }' | plugin stale

bites global 'undefined symbol: core_flush'
