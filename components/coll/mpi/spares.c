#include "mpi/spares.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Those with the same ranks are in order of serial number, so that the ranks make one choice in
 * whatever order they freed them. Others are in the order of freeing. */
static binding *newest;

static bool have_same_ranks(const channel *a, const channel *b)
{
    return a->transport.ranks == b->transport.ranks &&
           !memcmp(a->transport.job_ranks, b->transport.job_ranks,
                   (size_t)a->transport.ranks * sizeof(int));
}

binding *spares_keep(binding *bound, int64_t most)
{
    pthread_mutex_lock(&lock);
    binding **place = &newest;
    for (binding *each = newest; each; each = each->next)
        if (each->serial > bound->serial && have_same_ranks(each->link, bound->link))
            place = &each->next;
    bound->next = *place;
    *place = bound;
    for (place = &newest; *place && most > 0; most--)
        place = &(*place)->next;
    binding *surplus = *place;
    *place = NULL;
    pthread_mutex_unlock(&lock);
    return surplus;
}

binding *spares_take(const channel *link)
{
    pthread_mutex_lock(&lock);
    binding **place = &newest;
    while (*place && link && !have_same_ranks((*place)->link, link))
        place = &(*place)->next;
    binding *taken = *place;
    if (taken)
        *place = taken->next;
    pthread_mutex_unlock(&lock);
    return taken;
}
