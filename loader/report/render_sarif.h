/* Writes a report as SARIF 2.1.0, for code scanning. docs/ci.md describes it. */
#ifndef REPORT_RENDER_SARIF_H
#define REPORT_RENDER_SARIF_H

#include "report/report.h"

void render_sarif(const report *shown, FILE *stream);

#endif
