/* Applies the rules to a process. Checking, loading and diagnosing a job all use these functions,
 * and differ only in the bindings that they pass. */
#ifndef RULES_ENGINE_PASS_H
#define RULES_ENGINE_PASS_H

#include "rules/rule.h"

static inline rules_pass rules_begin(process *model)
{
    return (rules_pass){.process = model, .memory = model->memory};
}

/* Returns a binding in the form that detectors take. `plugin` is NULL for one of the host's own. */
rule_binding rules_prepare(const rules_pass *pass, process_plugin *plugin, const ldso_load *load,
                           const ldso_binding *link);

/* Runs the on_binding detectors, until one returns true. */
void rules_apply_to_binding(rules_pass *pass, const rule_binding *binding);

/* Runs the on_plugin and on_fault detectors. */
void rules_apply_to_files(rules_pass *pass, process_plugin *plugin);

/* Runs the detectors on a plugin's files and on all its bindings, in a process with a known order.
 * Call it before the load is committed to its space; then mark the objects that the load added as
 * `sibling`, unless they are the host's. */
void rules_apply_to_plugin(rules_pass *pass, process_plugin *plugin);

/* Runs the on_process detectors and ends the pass. The findings are then sorted, and have their
 * cases and plugins but no words. If memory ran out there are none. */
void rules_finish(rules_pass *pass);

/* These are the two halves of rules_finish(), for a pass that visits many processes of one world.
 * The caller sets `process` to each in turn. */
void rules_apply_to_process(rules_pass *pass);
void rules_gather_findings(rules_pass *pass);

/* Orders two items of a rule_findings by severity, then rule, then number. */
int rules_compare_findings(const void *a, const void *b);

#endif
