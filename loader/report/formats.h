/* The formats in which a report can be written. To add one, write a report_renderer in a file of
 * its own, declare it in a header of the same name, and add a row to formats.c. --format then
 * offers it for --check, --run, --pid and --core. */
#ifndef REPORT_FORMATS_H
#define REPORT_FORMATS_H

#include "report/report.h"

/* Writes the whole report. A renderer handles no errors: its caller tests the stream and the
 * report's arena afterwards. */
typedef void report_renderer(const report *shown, FILE *stream);

typedef struct report_format {
    const char *name; /* for --format */
    report_renderer *render;
    bool is_document; /* two in one stream would be invalid, so --run writes only the first */
} report_format;

/* Returns each format in turn, the default first, and NULL past the last. */
const report_format *report_format_at(size_t index);

#endif
