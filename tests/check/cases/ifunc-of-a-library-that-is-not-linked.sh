# A library uses another's IFUNC without linking it, and is relocated first. The resolver then reads
# a pointer that is not relocated yet.
#
# rules: early-ifunc
# names: copy_block libuser.so.1 libsimd.so.1
# global: warning
# local: warning

lib libsimd.so.1 <<'EOF'
static int plain(void) { return 0; }
static void *chosen = plain, **volatile choice = &chosen;
static void *resolve(void) { return *choice; }
int copy_block(void) __attribute__((ifunc("resolve")));
EOF
echo 'int copy_block(void); int use(void) { return copy_block(); }' | lib libuser.so.1
echo 'int use(void); int mca_coll_copy_probe(void) { return use(); }' |
    plugin copy lib/libsimd.so.1 lib/libuser.so.1 "$RPATH"

bites local 'killed by signal 11'
