# The host holds a 16-byte copy relocation of a table that has since grown to 64 bytes, so the
# plugin reads past the copy.
#
# rules: copy-size
# names: world_table libcore.so.1 host
# global: error
# local: error

lib libcore.so.1 <<'EOF'
int world_table[4] = { [3] = 42 };
int world_last(void) { return world_table[3]; }
EOF
host -fno-pic -no-pie lib/libcore.so.1 -Wl,-rpath,'$ORIGIN/lib' <<'EOF'
extern int world_table[4];
int host_peek(void) { return world_table[0]; }
EOF
# The library is upgraded; the host is not relinked.
lib libcore.so.1 <<'EOF'
int world_table[16] = { [15] = 42 };
int world_last(void) { return world_table[15]; }
EOF
plugin world lib/libcore.so.1 "$RPATH" <<'EOF'
extern int world_table[];
int mca_coll_world_probe(void) { return world_table[15] != 42; }
EOF

bites global 'wrong answer'
bites local 'wrong answer'
