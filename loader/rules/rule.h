/* What a rule is, and what it finds. A rule's detectors record cases; the cases of one fault are
 * gathered into a finding; and only then is the finding put into words. */
#ifndef RULES_RULE_H
#define RULES_RULE_H

#include "model/process.h"

typedef struct rule rule;

/* What the evidence makes of a case. */
typedef enum rule_verdict {
    VERDICT_USUAL,    /* the rule's own severity */
    VERDICT_CERTAIN,  /* an error: something will fail, or run the wrong code */
    VERDICT_DOUBTFUL, /* a warning: it may */
    VERDICT_HARMLESS  /* a note */
} rule_verdict;

/* One instance of a fault. Members that do not apply are zero. */
typedef struct rule_case {
    process_plugin *plugin;          /* whose load suffers; NULL if the fault is the host's */
    process_plugin *other;           /* the sibling that has a part in it */
    process_group *plugins, *others; /* those two, with all that fare the same */
    const ldso_object *object;       /* the referrer, or the file at fault */
    const ldso_object *user;         /* who meets a fault of the host's */
    const char *subject;             /* a symbol, library, version or signal */
    const char *version;
    const char *remark;
    ldso_definition meant, landed;
    const ldso_fault *fault;
    process_modes modes; /* in which it bites */
    rule_verdict verdict;
    unsigned char kind; /* the rule's own finer distinction; each kind has findings of its own */
    bool observed;      /* in a real process, and not predicted */
    bool within_tree;   /* a file with no manifest is loaded, whose tree binds it so in any host */
    bool undecided;     /* evidence was sought and could not be had; `remark` says why */
} rule_case;

typedef VEC(rule_case) rule_cases;

typedef struct rule_symbol {
    const char *name;
    const char *version, *kind, *demangled; /* each may be NULL */
} rule_symbol;

typedef struct rule_row {
    const char *label, *text;
} rule_row;

typedef struct rule_finding {
    const rule *rule;
    mcaload_severity severity;
    process_modes modes;
    rule_cases cases;
    size_t rank, number; /* of the rule in the table, and in the order of discovery */
    bool observed;       /* some case is */

    process_plugins plugins;  /* those that suffer */
    process_plugins siblings; /* those that have a part in it */
    process_plugins culprits; /* excluding these cures it */

    /* The rest is filled in for a report. */
    string_vec files;
    VEC(rule_symbol) symbols;
    VEC(string_vec) chains; /* each from a plugin down to a library */
    const char *headline;
    VEC(rule_row) evidence;
    const char *when, *avoid, *fix;
    const char *or_pin; /* goes with `avoid`; NULL unless pins cure it */
} rule_finding;

typedef VEC(rule_finding *) rule_findings;

/* One application of the rules to a process. */
typedef struct rules_pass {
    process *process;
    arena *memory;
    const char *loading; /* if the process is this one: the file that it is about to load */
    bool foreign;        /* that file has no manifest, so its author built it for dlopen */
    bool foretold;       /* it is loaded, and this is not the first look at its own tree */
    rule_findings findings;
    map by_key, by_case, seen;
    VEC(struct rules_pool *) pools;
    map pool_by_key;
    map memos;                   /* what detectors have worked out; see rules_recall() */
    struct twin_comparer *twins; /* made on first use */

    map real_directories;
    bool verbose;  /* lists are given in full */
    bool demangle; /* libstdc++ may be loaded for it */
} rules_pass;

/* A reference and where it lands, as detectors are given it. */
typedef struct rule_binding {
    const ldso_load *load;
    ldso_binding link; /* as ld.so makes it */
    /* Ready to be recorded. Its `landed` is seen through a program's copy or PLT entry. Its `meant`
     * is what the referrer gets from itself and its dependencies, or failing that from the tree
     * that brings it. Either may be none. */
    rule_case facts;
} rule_binding;

/* How much a case counts when mcaload is about to load the plugin. */
typedef enum rule_weight {
    WEIGHT_NONE,
    WEIGHT_NOTE,    /* for a verbose log */
    WEIGHT_WARNING, /* loaded all the same */
    WEIGHT_ERROR,   /* refused, unless mcaload_verify overrules */
    WEIGHT_FATAL    /* dlopen would kill the process, so nothing overrules it */
} rule_weight;

