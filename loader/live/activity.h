/* Counts the work during which mcaload holds handles that no published record owns: loads, unloads
 * and views of the process. An object that stays mapped meanwhile proves nothing about itself. */
#ifndef LIVE_ACTIVITY_H
#define LIVE_ACTIVITY_H

#include <stdbool.h>
#include <stddef.h>

void activity_begin(void);
void activity_end(void);

typedef struct activity_mark {
    size_t begun; /* whoever begins more work of their own adds it here */
    bool alone;
} activity_mark;

/* The caller is inside one piece of work. */
activity_mark activity_mark_now(void);

/* Whether no other work was under way at the mark, and none has begun since. */
bool activity_alone_since(const activity_mark *mark);

#endif
