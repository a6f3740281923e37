/* Writes a report as JSON. docs/checking.md gives the schema. */
#ifndef REPORT_RENDER_JSON_H
#define REPORT_RENDER_JSON_H

#include "base/json.h"
#include "report/report.h"

void render_json(const report *shown, FILE *stream);

/* These write into an object that is open: all that render_json() does, and a line with its rows.
 */
void render_json_members(json *out, const report *shown);
void render_json_heading(json *out, const report_heading *heading);

#endif
