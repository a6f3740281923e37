# A component was overwritten in place with a build of another priority, which the index of its
# directory does not show.
#
# rules: stale-index
# names: mca_coll_ring.so --write-index
# global: error
# local: error
# loader: has changed in place

ring() {
    plugin ring <<EOF
#include <mcaload/component.h>
static mcaload_result query(void *state, const void *request, mcaload_answer *answer, mcaload_reason *reason)
{
    return MCALOAD_DECLINE;
}
MCALOAD_MANIFEST(coll, ring, "1.0", 1, $1, "Ring");
MCALOAD_ENTRY(coll, ring, NULL, query, NULL, NULL);
int mca_coll_ring_probe(void) { return 0; }
EOF
}

ring 90
mv plugins/mca_coll_ring.so rebuilt
ring 20
mcaload --write-index plugins >/dev/null
cat rebuilt >plugins/mca_coll_ring.so

safe local
