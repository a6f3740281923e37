/* A host's one variable that leaves out plugins of every framework, such as UCX_MODULES. */
#ifndef HOSTS_LIST_VARIABLE_H
#define HOSTS_LIST_VARIABLE_H

#include "hosts/target.h"

/* Whether the preset has such a variable, and the host that was started reads it. */
bool variable_is_read(const check_target *target);

/* Marks the plugins that it leaves out. */
void variable_apply(check_target *target);

/* The value that leaves out these plugins, besides those that the variable does already; NULL if it
 * would have more than `most` items. */
const char *variable_spell(const check_target *target, const check_plugins *left_out, size_t most);

#endif
