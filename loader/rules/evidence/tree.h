/* A capture within one link tree is the same on every machine, and whoever built the tree ran it
 * so. That is evidence, except for a component: its host picks it by machine, and can isolate it.
 */
#ifndef RULES_EVIDENCE_TREE_H
#define RULES_EVIDENCE_TREE_H

#include "rules/rule.h"

/* Whether the plugin is a component of a framework. It may be NULL. */
bool tree_is_component(const rules_pass *pass, const process_plugin *plugin);

/* Whether the object is a library that is judged by itself, and is not known to be a plugin. */
bool tree_is_lone_library(const rules_pass *pass, const ldso_object *object);

/* Whether the load's own tree makes the capture, in any host. */
bool tree_makes_capture(const rule_binding *binding, const rule_case *the_case);

/* Softens a capture of the rule `row` that is `within_tree`, once other evidence has been weighed.
 */
void tree_weigh(rules_pass *pass, const rule *row, rule_case *the_case);

#endif
