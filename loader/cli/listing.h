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

/* Reads the settings and the catalogs, and prints any warnings. Returns false after an error. */
bool listing_take(arena *memory, const cli_options *options, listing *taken);

/* Writes `source`, and `shadowed` with the weaker settings. `set` is NULL for a default. */
void listing_json_source(json *out, const setting *set);

void listing_json_begin(json *out, const listing *taken); /* writes `schema` and `path` */
void listing_json_end(json *out, const listing *taken);   /* writes `warnings` */

/* Prints a line, with any character that a terminal would act on escaped. */
PRINTF_LIKE(2, 3) void listing_print(arena *memory, const char *format, ...);

#endif
