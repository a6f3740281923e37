/* Applies the rules to a process. The checker, the loader and the watchers of real jobs all come
 * here, and differ only in the bindings that they bring. */
#ifndef RULES_ENGINE_PASS_H
#define RULES_ENGINE_PASS_H

#include "rules/rule.h"

static inline rules_pass rules_begin(process *model)
{
    return (rules_pass){.process = model, .memory = model->memory};
}

/* What the detectors are told of a binding. `plugin` is NULL for one of the host's own. */
rule_binding rules_prepare(const rules_pass *pass, process_plugin *plugin, const ldso_load *load,
                           const ldso_binding *link);

void rules_apply_to_binding(rules_pass *pass, const rule_binding *binding);

/* The rules about a plugin's files, and none about its bindings. */
void rules_apply_to_files(rules_pass *pass, process_plugin *plugin);

/* Both, for a process with a known order. Call it before the load is committed to its space; then
 * mark what it added as `sibling`, unless that is the host's. */
void rules_apply_to_plugin(rules_pass *pass, process_plugin *plugin);

/* Applies the rules about the whole process. The findings are then sorted, and have their cases and
 * plugins but no words. If memory ran out there are none. */
void rules_finish(rules_pass *pass);

/* For sorting rule_findings: by severity, then rule, then number. */
int rules_compare_findings(const void *a, const void *b);

#endif
