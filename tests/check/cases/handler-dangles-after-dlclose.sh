# A vendor constructor installs a signal handler and nothing removes it, so after the unselected
# plugin is closed the handler points at unmapped memory.
#
# rules: signal-handler
# names: libpath.so.4 mca_coll_path.so
# global: warning
# local: warning
# options: --probe
# loader: right path

lib libpath.so.4 <<'EOF'
#include <signal.h>
static void on_term(int s) { (void)s; }
__attribute__((constructor)) static void up(void) { signal(SIGTERM, on_term); }
int path_devices(void) { return 0; }
EOF
plugin path lib/libpath.so.4 "$RPATH" <<'EOF'
int path_devices(void);
int mca_coll_path_probe(void) { return path_devices(); }
EOF

safe local
CLOSE=1 bites local 'killed by signal 11'
