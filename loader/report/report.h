/* A report, as plain data: strings, numbers and lists, with no pointer into a model or a rule.
 * A renderer needs this header alone. Strings come from files and users as they are, so a renderer
 * must escape them. Paths are absolute. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "base/text.h"
#include "report/why_answer.h"

#include <mcaload/check.h>

typedef struct report_row {
    const char *label, *text; /* the label is "" if the row continues the one before */
} report_row;

typedef VEC(report_row) report_rows;

/* Words that say what was judged: a line, and rows below it. */
typedef struct report_heading {
    const char *line;
    report_rows rows;
} report_heading;

/* A file that was loaded, or would be. */
typedef struct report_file {
    const char *path;
    const char *soname, *build_id; /* each may be NULL; the latter is in hex */
    uint64_t size;
    const char *loaded_by; /* the first file that linked or opened it; NULL if that is the host, or
                              unknown */
    string_vec needs;      /* the files that its DT_NEEDED entries led to */
} report_file;

typedef struct report_symbol {
    const char *name;
    const char *version, *kind, *demangled; /* each may be NULL */
} report_symbol;

/* `user` gets something from the file `landed`, where `meant` was meant. */
typedef struct report_relation {
    const char *user, *meant, *landed;
} report_relation;

typedef struct mcaload_finding {
    /* Unique in the report. It is made from the rule and the names of the files, so it stays the
     * same when wording, severity or the prefix changes. */
    const char *key;
    const char *rule, *summary; /* the rule's name and its one sentence */
    mcaload_severity severity;
    bool observed;       /* in a real process, and not predicted */
    bool is_swap;        /* its relations are about whole libraries, and not about names in them */
    string_vec modes;    /* in which it bites */
    string_vec files;    /* all that are involved */
    string_vec plugins;  /* that suffer */
    string_vec culprits; /* excluding these cures it */
    VEC(report_symbol) symbols;
    VEC(report_relation) relations;
    VEC(string_vec) chains; /* of file names, each from a plugin down to a library */

    const char *headline, *when, *avoid, *fix;
    const char *or_pin; /* goes with `avoid`; NULL unless pins cure it */
    report_rows evidence;
    const char *text; /* all of those as lines; only <mcaload/check.h> sets it */
} report_finding;

typedef struct report_plugin {
    const char *path, *name;
    const char *framework, *excluded_by;     /* each may be NULL */
    const char *probe_result, *probe_reason; /* NULL if it was not probed */
    string_vec made_global;
} report_plugin;

/* One target of --check. docs/presets.md explains the members. */
typedef struct report_part {
    const char *program; /* NULL for a host's plugins */
    const char *preset, *mode, *arch;
    const char *flags_from, *host_assumed, *host_refused; /* each may be NULL */
    bool lazy, deepbind, mode_guessed, passed;
    size_t judged; /* plugins; 0 if the lists exclude all */
    string_vec directories, hosts, below, providers, passed_over;
    VEC(report_plugin) plugins;
} report_part;

/* Processes of a job that all did the same. */
typedef struct report_group {
    const char *program;
    VEC(long) pids, ranks;
    string_vec files;           /* in load order */
    size_t observed, predicted; /* bindings of each */
} report_group;

/* A line of the baseline that matched nothing. */
typedef struct report_stale {
    size_t line;
    const char *entry;
} report_stale;

typedef struct report {
    arena *memory;      /* which holds it; a renderer may allocate there too */
    const char *action; /* "check", "run", "pid" or "core" */
    bool strict, verbose;
    bool colour; /* the stream is a terminal that wants it */
    bool failed;
    VEC(report_heading) headings;
    VEC(report_finding) findings; /* the most severe first */
    size_t counts[MCALOAD_SEVERITY_ERROR + 1];
    VEC(report_file) files;
    why_answer why;

    const char *baseline; /* its path; may be NULL */
    size_t accepted;      /* findings that it left out */
    VEC(report_stale) stale;

    /* Only of --check: */
    VEC(report_part) parts;
    string_vec preloads;
    string_vec incomplete; /* why directories that should have been judged were not */
    struct {
        const char *words; /* NULL if the check passed, or nothing would make it */
        string_vec settings, move;
    } would_pass;

    /* Only of a job: */
    VEC(report_group) groups;
    int status;         /* as a shell gives it; -1 unless a command has ended */
    const char *signal; /* that ended the process, or NULL */
} report;

/* Returns "error", "warning" or "note". */
static inline const char *report_severity_name(mcaload_severity severity)
{
    return severity == MCALOAD_SEVERITY_ERROR     ? "error"
           : severity == MCALOAD_SEVERITY_WARNING ? "warning"
                                                  : "note";
}

#endif
