/* A STAND-IN for the vendor library libhcoll. It has none of that library's code, only its
 * mistake: it exports an internal helper under a name that the component ml uses too. */
#include "demo.h"

typedef struct hcoll_group {
    long ranks;
    long rounds;
} hcoll_group;

const char *ml_coll_hier_barrier_setup(hcoll_group *group)
{
    while (1L << group->rounds < group->ranks)
        group->rounds++;
    return "libhcoll";
}

const char *hcoll_barrier(void)
{
    hcoll_group group = {.ranks = 4};
    return ml_coll_hier_barrier_setup(&group);
}
