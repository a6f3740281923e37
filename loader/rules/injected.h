/* Faults that come of binding this machine's files into a container. */
#ifndef RULES_INJECTED_H
#define RULES_INJECTED_H

#include "rules/rule.h"

/* Adds a case if the binds explain a missing library or version, and returns whether they do. */
bool injected_add_fault(rules_pass *pass, process_plugin *plugin, const ldso_fault *fault);

#endif
