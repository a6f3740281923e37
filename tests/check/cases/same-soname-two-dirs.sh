# Each plugin's RUNPATH points at its own copy of one soname, but the loader reuses the copy
# already loaded and never consults the second RUNPATH.
#
# rules: soname-conflict
# names: libxfer.so.0 mca_coll_site.so mca_coll_bundled.so
# global: error
# local: error
# namespace: none note warning

mkdir -p lib/site lib/bundled
lib site/libxfer.so.0 <<'EOF'
int xfer_release(void) { return 12; }
EOF
lib bundled/libxfer.so.0 <<'EOF'
int xfer_release(void) { return 18; }
EOF
plugin site lib/site/libxfer.so.0 "$RPATH/site" <<'EOF'
int xfer_release(void);
int mca_coll_site_probe(void) { return xfer_release() != 12; }
EOF
plugin bundled lib/bundled/libxfer.so.0 "$RPATH/bundled" <<'EOF'
int xfer_release(void);
int mca_coll_bundled_probe(void) { return xfer_release() != 18; }
EOF

bites global 'wrong answer'
bites local 'wrong answer'
