/* A report for a program. docs/checking.md gives the schema. */
#ifndef REPORT_RENDER_JSON_H
#define REPORT_RENDER_JSON_H

#include "base/json.h"
#include "report/report.h"

void document_write_finding(json *out, rules_pass *pass, const rule_finding *finding);

/* The members "findings", "stale" and "summary". */
void document_write_report(json *out, const report *shown);

#endif
