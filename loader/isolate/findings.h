/* What the rules' findings mean for one load into this process. The weights are the rules' own. */
#ifndef ISOLATE_FINDINGS_H
#define ISOLATE_FINDINGS_H

#include "model/libc_hooks.h"
#include "rules/rule.h"

typedef struct concern {
    const rule *broken;
    rule_weight weight;
    const char *text;
    link_object *referrer;    /* may be NULL; valid until the process is looked at again */
    const link_file *definer; /* where the first such reference lands; may be NULL */
    const char *key;          /* the rule and the files, whether predicted or observed */
    size_t more;              /* names with the same rule and files */
} concern;

/* A VEC, and what concerns_allow_move() asks. */
typedef struct concerns {
    concern *items;
    size_t count, capacity;
    map movable;
} concerns;

/* The file that a process is about to load, or has loaded; the members are those of rules_pass. */
typedef struct concern_subject {
    const char *path;
    bool foreign, foretold;
} concern_subject;

/* Applies the rules to the newest plugin of the process. */
void concerns_add(concerns *all, process *whole, process_plugin *plugin, concern_subject subject);

/* Whether a reference that landed in `from` may be bound as in `moved`: it is a capture that needs
 * a cure, or one that involves no state. */
bool concerns_allow_move(arena *memory, const concerns *all, const link_binding *moved,
                         const link_object *from);

/* What the rules can be told of hooks with no look at the C library's text. */
process_hooks concerns_know_hooks(arena *memory, const process_plugin *plugin);

/* The first of the heaviest, if it weighs `least` or more; else NULL. */
const concern *concerns_worst(const concerns *all, rule_weight least);

/* One line, which ends with the rule in brackets. */
const char *concern_tell(arena *memory, const concern *one);

#endif
