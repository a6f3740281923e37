/* What the rules' findings mean for one load into this process. The weights are the rules' own. */
#ifndef ISOLATE_FINDINGS_H
#define ISOLATE_FINDINGS_H

#include "model/libc_hooks.h"
#include "rules/rule.h"

typedef struct load_finding {
    const rule *rule;
    rule_weight weight;
    const char *text;
    ldso_object *referrer;    /* may be NULL; valid until the process is scanned again */
    const ldso_file *definer; /* where the first such reference lands; may be NULL */
    const char *key;          /* the rule and the files, whether predicted or observed */
    size_t more;              /* names with the same rule and files */
} load_finding;

/* A VEC of findings, and the bindings that another way of loading may change. */
typedef struct load_findings {
    load_finding *items;
    size_t count, capacity;
    map movable;
} load_findings;

/* The file that a process is about to load, or has loaded; the members are those of rules_pass. */
typedef struct load_subject {
    const char *path;
    bool no_manifest, tree_was_judged, is_brief;
} load_subject;

/* Applies the rules to the newest plugin of the process, and adds what they find. */
void load_findings_add(load_findings *findings, process *model, process_plugin *plugin,
                       load_subject subject);

/* Returns whether a reference that landed in `from` may be bound as in `moved`: it is a capture
 * that needs a cure, or one that involves no state. */
bool load_findings_allow_move(arena *memory, const load_findings *findings,
                              const ldso_binding *moved, const ldso_object *from);

/* Returns what is known of hooks without reading the C library's text. */
process_hooks load_findings_known_hooks(arena *memory, const process_plugin *plugin);

/* Returns the first of the heaviest findings if it weighs `least` or more, else NULL. */
const load_finding *load_findings_worst(const load_findings *findings, rule_weight least);

/* Returns the finding as one line, which ends with the rule's name in brackets. */
const char *load_finding_text(arena *memory, const load_finding *finding);

#endif
