/* A rule, and what it finds. A rule has three parts: a detector, which looks at a process and adds
 * cases (engine/cases.h); an `explain` function, which puts the cases that share a cause, a
 * finding, into words (engine/phrase.h); and a row, `struct rule` below, which table.c lists.
 * executable_stack.c is a short example. */
#ifndef RULES_RULE_H
#define RULES_RULE_H

#include "model/process.h"

typedef struct rule rule;

/* How a case's severity differs from its rule's. */
typedef enum rule_verdict {
    VERDICT_USUAL,    /* the rule's own severity */
    VERDICT_CERTAIN,  /* an error: something will fail, or run the wrong code */
    VERDICT_DOUBTFUL, /* a warning: something may go wrong */
    VERDICT_HARMLESS  /* a note */
} rule_verdict;

/* One instance of what a rule looks for. Members that do not apply are zero; most cases need only
 * `plugin` and `object`. */
typedef struct rule_case {
    process_plugin *plugin;            /* the plugin that suffers; NULL if the host does */
    process_plugin *sibling;           /* the sibling that causes it */
    process_group *plugins, *siblings; /* those two and all that fare alike; filled in if NULL */
    const ldso_object *object;         /* the referrer, or the file at fault */
    const ldso_object *user;           /* a further object whose reference is involved */
    const ldso_object *lost_by;        /* the library that had the subject, and has it no more */
    const char *subject;               /* a symbol, library, version or signal */
    const char *version;               /* of the symbol */
    const char *remark;                /* any text that the rule wants for its words */
    ldso_definition meant, landed;     /* the definition that was meant, and the one that is used */
    const ldso_fault *fault;
    process_modes modes; /* the modes of loading in which it occurs; zero stands for all */
    rule_verdict verdict;
    unsigned char kind; /* the rule's own finer distinction; each kind has findings of its own */
    bool observed;      /* it was seen in a real process, and not predicted */
    bool at_end;        /* of a real process, which loaded nothing more */
    bool within_tree; /* a capture that a tree makes in any host; for a component, only in a job */
    bool undecided;   /* the two definitions could not be compared; `remark` says why */
} rule_case;

typedef VEC(rule_case) rule_cases;

typedef struct rule_symbol {
    const char *name;
    const char *version, *kind, *demangled; /* each may be NULL */
} rule_symbol;

typedef struct rule_evidence {
    const char *label, *text;
} rule_evidence;

/* A finding's `avoid`, if an administrator can do nothing. */
#define RULE_ONLY_BY_FIX "only by the fix"

/* The cases of one rule that have one cause. */
typedef struct rule_finding {
    const rule *rule;
    mcaload_severity severity;
    process_modes modes;
    rule_cases cases;
    process *process;   /* of the first case */
    size_t table_index; /* of the rule */
    size_t number;      /* in the order of discovery */
    bool observed;      /* at least one case is */

    process_plugins plugins;  /* the plugins that suffer */
    process_plugins siblings; /* the plugins that cause it */
    process_plugins culprits; /* the plugins whose exclusion cures it */

    /* describe_finding() fills in these before it calls the rule's `explain`. */
    string_vec files; /* the paths of all the files involved */
    string_vec names; /* the name of each case's file; `explain` may put others in the headline */
    VEC(rule_symbol) symbols;
    VEC(string_vec) chains; /* dependency chains, each from a plugin down to a library */

    /* `explain` sets these. */
    const char *headline;
    VEC(rule_evidence) evidence;
    const char *when;  /* when it does harm; the default follows from `modes` */
    const char *avoid; /* what an administrator can do; the default is to exclude the culprits */
    const char *fix;   /* what the author can do */

    string_vec binds, variables; /* values of --bind and --env that a container needs */

    string_vec missing;  /* the names of libraries that should be there */
    bool cause_is_known; /* `fix` is for a cause that was found, and no general advice */
    const struct library_origin
        *wrong_copy;                     /* of a library that kept a better copy out; may be NULL */
    const struct lost_copy *better_copy; /* that one */

    string_vec victims; /* in a prefix: the paths of the programs, libraries and plugins it hits */
    bool is_of_several; /* it also stands for another host's plugins, which `plugins` lacks */
    const char *or_pin; /* a report's addition to `avoid`; NULL unless pins cure the finding */
} rule_finding;

typedef VEC(rule_finding *) rule_findings;

/* One application of the rules to a process. */
typedef struct rules_pass {
    process *process;
    arena *memory;
    const char *loading;  /* the file that mcaload is loading into this process; else NULL */
    bool no_manifest;     /* that file has no manifest, so its author built it for plain dlopen */
    bool tree_was_judged; /* that file is loaded by now, and its own tree was judged earlier */
    bool is_brief;        /* it only decides whether that file has an error or a warning */
    bool verbose;         /* lists are given in full */
    bool demangle;        /* libstdc++ may be loaded to demangle names */
    rule_findings findings;

    /* The engine's own state. */
    rule_findings pools; /* cases that will share a finding, though it is not yet known which */
    VEC(const rule *) binding_rules; /* those whose on_binding applies; listed on first use */
    map groups, case_by_key, seen, memos;
    struct twin_comparer *twins; /* made on first use */
} rules_pass;

