/* Counts activities: loads, unloads and views, during which mcaload holds handles that no published
 * entry owns. An object that stays mapped meanwhile proves nothing about itself. */
#ifndef LIVE_ACTIVITY_H
#define LIVE_ACTIVITY_H

#include <stdbool.h>
#include <stddef.h>

void activity_begin(void);
void activity_end(void);

typedef struct activity_mark {
    size_t begun; /* the caller adds each further activity of its own */
    bool alone;
} activity_mark;

/* Returns a mark for activity_alone_since(). The caller must be inside exactly one activity. */
activity_mark activity_mark_now(void);

/* Returns whether no other activity was under way at the mark, and none has begun since. */
bool activity_alone_since(const activity_mark *mark);

#endif
