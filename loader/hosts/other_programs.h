/* A package's directory may hold files that are not for the host that was given. */
#ifndef HOSTS_OTHER_PROGRAMS_H
#define HOSTS_OTHER_PROGRAMS_H

#include "hosts/target.h"

/* Where names are left undefined, marks the plugins that are for another program,
 * and the files that lack the entry point which the host looks up. Where a sibling has them, finds
 * whether a local host may open that sibling global. */
void other_programs_find(check_target *target);

#endif
