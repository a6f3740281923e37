# A component was renamed as a file only, so the entry symbol that its name promises is not there.
#
# rules: bad-manifest
# names: mca_coll_fast.so mca_coll_ring.so
# global: error
# local: error
# namespace: error

plugin fast <<'EOF'
#include <dlfcn.h>
#include <mcaload/component.h>
MCALOAD_MANIFEST(coll, ring, "1.0", 1, 20, "Ring");
MCALOAD_ENTRY(coll, ring, NULL, NULL, NULL, NULL);
int mca_coll_fast_probe(void) { return !dlsym(NULL, "mcaload_entry_coll_fast"); }
EOF

bites global 'wrong answer'
