/* The answer to --why, in the text format. */
#ifndef REPORT_RENDER_WHY_H
#define REPORT_RENDER_WHY_H

#include "report/report.h"

/* Appends nothing if nothing was asked. */
void render_why(text *out, const report *shown);

#endif
