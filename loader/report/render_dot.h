/* Writes a report as a graph of who loads whom, for Graphviz. docs/ci.md describes it. */
#ifndef REPORT_RENDER_DOT_H
#define REPORT_RENDER_DOT_H

#include "report/report.h"

void render_dot(const report *shown, FILE *stream);

#endif
