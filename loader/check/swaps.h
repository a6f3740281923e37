/* LD_LIBRARY_PATH can put another installation's libraries under these plugins. Every finding may
 * then be a mere effect of that. */
#ifndef CHECK_SWAPS_H
#define CHECK_SWAPS_H

#include "hosts/target.h"

/* Fills in the target's `swaps`, once its process is modelled. */
void swaps_find(check_target *target);

#endif
