# Eight bytes of initial-exec TLS, aligned more strictly than the threads' blocks are.
#
# rules: static-tls
# names: mca_coll_wide.so 128
# global: error
# local: error
# namespace: error

plugin wide <<'EOF'
static __thread char scratch[8] __attribute__((tls_model("initial-exec"), aligned(128)));
int mca_coll_wide_probe(void) { return scratch[0]++; }
EOF

bites local 'static TLS block'