/* A reference and where it lands, as detectors are given it. */
typedef struct rule_binding {
    const ldso_load *load;
    ldso_binding link; /* as ld.so makes it */
    /* The binding as a case, ready to be added. If it lands in a program's copy or PLT entry,
     * `landed` is the library's definition behind that. `meant` is what the referrer gets from
     * itself and its dependencies, or failing that from the tree that brings it. `meant` may be
     * empty, and so may `landed` for the rules up to undefined-symbol in the table. */
    rule_case facts;
} rule_binding;

/* How much a case counts when mcaload is about to load the plugin. */
typedef enum rule_weight {
    WEIGHT_NONE,
    WEIGHT_NOTE,    /* logged only in a verbose log */
    WEIGHT_WARNING, /* logged, and loaded all the same */
    WEIGHT_ERROR,   /* refused, unless mcaload_verify overrules */
    WEIGHT_FATAL    /* dlopen would kill the process, so nothing overrules it */
} rule_weight;

/* Which way of loading may cure a case. */
typedef enum rule_remedy {
    REMEDY_NONE,
    REMEDY_DEPENDENCY_FIRST, /* opening a library before the plugin that links it */
    REMEDY_NAMESPACE,
    REMEDY_OWN_COPY, /* a namespace, but only if the user asks for one */
    REMEDY_LOCAL     /* RTLD_LOCAL, since a namespace is the cause */
} rule_remedy;

/* What the loader or --load sees happen, with no model. It is logged under the name of the rule
 * whose row has the event. */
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
    JOB_LEFT_OUT,       /* it is about other hosts or orders, unless it explains a failed load */
    JOB_FIRST_SUSPECT,  /* it is listed first in its severity if a reference was misbound */
    JOB_LAST_SUSPECT,   /* it is an error only in a failed job that has no other */
    JOB_OFTEN_OPTIONAL, /* programs try to open optional files; a certain case is not of those */
    JOB_ENDS_IT, /* it is the cause if the job failed or was told to end, and else a warning */
    JOB_SUSPECT  /* it is only a note, unless the job failed and nothing ended it more plainly */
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
 * a rule needs only the first three, a detector and `explain`. */
struct rule {
    const char *name;          /* part of the command's contract */
    const char *summary;       /* one sentence */
    mcaload_severity severity; /* when checking, unless a case's verdict says otherwise */

    /* Detectors, which add cases for any rule of their file. They are called for each binding, for
     * each plugin that can load, for each fault of a plugin's load, and once at the end. The
     * start of a program counts as a plugin too; process_is_start() tells. A plugin's own ELF
     * facts are `load->root->file->elf`. If
     * on_binding returns true, the later rules of the table do not see the binding. */
    bool (*on_binding)(rules_pass *pass, const rule_binding *binding);
    void (*on_plugin)(rules_pass *pass, process_plugin *plugin);
    void (*on_fault)(rules_pass *pass, process_plugin *plugin, const ldso_fault *fault);
    void (*on_process)(rules_pass *pass);

    /* Puts a finding into words: sets `headline` and `fix`, and may add evidence and set `when` and
     * `avoid`. `first` is the finding's first case. */
    void (*explain)(rules_pass *pass, rule_finding *finding, const rule_case *first);
    bool about_symbols;      /* a case's subject is a symbol */
    bool is_capture;         /* a case is a capture, and its kind is an evidence_kind */
    bool is_swap;            /* a case is a whole library, `landed`, in the place of `meant` */
    bool has_one_cause;      /* in a prefix, the findings of all its hosts are one */
    bool needs_probe;        /* only --probe can find it */
    bool spares_siblings;    /* leaving out the sibling in a case would cure nothing */
    bool names_every_captor; /* its cases name all such siblings, so excluding those cures it */

    /* The programs and libraries of a prefix are too many to show each to every on_plugin. */
    enum {
        PREFIX_FOR_PLUGINS, /* on_plugin sees the plugins of its hosts */
        PREFIX_ONLY,        /* it sees all, broken or not, and is not called outside a prefix */
        PREFIX_LEFT_OUT     /* it is advice to the author of one plugin */
    } prefix;

    /* What the rule does when mcaload itself loads a plugin. */
    struct {
        /* Returns a case as one line for the log. If NULL, the rule is not applied when loading. */
        const char *(*line)(const rules_pass *pass, const rule_case *the_case);
        /* If NULL, a case weighs as its severity says. docs/isolation.md lists the exceptions. */
        rule_weight (*weigh)(const rules_pass *pass, const rule_case *the_case);
        bool loader_decides; /* dlopen would fail cleanly, so it is tried, and this explains why */
        bool about_hooks;    /* it judges changes to the C library's text, in any namespace */
        rule_remedy remedy;
        const char *cure; /* advice for the log, where no way of loading helps */
        rule_event event;
    } loading;

    /* What the rule does in the report on a real job. */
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
