# The plugin was built against a newer runtime and needs a version node that the installed library
# of the same soname lacks.
#
# rules: missing-version
# names: RT_2.0 librt_vendor.so.6 mca_coll_fresh.so
# global: error
# local: error
# namespace: error

echo 'RT_1.0 { global: rt_old; local: *; }; RT_2.0 { global: rt_new; } RT_1.0;' > v.map
lib librt_vendor.so.6 -Wl,--version-script=v.map <<'EOF'
int rt_old(void) { return 0; }
int rt_new(void) { return 0; }
EOF
plugin fresh lib/librt_vendor.so.6 "$RPATH" <<'EOF'
int rt_new(void);
int mca_coll_fresh_probe(void) { return rt_new(); }
EOF
echo 'RT_1.0 { global: rt_old; local: *; };' > v.map
lib librt_vendor.so.6 -Wl,--version-script=v.map <<'EOF'
int rt_old(void) { return 0; }
EOF
rm v.map

bites local "RT_2.0' not found"