/* Which way of loading may cure a case. */
typedef enum rule_remedy {
    REMEDY_NONE,
    REMEDY_DEPENDENCY_FIRST,
    REMEDY_NAMESPACE,
    REMEDY_OWN_COPY, /* a namespace that was asked for by name */
    REMEDY_LOCAL     /* a namespace is the cause */
} rule_remedy;

/* What the loader or --load sees for itself, with no model, and logs under the rule that claims it.
 */
typedef enum rule_event {
    EVENT_NONE,
    EVENT_CRASH,
    EVENT_TIMEOUT,
    EVENT_STAYS_MAPPED,
    EVENT_DANGLING_HANDLER,
    EVENT_SHARING_BROKEN /* another way of loading would make two of something */
} rule_event;

/* How a finding counts in a real job. */
typedef enum rule_job_weight {
    JOB_AS_CHECKED,
    JOB_LEFT_OUT,      /* it is about other hosts or orders, unless it explains a failed load */
    JOB_FIRST_SUSPECT, /* it leads its severity if a reference was misbound */
    JOB_LAST_SUSPECT,  /* it is an error only in a failed job that has no other */
    JOB_OFTEN_OPTIONAL /* programs try for files that they can do without */
} rule_job_weight;

/* How --write-pins treats a finding. */
typedef enum rule_pinning {
    PINS_NONE,
    PINS_TO_MEANT,     /* each reference is pinned to the definition that was meant */
    PINS_UNLESS_STATE, /* the same, unless twin functions reach variables of their own */
    PINS_UNLESS_ALIKE, /* the same, unless variables are alike, or any twins have state */
    PINS_PER_OWNER     /* files that link each other keep one unique object among them */
} rule_pinning;

/* A rule's row holds all that it means. Members that are left out are zero, which is always valid;
 * a rule needs only the first three, a detector and `word`. */
struct rule {
    const char *name;          /* part of the command's contract */
    const char *summary;       /* one sentence */
    mcaload_severity severity; /* when checking, unless a case's verdict says otherwise */

    /* Detectors, which add cases. One detector may serve several rules of a family. */
    bool (*on_binding)(rules_pass *pass, const rule_binding *binding); /* true if that settles it */
    void (*on_plugin)(rules_pass *pass, process_plugin *plugin);       /* one that can load */
    void (*on_fault)(rules_pass *pass, process_plugin *plugin, const ldso_fault *fault);
    void (*on_process)(rules_pass *pass);

    /* Sets the headline, evidence and fix, and `when` and `avoid` where the usual will not do. */
    void (*word)(rules_pass *pass, rule_finding *finding);
    bool about_symbols;      /* a case's subject is a symbol */
    bool is_swap;            /* a case is a whole library, `landed`, in the place of `meant` */
    bool needs_probe;        /* only --probe can find it */
    bool spares_siblings;    /* leaving out the sibling in a case would cure nothing */
    bool names_every_captor; /* other rules name a sibling only as an example */

    struct {
        /* Returns a case as one line for the log. If NULL, the rule is not applied when loading. */
        const char *(*line)(const rules_pass *pass, const rule_case *the_case);
        /* If NULL, a case weighs as its severity says. docs/isolation.md lists the others. */
        rule_weight (*weigh)(const rules_pass *pass, const rule_case *the_case);
        bool loader_decides; /* dlopen would fail cleanly, so it is tried, and this explains why */
        bool about_hooks;    /* it judges changes to the C library's text, in any namespace */
        rule_remedy remedy;
        const char *cure; /* where no way of loading is one */
        rule_event event;
    } loading;

    struct {
        rule_job_weight weight;
        bool explains_failure; /* it can be why a dlopen, or the start of a program, failed */
    } job;

    struct {
        rule_pinning method;
        const char *obstacle; /* with PINS_NONE: why no pin helps, if a user might expect one to */
    } pins;
};

#endif
