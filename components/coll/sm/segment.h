/* Memory that all ranks of a communicator map.
 *
 * It is a memfd of rank 0, which the others open through /proc. So it has no name that a kill could
 * leave behind, only the same user can reach it, and core files include it by default. */
#ifndef COLL_SEGMENT_H
#define COLL_SEGMENT_H

#include "common/team.h"

typedef struct segment {
    void *memory; /* zeroed at first, and aligned to a page */
    struct segment_header *header;
    size_t mapped_bytes;
    bool borrowed; /* the mapping is rank 0's, shared by the ranks in its process */
    int cores;     /* that the ranks may run on, all together */
} segment;

/* Collective, and it finishes its exchanges whatever fails. The memory may be used only if every
 * rank accepted. Call segment_leave() in any case. */
mcaload_result segment_join(segment *shared, const team *all, size_t bytes);

/* What this process has mapped. */
typedef struct segment_usage {
    size_t count, bytes;
} segment_usage;
segment_usage segment_usage_now(void);

/* Local. It accepts a zeroed struct. */
void segment_leave(segment *shared);

#endif
