/* What --list, --params and --load start from: the command's settings and catalogs. */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include "base/json.h"
#include "catalog/catalog.h"
#include "cli/command.h"

typedef struct listing {
    settings all;
    globals global;
    inventory found;
    VEC(catalog) catalogs; /* the framework that was named, else all */
} listing;

/* Prints the warnings. False after printing an error. */
bool listing_take(arena *memory, const cli_options *options, listing *taken);

/* A context with the command line's settings, logging to standard error. NULL after printing an
 * error. */
mcaload_context *listing_context(const cli_options *options);

/* Writes `source`, and `shadowed` with the weaker settings. `set` is NULL for a default. */
void listing_json_source(json *out, const setting *set);

/* Opens the document; the closing one adds the warnings. */
void listing_json_begin(json *out, const listing *taken);
void listing_json_end(json *out, const listing *taken);

/* printf() and a newline, with what a terminal would act on spelt out. */
PRINTF_LIKE(2, 3) void listing_print(arena *memory, const char *format, ...);

#endif
