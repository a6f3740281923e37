/* Finds the host where the files show it. */
#ifndef HOSTS_DEDUCE_H
#define HOSTS_DEDUCE_H

#include "hosts/target.h"

/* The paths of programs and libraries that can start, the chief one first; none if the files show
 * no host. The plugins have been modelled without one. Records the evidence in the target. */
string_vec deduce_host(check_target *target);

/* Those of the preset's programs that are installed and can start: all if it says that several
 * share the plugins, else the one that serves them best. */
string_vec deduce_programs(check_target *target);

#endif
