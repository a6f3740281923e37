# The library's table has shrunk since the host was linked. The library and the plugin stay within
# the host's copy, so only the host can read more than there is.
#
# rules: copy-size
# names: world_table libcore.so.1 host
# global: warning
# local: warning
# namespace: warning

echo 'int world_table[16] = { [15] = 42 };' | lib libcore.so.1
host -fno-pic -no-pie lib/libcore.so.1 -Wl,-rpath,'$ORIGIN/lib' <<'EOF'
extern int world_table[16];
int host_peek(void) { return world_table[15]; }
EOF
echo 'int world_table[4] = { [3] = 42 };' | lib libcore.so.1
plugin world lib/libcore.so.1 "$RPATH" <<'EOF'
extern int world_table[];
int mca_coll_world_probe(void) { return world_table[3] != 42; }
EOF

safe local
