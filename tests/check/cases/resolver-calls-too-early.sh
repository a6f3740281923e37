# An IFUNC resolver calls exported functions. RTLD_NOW runs it while it fills the slots for calls,
# before it has filled theirs. The linker chooses the order, so there are several of each kind.
#
# rules: load-crash
# names: libpick.so.1 mca_coll_pick.so
# global: error
# local: error
# options: --probe
# loader: died with status

lib libpick.so.1 -Wl,-z,lazy <<'EOF'
static int generic(void) { return 0; }
static void *choose(void);
#define PAIR(n) \
    int has_level##n(void) { return 0; } \
    int kernel##n(void) __attribute__((ifunc("choose"))); \
    int run##n(void) { return kernel##n(); }
PAIR(1) PAIR(2) PAIR(3) PAIR(4)
static void *choose(void) { return has_level1() + has_level2() + has_level3() + has_level4() ? 0 : generic; }
EOF
echo 'int mca_coll_pick_probe(void) { return 0; }' | plugin pick lib/libpick.so.1 "$RPATH"

bites local 'killed by signal'
