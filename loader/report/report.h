/* A report, as plain data: strings, numbers and lists, with no pointer into a model or a rule.
 * A renderer needs this header alone; formats.h says how to add one.
 *
 * A VEC has `items` and `count`, and VEC_EACH(item, &list) points `item` at each in turn. A string
 * is never NULL unless its comment says so. Strings come from files and users as they are, so a
 * renderer must escape them. The paths in `files` and in findings are absolute. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "base/text.h"

#include <mcaload/check.h>
#include <stdio.h>

typedef struct report_row {
    const char *label, *text; /* a label that is "", or the one before, continues that row */
} report_row;

typedef VEC(report_row) report_rows;

/* Words that say what was judged: a line, and rows below it. */
typedef struct report_heading {
    const char *line;
    report_rows rows;
} report_heading;

typedef VEC(report_heading) report_headings;

/* A file that was loaded, or would be. */
typedef struct report_file {
    const char *path;
    const char *soname, *build_id; /* each may be NULL; the latter is in hex */
    uint64_t size;
    const char *loaded_by; /* who first linked or opened it; NULL for the host, or if unknown */
    string_vec needs;      /* the files that its DT_NEEDED entries led to */
} report_file;

typedef struct report_symbol {
    const char *name;
    const char *version, *kind, *demangled; /* each may be NULL */
} report_symbol;

/* The file `user` gets a definition from the file `landed`, and not from `meant`. */
typedef struct report_relation {
    const char *user, *meant, *landed;
} report_relation;

/* Some of the records that were compared. */
typedef struct report_members {
    const char *name;  /* "ranks 8-11", or the names of files */
    const char *words; /* the same, with their hosts */
    VEC(long) ranks;   /* only for a format that is a document */
    string_vec hosts;
    string_vec records; /* the files of those that are not known by a rank */
    bool are_several;
} report_members;

/* <mcaload/check.h> gives out this struct as its opaque mcaload_finding. */
typedef struct mcaload_finding {
    /* Unique in the report. It is made from the rule and the names of the files, so it stays the
     * same when wording, severity or the prefix changes. */
    const char *key;
    const char *rule, *summary; /* the rule's name and its one sentence */
    mcaload_severity severity;  /* words_severity() of base/words.h spells it */
    bool observed;              /* in a real process, and not predicted */
    bool is_swap;               /* its relations are about whole libraries, and not about symbols */
    string_vec modes;    /* of loading in which it occurs: "global", "local" or "namespace" */
    string_vec files;    /* all that are involved */
    string_vec plugins;  /* that suffer */
    string_vec culprits; /* excluding these cures it */
    VEC(report_symbol) symbols;
    VEC(report_relation) relations;
    string_vec missing;     /* the names of libraries that cannot be found */
    string_vec victims;     /* in a prefix: the programs, libraries and plugins that it hits */
    string_vec packages;    /* in a prefix: those that own its files */
    VEC(string_vec) chains; /* of file names, each from a plugin down to a library */

    const char *headline; /* what is wrong, in one line */
    report_rows evidence;
    const char *when;              /* it happens, or where it was observed */
    const char *avoid;             /* what a user can do now */
    const char *or_pin;            /* how pins would cure it instead; NULL if they would not */
    const char *fix;               /* what the authors should change */
    string_vec binds, variables;   /* values of --bind and --env that a container needs */
    const char *text;              /* only for <mcaload/check.h>; NULL for a renderer */
    const report_members *holders; /* NULL unless several records were compared */
    const report_members *milder;  /* those that have it with a lower severity, or NULL */
    bool is_in_all;                /* of those */
} report_finding;

typedef struct report_plugin {
    const char *path, *name;
    const char *framework, *excluded_by;     /* each may be NULL */
    const char *probe_result, *probe_reason; /* how --probe ended, and why; each may be NULL */
    string_vec made_global;                  /* libraries that its code opened with RTLD_GLOBAL */
} report_plugin;

/* One target of --check. docs/presets.md and docs/checking.md explain the members. */
typedef struct report_part {
    const char *program; /* NULL for a host's plugins */
    const char *preset, *mode, *arch;
    const char *flags_from, *host_assumed, *host_refused; /* each may be NULL */
    bool lazy, deepbind, mode_guessed, passed;
    bool is_detail; /* of a prefix, whose own heading says enough unless the report is verbose */
    size_t judged;  /* plugins; 0 if the lists exclude all */
    string_vec directories, hosts, below, providers, passed_over;
    VEC(report_plugin) plugins;
} report_part;

typedef struct report_omission {
    const char *reason; /* docs/prefixes.md lists them */
    string_vec paths;
} report_omission;

/* An installation that was checked as a whole. */
typedef struct report_prefix {
    const char *path;
    size_t programs, libraries, plugins; /* that were judged */
    VEC(report_omission) omissions;
    report_heading words;
} report_prefix;

