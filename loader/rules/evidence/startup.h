/* What a file's constructors and destructors do to its variables. Each file's run, wherever its
 * references land, so a captured variable may be set up twice and destroyed twice. */
#ifndef RULES_EVIDENCE_STARTUP_H
#define RULES_EVIDENCE_STARTUP_H

#include "rules/rule.h"

typedef enum startup_effect {
    STARTUP_NONE,         /* or none could be shown */
    STARTUP_SETS,         /* a constructor always overwrites the variable */
    STARTUP_SETS_AND_ENDS /* a constructor overwrites it, and a destructor uses it */
} startup_effect;

/* Returns what the file does to an exported variable. For an exported function that a constructor
 * calls, the variables are those that the function sets, and only STARTUP_SETS_AND_ENDS counts. */
startup_effect startup_effect_on(rules_pass *pass, const elf_object *elf, const Elf64_Sym *symbol);

#endif
