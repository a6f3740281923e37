/* A report for a reader. */
#ifndef REPORT_RENDER_TEXT_H
#define REPORT_RENDER_TEXT_H

#include "report/report.h"

/* The finding as lines of printable text: the headline alone, or with all that follows it. */
const char *report_render(const rules_pass *pass, const rule_finding *finding, bool whole);

/* Appends an indented, labelled and wrapped row; `words` is made printable. */
void report_render_row(text *out, const char *label, const char *words);

void report_render_findings(text *out, const report *shown, bool colour);

/* The baseline's stale entries, and the line of counts. */
void report_render_summary(text *out, const report *shown, const char *baseline_path);

#endif
