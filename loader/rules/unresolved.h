/* References that nothing in the plugin or its host defines. */
#ifndef RULES_UNRESOLVED_H
#define RULES_UNRESOLVED_H

#include "ldso/bind.h"

/* Returns one line that says that nothing defines the binding's symbol. */
const char *unresolved_text(arena *memory, const ldso_binding *binding);

/* Whether the load's root is one of a family, and calls functions that nothing defines yet. Its
 * vendor opens such a file with RTLD_LAZY, and the other members after it. */
bool unresolved_awaits_family(ldso_load *load);

#endif
