# A library that never unloads calls back into the plugin, which therefore stays too.
#
# rules: never-unloads
# names: on_step libengine.so.1 mca_coll_driver.so
# local: note

echo 'int on_step(void); int engine_run(void) { return on_step(); }' | lib libengine.so.1 -Wl,-z,nodelete
plugin driver lib/libengine.so.1 "$RPATH" <<'EOF'
int on_step(void) { return 0; }
int mca_coll_driver_probe(void) { return 0; }
EOF

CLOSE=1 bites local 'mca_coll_driver.so stays mapped'