/* Processes of a job that all did the same. */
typedef struct report_group {
    const char *program;
    VEC(long) pids, ranks;
    string_vec files;           /* in load order */
    size_t observed, predicted; /* bindings in each process */
} report_group;

/* A line of the baseline that matched nothing. */
typedef struct report_stale {
    size_t line;
    const char *entry;
} report_stale;

/* A build that pins name, and that another has replaced. */
typedef struct report_stale_pin {
    const char *source; /* the pins file */
    const char *name, *identity;
} report_stale_pin;

/* A copy of a library that was not loaded, and why. */
typedef struct why_loser {
    const char *path, *cause;
} why_loser;

typedef struct why_library {
    const char *path;  /* NULL if it was asked for and not found */
    const char *asked; /* NULL if that is not known */
    string_vec chain;  /* from the program or a plugin down to it */
    const char *step;  /* of the search that found it; may be NULL */
    VEC(why_loser) losers;
    string_vec searched; /* if it was not found */
    string_vec users;    /* all that link it */
} why_library;

typedef struct why_definer {
    const char *path, *kind, *version; /* the last may be NULL */
    uint64_t size;
} why_definer;

/* The files whose references land in one place. */
typedef struct why_landing {
    const char *winner; /* NULL if they are unresolved */
    bool observed;
    const char *condition; /* under which this happens; may be NULL */
    string_vec referrers;
} why_landing;

/* The answer to --why: why this copy of a library is here, or whose definition of a name wins. */
typedef struct why_answer {
    const char *name; /* NULL if nothing was asked */
    VEC(why_library *) libraries;
    VEC(why_definer) definers;
    VEC(why_landing *) landings;
} why_answer;

/* A pin of a cure. */
typedef struct report_change {
    const char *verb, *file;
    const char *symbol, *definer; /* NULL unless the verb is "pin" */
    const char *loses;            /* may be NULL */
} report_change;

typedef struct report_cure {
    const char
        *verdict; /* "cured", "not-needed", "flaky" or "none"; NULL unless the action is "cure" */
    report_heading words;
    VEC(report_change) changes;
    size_t runs, untried; /* the latter counts candidates */
    const char *pins;     /* the file that was written, or NULL */
} report_cure;

typedef struct report_difference {
    const char *kind; /* docs/comparing.md lists them */
    report_heading words;
    string_vec files, symbols; /* the names that differ */
} report_difference;

/* Records that loaded and bound alike. */
typedef struct report_class {
    const report_members *members;
    const char
        *line; /* how they differ; NULL for the first class, and if there are only two records */
    VEC(report_difference) differences; /* from the first class, with the likeliest cause first */
} report_class;

typedef struct report_remark {
    const char *kind; /* "missing", "unfinished", "further" or "setting" */
    const char *line;
    const report_members *members;
} report_remark;

typedef struct report_comparison {
    size_t records; /* 0 unless the action is "compare" */
    VEC(report_class) classes;
    VEC(report_remark) remarks;
    string_vec unreadable; /* a message for each file */
} report_comparison;

typedef struct report {
    arena *memory;        /* which holds it; a renderer may allocate there too */
    const char *action;   /* "check", "run", "cure", "pid", "core" or "compare" */
    bool strict, verbose; /* the options of those names */
    bool colour;          /* the stream is a terminal that wants it */
    bool failed;          /* the verdict */
    report_headings headings;
    VEC(report_finding) findings;              /* the most severe first */
    size_t counts[MCALOAD_SEVERITY_ERROR + 1]; /* of findings, by severity */
    VEC(report_file) files; /* a finding's file is not among them if it is missing or damaged */
    why_answer why;

    const char *baseline; /* its path; may be NULL */
    size_t accepted;      /* findings that it left out */
    VEC(report_stale) stale;
    VEC(report_stale_pin) stale_pins;

    /* Only of --check: */
    VEC(report_part) parts;
    VEC(report_prefix) prefixes;
    string_vec preloads;
    string_vec incomplete; /* why directories that should have been judged were not */
    struct {
        const char *words;   /* NULL if the check passed, or nothing would make it */
        string_vec settings; /* NAME=VALUE, to exclude the culprits */
        string_vec move;     /* plugins that no setting can exclude */
    } would_pass;

    /* Only of a job: */
    VEC(report_group) groups;
    int status;         /* as a shell gives it; -1 unless a command has ended */
    const char *signal; /* that ended the process, or NULL */
    const char *conclusion,
        *offer; /* of one that failed: that no cause is known, and what to try; each may be NULL */
    report_cure cure;             /* the rest of the report is about its first run */
    report_comparison comparison; /* of one record, the rest is that record's report */
} report;

#endif
