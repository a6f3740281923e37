# A -Bsymbolic library writes its own variable, while everybody else reads the program's copy.
#
# rules: split-copy
# names: ranks libworld.so.1 host
# global: warning
# local: warning

echo 'int ranks; void world_start(void) { ranks = 4; }' | lib libworld.so.1 -Wl,-Bsymbolic
echo 'extern int ranks; int peek(void) { return ranks; }' |
    host -fno-pic -no-pie lib/libworld.so.1 -Wl,-rpath,'$ORIGIN/lib'
plugin size lib/libworld.so.1 "$RPATH" <<'EOF'
extern int ranks;
void world_start(void);
int mca_coll_size_probe(void) { world_start(); return ranks != 4; }
EOF

bites local 'wrong answer'
