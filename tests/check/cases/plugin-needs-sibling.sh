# A plugin uses a function that only a sibling's dependency defines, so it loads only if that
# sibling was loaded RTLD_GLOBAL before it.
#
# rules: needs-sibling
# names: io_record_timing mca_coll_twophase.so libcommon_io.so.1
# global: error
# local: error
# namespace: error

lib libcommon_io.so.1 <<'EOF'
int io_record_timing(void) { return 0; }
EOF
plugin io lib/libcommon_io.so.1 "$RPATH" <<'EOF'
int io_record_timing(void);
int mca_coll_io_probe(void) { return io_record_timing(); }
EOF
plugin twophase <<'EOF'
int io_record_timing(void);
int mca_coll_twophase_probe(void) { return io_record_timing(); }
EOF

bites global 'undefined symbol'
bites local 'undefined symbol'
