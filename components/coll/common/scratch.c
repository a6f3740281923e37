#include "common/scratch.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_RESERVED = 8
};

typedef struct pooled {
    scratch area;
    struct pooled *next;
} pooled;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pooled *idle;
static size_t areas, modules;

static bool add_area(void)
{
    pooled *added = malloc(sizeof *added);
    if (!added)
        return false;
    added->next = idle;
    idle = added;
    areas++;
    return true;
}

static pooled *take_idle(void)
{
    pooled *taken = idle;
    idle = taken->next;
    return taken;
}

bool scratch_reserve(void)
{
    pthread_mutex_lock(&lock);
    const bool reserved = areas >= MOST_RESERVED || add_area();
    modules += reserved;
    pthread_mutex_unlock(&lock);
    return reserved;
}

void scratch_unreserve(void)
{
    pthread_mutex_lock(&lock);
    for (modules--; areas > modules && idle; areas--)
        free(take_idle());
    pthread_mutex_unlock(&lock);
}

scratch *scratch_borrow(void)
{
    pthread_mutex_lock(&lock);
    scratch *area = idle || add_area() ? &take_idle()->area : NULL;
    pthread_mutex_unlock(&lock);
    return area;
}

void scratch_return(scratch *area)
{
    pooled *returned = (pooled *)area;
    pthread_mutex_lock(&lock);
    returned->next = idle;
    idle = returned;
    pthread_mutex_unlock(&lock);
}
