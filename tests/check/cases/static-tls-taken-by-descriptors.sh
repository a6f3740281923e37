# One plugin's TLS descriptors take room that it could do without, and another's initial-exec TLS,
# which fits by itself, then does not.
#
# rules: static-tls
# names: mca_coll_described.so mca_coll_fixed.so glibc.rtld.nns=8
# global: warning
# local: warning
# namespace: warning

case $($CC -dumpmachine) in x86_64*) dialect=-mtls-dialect=gnu2 ;; *) dialect=-O0 ;; esac
plugin described "$dialect" <<'EOF'
static __thread char scratch[480];
int mca_coll_described_probe(void) { return scratch[0]++; }
EOF
plugin fixed <<'EOF'
static __thread char scratch[1400] __attribute__((tls_model("initial-exec")));
int mca_coll_fixed_probe(void) { return scratch[0]++; }
EOF

bites local 'static TLS block'
GLIBC_TUNABLES=glibc.rtld.nns=8 safe local
