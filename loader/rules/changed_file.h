/* A file that is no longer the one that a real process loaded. */
#ifndef RULES_CHANGED_FILE_H
#define RULES_CHANGED_FILE_H

#include "job/trace/identity.h"
#include "rules/rule.h"

void changed_file_examine(rules_pass *pass, const trace_object *seen,
                          const identity_result *identity);

#endif
