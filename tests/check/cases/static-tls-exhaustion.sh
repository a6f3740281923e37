# Each plugin has 1000 bytes of initial-exec TLS and loads alone, but together they overflow the
# loader's fixed surplus and the later one is blamed.
#
# rules: static-tls
# names: TLS mca_coll_tlsa.so mca_coll_tlsb.so
# global: warning error
# local: warning error
# namespace: warning error

plugin tlsa <<'EOF'
static __thread char scratch[1000] __attribute__((tls_model("initial-exec")));
int mca_coll_tlsa_probe(void) { return scratch[0]++; }
EOF
plugin tlsb <<'EOF'
static __thread char scratch[1000] __attribute__((tls_model("initial-exec")));
int mca_coll_tlsb_probe(void) { return scratch[0]++; }
EOF

bites local 'static TLS block'
