# The plugin uses the core library without a DT_NEEDED on it, so it loads only while the core
# library is in the global scope (not from Python or Java, not in a namespace).
#
# rules: underlinked
# names: core_log mca_coll_tcp.so
# global: warning
# local: warning

lib libcore.so.1 <<'EOF'
int core_log(void) { return 0; }
EOF
ln -sf lib/libcore.so.1 host
plugin tcp <<'EOF'
int core_log(void);
int mca_coll_tcp_probe(void) { return core_log(); }
EOF

safe local
HOSTLIB_LOCAL=1 bites local 'undefined symbol'
