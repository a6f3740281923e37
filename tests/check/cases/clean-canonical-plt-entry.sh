# A non-PIE program takes a library function's address, so its PLT entry is that function's address
# for everyone. The plugin also uses a function of the program.
#
# global: none note
# local: none note

lib libcore.so.1 <<'EOF'
int core_rank(void) { return 3; }
EOF
host -fno-pic -no-pie -rdynamic lib/libcore.so.1 -Wl,-rpath,'$ORIGIN/lib' <<'EOF'
int core_rank(void);
void *host_view(void) { return core_rank; }
EOF
plugin view lib/libcore.so.1 "$RPATH" <<'EOF'
int core_rank(void);
void *host_view(void);
int mca_coll_view_probe(void) { return host_view() != core_rank || core_rank() != 3; }
EOF

safe global
safe local
