# A library calls a function that only the plugin which brings it defines, and a weak default of its
# own that the plugin overrides.
#
# global: none note
# local: none note
# namespace: none note

lib libengine.so.1 <<'EOF'
int on_step(void);
__attribute__((weak)) int step_size(void) { return 1; }
int engine_run(void) { return on_step() + step_size(); }
EOF
plugin driver lib/libengine.so.1 "$RPATH" <<'EOF'
int engine_run(void);
int on_step(void) { return 10; }
int step_size(void) { return 5; }
int mca_coll_driver_probe(void) { return engine_run() != 15; }
EOF

safe global
safe local
