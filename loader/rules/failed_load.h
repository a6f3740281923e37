/* A dlopen of a real process that went wrong for a reason that the files do not show. */
#ifndef RULES_FAILED_LOAD_H
#define RULES_FAILED_LOAD_H

#include "rules/rule.h"

typedef enum failed_load_kind {
    FAILED_LOAD_UNEXPLAINED,
    FAILED_LOAD_LAST /* nothing shows that it returned */
} failed_load_kind;

void failed_load_record(rules_pass *pass, process_plugin *plugin, const ldso_object *root,
                        failed_load_kind kind);

#endif
