/* Several programs that share one directory of plugins are modelled as one process, although each
 * runs alone. */
#ifndef RULES_EVIDENCE_PROGRAMS_H
#define RULES_EVIDENCE_PROGRAMS_H

#include "rules/rule.h"

/* Whether the object is one of the host's programs. */
bool programs_include(const process *model, const ldso_object *object);

/* Whether one of the host's programs links the library, directly or not. */
bool programs_link(const process *model, const ldso_object *library);

/* Whether the plugin cannot load into any of the programs that define the name. */
bool programs_never_meet(rules_pass *pass, const process_plugin *plugin, const elf_query *query);

#endif
