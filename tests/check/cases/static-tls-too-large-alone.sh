# One plugin's initial-exec TLS exceeds the surplus by itself.
#
# rules: static-tls
# names: mca_coll_big.so 4096
# global: error
# local: error
# namespace: error

plugin big <<'EOF'
__thread char scratch[4096] __attribute__((tls_model("initial-exec")));
int mca_coll_big_probe(void) { return scratch[0]++; }
EOF

bites local 'static TLS block'
GLIBC_TUNABLES=glibc.rtld.optional_static_tls=4608 safe local
