/* Writes a report as text, for people. */
#ifndef REPORT_RENDER_TEXT_H
#define REPORT_RENDER_TEXT_H

#include "report/report.h"

void render_text(const report *shown, FILE *stream);

/* Returns one finding in full, as lines of printable text. */
const char *render_text_finding(const report *shown, const report_finding *finding);

#endif
