/* Lines of the text format. Each makes its words printable. */
#ifndef REPORT_LAYOUT_H
#define REPORT_LAYOUT_H

#include "report/report.h"

PRINTF_LIKE(2, 3) void layout_line(text *out, const char *format, ...);

/* Appends an indented, labelled and wrapped row. */
void layout_row(text *out, const char *label, const char *words);

/* Returns how many of a list to show: at most `most`, unless the report is verbose. */
static inline size_t layout_shown(const report *shown, size_t count, size_t most)
{
    return shown->verbose || count <= most ? count : most;
}

#endif
