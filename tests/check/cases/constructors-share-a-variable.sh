# One source file is linked into two plugins. Its variable becomes one, but both constructors and both
# destructors run, so the block is freed twice.
#
# rules: sibling-capture
# names: banner mca_coll_a.so mca_coll_b.so
# global: error
# local: note

for each in a b; do
    plugin $each <<EOF
#include <stdlib.h>
char *banner;
__attribute__((constructor)) static void start(void) { banner = malloc(32); }
__attribute__((destructor)) static void stop(void) { free(banner); }
int mca_coll_${each}_probe(void) { return !banner; }
EOF
done

bites global 'killed by signal'
safe local
