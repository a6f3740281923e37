/* Finds the captures that a sibling would cause by being loaded first. */
#ifndef CHECK_SIBLINGS_H
#define CHECK_SIBLINGS_H

#include "model/name_index.h"
#include "rules/rule.h"

/* A name that several files define. */
typedef struct contested_name {
    elf_query query;
    name_definer_list definers;
    /* The references that the host does not satisfy, each bound as if no sibling were loaded. */
    VEC(rule_binding *) bindings;
} contested_name;

typedef VEC(contested_name *) contested_names;

/* Adds to the pass the captures of these names that some load order would cause. */
void siblings_find_captures(rules_pass *pass, const contested_names *names);

#endif
