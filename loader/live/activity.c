#include "live/activity.h"

#include <stdatomic.h>

static atomic_size_t begun, ended;

void activity_begin(void)
{
    begun++;
}

void activity_end(void)
{
    ended++;
}

activity_mark activity_mark_now(void)
{
    /* In this order, work that begins or ends between the two reads counts as under way. */
    const size_t ended_now = ended;
    const size_t begun_now = begun;
    return (activity_mark){.begun = begun_now, .alone = begun_now - ended_now == 1};
}

bool activity_alone_since(const activity_mark *mark)
{
    return mark->alone && begun == mark->begun;
}
