# Two plugins each bundle the same build of a library, so it does not matter which is loaded.
#
# global: none note
# local: none note

lib a/libxfer.so.0 <<'EOF'
int xfer_inner(void) { return 12; }
int xfer_release(void) { return xfer_inner(); }
EOF
cp -r lib/a lib/b
for each in a b; do
    plugin $each lib/$each/libxfer.so.0 "$RPATH/$each" <<EOF
int xfer_release(void);
int mca_coll_${each}_probe(void) { return xfer_release() != 12; }
EOF
done

safe global
safe local
