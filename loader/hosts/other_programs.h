/* Finds the files in a package's directory that are not for the host that was named. */
#ifndef HOSTS_OTHER_PROGRAMS_H
#define HOSTS_OTHER_PROGRAMS_H

#include "hosts/target.h"

/* Explains names that are left undefined. Marks the plugins that are for another program, and the
 * files that lack the entry point which the host looks up. If a sibling defines such a name, finds
 * whether a host that uses RTLD_LOCAL may open that sibling RTLD_GLOBAL. */
void other_programs_find(check_target *target);

#endif
