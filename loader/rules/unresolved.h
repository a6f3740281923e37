/* References that nothing in the plugin or its host defines. */
#ifndef RULES_UNRESOLVED_H
#define RULES_UNRESOLVED_H

#include "ldso/bind.h"

/* Returns one line that says that nothing defines the binding's symbol. */
const char *unresolved_text(arena *memory, const ldso_binding *binding);

#endif
