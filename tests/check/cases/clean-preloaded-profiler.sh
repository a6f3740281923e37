# A preloaded profiler wraps a function of the host's library, which is what profilers are for.
#
# global: none note
# local: none note
# options: --preload lib/libprof.so

lib libcore.so.1 <<'EOF'
int real_send(void) { return 0; }
__attribute__((weak)) int core_send(void) { return real_send(); }
EOF
lib libprof.so lib/libcore.so.1 "$RPATH" <<'EOF'
int real_send(void);
int core_send(void) { return real_send(); }
EOF
ln -s lib/libcore.so.1 host
plugin tcp lib/libcore.so.1 "$RPATH" <<'EOF'
int core_send(void);
int mca_coll_tcp_probe(void) { return core_send(); }
EOF

PRELOAD=lib/libprof.so safe local
