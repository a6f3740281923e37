/* Files that dlopen cannot map: damaged, foreign, missing, or lacking a version. */
#ifndef RULES_UNLOADABLE_H
#define RULES_UNLOADABLE_H

#include "rules/rule.h"

/* As one line, for any fault but LDSO_RIVAL. */
const char *unloadable_tell(arena *memory, const ldso_fault *fault);

/* For a finding whose files all have one thing wrong; `cause` reads on from a file's name. */
void unloadable_word_files(rules_pass *pass, rule_finding *finding, const char *cause,
                           const char *cure);

#endif
