/* Findings. A rule records cases; cases of one fault are gathered into a finding; then the finding
 * is put into words. Text and JSON both render that one record. */
#ifndef CHECK_FINDING_H
#define CHECK_FINDING_H

#include "check/job.h"
#include "check/rules.h"

typedef enum check_modes {
    IN_GLOBAL = 1 << MCALOAD_MODE_GLOBAL,
    IN_LOCAL = 1 << MCALOAD_MODE_LOCAL,
    IN_NAMESPACE = 1 << MCALOAD_MODE_NAMESPACE,
    IN_ONE_NAMESPACE = IN_GLOBAL | IN_LOCAL,
    IN_ANY_MODE = IN_GLOBAL | IN_LOCAL | IN_NAMESPACE
} check_modes;

/* One instance of a fault. Members that do not apply are zero. */
typedef struct check_case {
    check_plugin *plugin;      /* whose load suffers; NULL if the fault is the host's */
    check_plugin *other;       /* the sibling that has a part in it */
    const link_object *object; /* the referrer, or the file at fault */
    const char *subject;       /* a symbol, library, version or signal */
    const char *version;
    const char *remark;
    link_definition meant, landed;
    const link_fault *fault;
    check_modes modes; /* in which it bites */
    bool certain;      /* makes an error of a rule that is usually a warning */
} check_case;

typedef VEC(check_case) check_cases;

typedef struct check_symbol {
    const char *name;
    const char *version, *kind, *demangled; /* each may be NULL */
} check_symbol;

typedef struct check_row {
    const char *label, *text;
} check_row;

struct mcaload_finding {
    check_rule rule;
    mcaload_severity severity;
    check_modes modes;
    check_cases cases;
    size_t number; /* in the order of discovery */

    const char *headline;
    string_vec files;
    check_plugins plugins;  /* those that suffer */
    check_plugins siblings; /* those that have a part in it */
    VEC(check_symbol) symbols;
    VEC(check_row) evidence;
    VEC(string_vec) chains; /* each from a plugin down to a library */
    const char *when, *avoid, *fix;
    check_plugins culprits; /* excluding these cures it */
    const char *text;
};

typedef struct mcaload_finding check_finding;
typedef VEC(check_finding *) check_findings;

/* One pass of the rules over some of a job's plugins. */
typedef struct check_analysis {
    check_job *job;
    arena *memory;
    check_plugins plugins;  /* all that count */
    check_plugins loadable; /* those of them whose files can all be mapped */
    check_findings findings;
    map by_key;
    struct check_index *index;

    VEC(struct check_clash *) clashes;
    map clash_by_name, real_directories;
    bool verbose;  /* lists are given in full */
    bool demangle; /* libstdc++ may be loaded for it */
} check_analysis;

/* Adds a case to the finding of this rule, severity and key. */
void check_record(check_analysis *analysis, check_rule rule, const char *key, check_case one);

/* For cases about a name that several files define. Names go into one finding if the same files
 * clash over them, which is known only once check_gather_clashes() is called. */
void check_record_clash(check_analysis *analysis, check_rule rule, check_case one);
void check_gather_clashes(check_analysis *analysis);

/* The path of the file that a case is about. */
const char *check_case_path(const check_case *one);

/* The rules. */
void check_files(check_analysis *analysis);
void check_sonames(check_analysis *analysis);
void check_references(check_analysis *analysis);
void check_unique_symbols(check_analysis *analysis);

/* Runs them all on the plugins that are not excluded, nor marked in `left_out` (by number; may be
 * NULL). The findings are sorted, and have their cases and culprits but no words yet. */
void check_analyse(check_job *job, const bool *left_out, check_analysis *analysis);

#endif
