# A vendor constructor executes an illegal instruction, so the process dies inside dlopen before
# the component can be asked for its priority.
#
# rules: load-crash
# names: mca_coll_wide.so
# global: error
# local: error
# options: --probe
# loader: died with status
# job: failed-load

lib libwide.so.1 <<'EOF'
__attribute__((constructor)) static void up(void) { __builtin_trap(); }
int wide_ready(void) { return 0; }
EOF
plugin wide lib/libwide.so.1 "$RPATH" <<'EOF'
int wide_ready(void);
int mca_coll_wide_probe(void) { return wide_ready(); }
EOF
plugin basic <<'EOF'
int mca_coll_basic_probe(void) { return 0; }
EOF

bites local 'killed by signal'
