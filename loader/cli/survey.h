/* What --list, --params and --load start from: the command's settings and catalogs. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include "catalog/catalog.h"
#include "cli/cli.h"
#include "cli/json.h"

typedef struct survey {
    settings all;
    globals global;
    inventory found;
    VEC(catalog) catalogs; /* the framework that was named, else all */
} survey;

/* Prints the warnings. False after printing an error. */
bool survey_take(arena *memory, const cli_options *options, survey *taken);

/* A context with the command line's settings, logging to standard error. NULL after printing an
 * error. */
mcaload_context *survey_context(const cli_options *options);

/* Writes `source`, and `shadowed` with the weaker settings. `set` is NULL for a default. */
void survey_json_source(json *out, const setting *set);

/* Opens the document; the closing one adds the warnings. */
void survey_json_begin(json *out, const survey *taken);
void survey_json_end(json *out, const survey *taken);

/* printf() and a newline, with what a terminal would act on spelt out. */
PRINTF_LIKE(2, 3) void survey_print(arena *memory, const char *format, ...);

#endif
