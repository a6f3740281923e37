/* Writes a report as JSON. docs/checking.md gives the schema. */
#ifndef REPORT_RENDER_JSON_H
#define REPORT_RENDER_JSON_H

#include "report/report.h"

void render_json(const report *shown, FILE *stream);

#endif
