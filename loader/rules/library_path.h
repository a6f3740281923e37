/* LD_LIBRARY_PATH outranks a RUNPATH, so it can replace the very copy that a file was built for. */
#ifndef RULES_LIBRARY_PATH_H
#define RULES_LIBRARY_PATH_H

#include "rules/rule.h"

/* Looks at each library that the plugin adds. `opener` called dlopen for the name `asked`; both are
 * NULL if that is not known. */
void library_path_examine(rules_pass *pass, process_plugin *plugin, const ldso_object *opener,
                          const char *asked);

#endif
