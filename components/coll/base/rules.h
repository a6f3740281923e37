/* The setting coll_base_rules: a comma list of FUNCTION[:FROM-TO]:COMPONENT. */
#ifndef COLL_RULES_H
#define COLL_RULES_H

#include <mcaload/coll.h>

#define RULES_FORM                                                                                 \
    "a comma list of FUNCTION[:FROM-TO]:COMPONENT, as in allreduce:64k-:ml,alltoall:basic"
#define RULES_FUNCTIONS "barrier|bcast|reduce|allreduce|allgather|alltoall|gather|scatter"

/* mcaload refuses any other value, in the command as in a host. A rule may be empty. */
#define RULES_PATTERN RULE_ "(," RULE_ ")*"
#define RULE_                                                                                      \
    GAP_ "((" RULES_FUNCTIONS ")" GAP_ ":(" SIZE_ "-" SIZE_ ":)?" GAP_ "[[:alnum:]_]+" GAP_ ")?"
#define SIZE_ GAP_ "((0[xX][[:xdigit:]]+|[0-9]+)([kKmMgG]([iI]?[bB])?)?" GAP_ ")?"
#define GAP_ "[ \t]*"

/* Text within the setting's value, which the framework owns. For "%.*s". */
typedef struct span {
    int length;
    const char *start;
} span;

typedef struct rule {
    span text, component;
    mcaload_coll_function function;
    size_t from, to;     /* bytes in one rank's block; both are included */
    struct layer *layer; /* NULL unless the communicator has the component */
} rule;

typedef struct rule_list {
    rule *items; /* the caller frees them, after a failure too */
    size_t count;
    const char *source; /* of the setting */
} rule_list;

/* Parses the framework's rules. Fails with MCALOAD_ERR_SETTING or _MEMORY. */
mcaload_status rules_read(mcaload_framework *framework, rule_list *rules, mcaload_error *error);

/* The same, and each must name a component that a selection could give. It keeps nothing. */
mcaload_status rules_check(mcaload_framework *framework, mcaload_error *error);

bool rule_names(const rule *each, const char *component);

/* The component that `each` names, or NULL if there is none. */
const mcaload_candidate *rule_candidate(const rule *each, const mcaload_selection *selection);

/* Writes `problem` to `error`, after the rule and where it was set. */
void rule_explain(const rule_list *rules, const rule *each, const char *problem,
                  mcaload_error *error);

static inline bool rule_covers(const rule *each, mcaload_coll_function function, size_t bytes)
{
    return each->layer && each->function == function && each->from <= bytes && bytes <= each->to;
}

static inline bool rule_has_range(const rule *each)
{
    return each->from || each->to != SIZE_MAX;
}

#endif
