/* What the checker's verdicts mean for one load into this process. */
#ifndef RUNTIME_ASSESS_H
#define RUNTIME_ASSESS_H

#include "check/judge.h"
#include "runtime/model.h"

typedef enum concern_weight {
    WEIGHT_NOTE,    /* for a verbose log */
    WEIGHT_WARNING, /* loaded all the same */
    WEIGHT_AVOID,   /* a warning, but `auto` prefers a plan without it */
    WEIGHT_ERROR,   /* refused, unless mcaload_verify overrules */
    WEIGHT_FATAL    /* dlopen would kill the process, so nothing overrules it */
} concern_weight;

typedef struct concern {
    check_rule rule; /* RULE_NONE for a limit of namespaces */
    concern_weight weight;
    const char *text;
    const link_object *referrer, *other; /* either may be NULL */
    size_t more;                         /* names with the same rule and files */
} concern;

typedef struct assessment {
    live_model *model;
    const char *component; /* its path */
    bool in_namespace;
    VEC(concern) concerns;
} assessment;

/* Everything about the objects that a modelled dlopen adds. */
void assess_load(assessment *all, link_load *load);

/* One binding, predicted or real. */
void assess_binding(assessment *all, const link_load *load, const link_binding *binding);

/* The first of the heaviest concerns, if it weighs `least` or more; else NULL. */
const concern *assessment_worst(const assessment *all, concern_weight least);

/* One line, which ends with the rule in brackets. */
const char *concern_text(arena *memory, const concern *one);

#endif
