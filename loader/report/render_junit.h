/* Writes a report as JUnit XML, for GitLab and Jenkins. docs/ci.md describes it. */
#ifndef REPORT_RENDER_JUNIT_H
#define REPORT_RENDER_JUNIT_H

#include "report/report.h"

void render_junit(const report *shown, FILE *stream);

#endif
