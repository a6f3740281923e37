/* References that nothing in the plugin or its host defines. */
#ifndef RULES_UNRESOLVED_H
#define RULES_UNRESOLVED_H

#include "rules/rule.h"

/* As one line, for a binding that has not landed. */
const char *unresolved_tell(arena *memory, const link_binding *binding);

#endif
