/* The formats in which a report can be written. */
#ifndef REPORT_FORMATS_H
#define REPORT_FORMATS_H

#include "report/report.h"

#include <stdio.h>

/* Writes the whole report. The caller tests the stream and the report's arena afterwards. */
typedef void report_renderer(const report *shown, FILE *stream);

typedef struct report_format {
    const char *name; /* for --format */
    report_renderer *render;
} report_format;

/* Returns each format in turn, the default first, and NULL past the last. */
const report_format *report_format_at(size_t index);

#endif
