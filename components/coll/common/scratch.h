/* A component's scratch areas, which its modules borrow for the length of a call. Their number
 * follows the threads that are inside a collective, not the communicators that exist. */
#ifndef COLL_SCRATCH_H
#define COLL_SCRATCH_H

#include "common/team.h"

/* Once for each module. Sets an area aside, unless there are enough for the threads of any ordinary
 * program. False if memory is short. */
bool scratch_reserve(void);
void scratch_unreserve(void);

/* It allocates only when every area is in use, and gives NULL if that fails. */
scratch *scratch_borrow(void);
void scratch_return(scratch *area);

#endif
