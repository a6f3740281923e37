/* Picks the few bindings of many trees that a rule could object to, and shows each to the rules
 * once.
 *
 * A reference is quiet if the referrer's own dependencies define its name plainly, which is asked
 * once for each file, and if no second file of the tree defines it, which the hashes in the files'
 * own tables show. */
#ifndef CHECK_PREFIX_SCREEN_H
#define CHECK_PREFIX_SCREEN_H

#include "rules/rule.h"

/* Processes of one world, each with its start as its only plugin. */
typedef VEC(process *) tree_models;

/* What is remembered between calls. All zeroes has seen nothing. */
typedef struct screen {
    VEC(struct screen_file *) files; /* by number; NULL until a tree has it */
    map bound;                       /* each reference, with the file that it landed in */
    map pairs;                       /* files that define a name alike; then with each referrer */
} screen;

void screen_judge(screen *seen, rules_pass *pass, const tree_models *trees);

#endif
