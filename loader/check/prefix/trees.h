/* Judges the programs and libraries of a prefix. Each is a tree: a process of its own, which starts
 * with that file and what it links. All trees share one world and one pass, so what many of them
 * have in common is judged once, and is one finding. */
#ifndef CHECK_PREFIX_TREES_H
#define CHECK_PREFIX_TREES_H

#include "check/prefix/screen.h"
#include "check/prefix/survey.h"

/* The trees whose programs name one ld.so. The struct must not move. */
typedef struct tree_set {
    target_part part;
    check_target target; /* its model lists the start of each tree as a plugin */
    rules_pass pass;
    screen screen;
    tree_models unjudged;
} tree_set;

/* Makes an empty set for the ld.so that the program names, or the usual one if that is NULL.
 * Returns NULL if memory ran out. */
tree_set *trees_begin(arena *memory, const target_request *request, const survey *files,
                      const ldso_file *program);

/* Models the start of the file, and returns its load; NULL if memory ran out. */
const ldso_load *trees_add(tree_set *set, const survey_file *root);

/* Adds the plugin under another of its paths, if its $ORIGIN there leaves it without a library. */
void trees_add_link(tree_set *set, const survey_file *root, const char *path);

/* Applies the rules to the trees that were added since the last call. */
void trees_judge(tree_set *set);

/* Ends the pass, which becomes the target's. */
void trees_end(tree_set *set);

/* Appends the paths of the trees in which the finding occurs. */
void trees_list_victims(const check_target *trees, const rule_finding *finding, string_vec *paths);

#endif
