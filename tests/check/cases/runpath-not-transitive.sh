# The plugin's DT_RUNPATH finds its direct dependency but is not inherited, so the dependency's
# own dependency in the same directory is not found.
#
# rules: missing-library
# names: libinner.so.1 libouter.so.1 mca_coll_deep.so
# global: error
# local: error
# namespace: error

lib libinner.so.1 <<'EOF'
int inner_value(void) { return 7; }
EOF
lib libouter.so.1 lib/libinner.so.1 <<'EOF'
int inner_value(void);
int outer_value(void) { return inner_value(); }
EOF
plugin deep lib/libouter.so.1 "$RPATH" <<'EOF'
int outer_value(void);
int mca_coll_deep_probe(void) { return outer_value() != 7; }
EOF

bites local 'libinner.so.1: cannot open'
