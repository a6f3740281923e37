/* The bindings that a sibling would cause by being loaded first. */
#ifndef CHECK_SIBLINGS_H
#define CHECK_SIBLINGS_H

#include "model/name_index.h"
#include "rules/rule.h"

/* A name that several files define. */
typedef struct siblings_dispute {
    elf_query query;
    process_definers definers;
    /* References that the global scope leaves open, as each is bound with no sibling there. */
    VEC(rule_binding *) victims;
} siblings_dispute;

/* What the disputes of one pass share. */
typedef struct siblings_search {
    rules_pass *pass;
    const process_use **firsts; /* by plugin number; all NULL between disputes */
    map strangers;
} siblings_search;

siblings_search siblings_begin(rules_pass *pass);
void siblings_settle(siblings_search *search, const siblings_dispute *dispute);

#endif
