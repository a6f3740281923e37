# The host holds a copy relocation of the right size, so library and plugin bind to the executable
# by design.
#
# global: none note
# local: none note

lib libcore.so.1 <<'EOF'
int world_table[4] = { [3] = 42 };
int world_last(void) { return world_table[3]; }
EOF
host -fno-pic -no-pie lib/libcore.so.1 -Wl,-rpath,'$ORIGIN/lib' <<'EOF'
extern int world_table[4];
int host_peek(void) { return world_table[0]; }
EOF
plugin world lib/libcore.so.1 "$RPATH" <<'EOF'
extern int world_table[];
int mca_coll_world_probe(void) { return world_table[3] != 42; }
EOF

safe global
safe local
