# A library's TLS has been used dynamically for one plugin when another needs it at a fixed offset.
# It is too large for ld.so to have given it a fixed place unasked.
#
# rules: static-tls
# names: mca_coll_fixed.so libstate.so dynamic LD_PRELOAD=
# global: warning
# local: warning
# namespace: none note

lib libstate.so <<'EOF'
__thread int state[200];
__attribute__((constructor)) static void start(void) { state[0] = 1; }
EOF
plugin dynamic lib/libstate.so "$RPATH" <<'EOF'
extern __thread int state[];
int mca_coll_dynamic_probe(void) { return state[0] != 1; }
EOF
plugin fixed lib/libstate.so "$RPATH" <<'EOF'
extern __thread int state[] __attribute__((tls_model("initial-exec")));
int mca_coll_fixed_probe(void) { return state[0] != 1; }
EOF

bites local 'static TLS block'
PRELOAD=lib/libstate.so safe local
