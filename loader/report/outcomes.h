/* A report as one flat list: its findings, and all else that a CI system must hear of, such as a
 * job that failed. JUnit, SARIF and the graph take their verdict from it, so they agree. */
#ifndef REPORT_OUTCOMES_H
#define REPORT_OUTCOMES_H

#include "report/report.h"

typedef struct outcome {
    const char *rule, *summary; /* as in a finding; docs/ci.md lists those that are no finding's */
    const char *key;            /* unique in the list, and the same in the next run */
    const char *headline;
    report_rows rows;
    mcaload_severity level;        /* an error exactly if it makes the exit status other than 0 */
    bool is_trouble;               /* mcaload could not do all of its job */
    const char *path;              /* the file that it is about; may be NULL */
    const report_finding *finding; /* may be NULL */
} outcome;

typedef struct outcomes {
    VEC(outcome) list;
    bool failed;
    const char *verdict; /* "failed: 1 error, 0 warnings, 2 notes" */
} outcomes;

outcomes outcomes_list(const report *shown);

/* Returns what was judged and what was not. A prefix speaks for its many hosts, unless verbose. */
report_headings outcomes_headings(const report *shown);

/* Returns the line, and then each row as "label: text", as lines of printable text. */
const char *outcomes_describe(arena *memory, const char *line, const report_rows *rows);

#endif
