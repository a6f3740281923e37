/* A host's one variable that leaves out plugins of every framework, such as UCX_MODULES. */
#ifndef HOSTS_LIST_VARIABLE_H
#define HOSTS_LIST_VARIABLE_H

#include "hosts/target.h"

/* Whether the preset has such a variable, and the host that was started reads it. */
bool list_variable_is_read(const check_target *target);

/* Marks the plugins that the variable excludes. */
void list_variable_apply(check_target *target);

/* Returns the items that would exclude `left_out` and all that is excluded now. Some may repeat. */
string_vec list_variable_items(const check_target *target, const target_plugins *left_out);

#endif
