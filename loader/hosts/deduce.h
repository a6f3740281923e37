/* Deduces the host from the files, where the user has not named it. */
#ifndef HOSTS_DEDUCE_H
#define HOSTS_DEDUCE_H

#include "hosts/target.h"

/* Returns the paths of the programs and libraries to assume, the chief one first, or none. Each can
 * start. The plugins must have been modelled without them. Sets the target's evidence. */
string_vec deduce_hosts(check_target *target);

#endif
