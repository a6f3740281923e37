/* The grammar of a parameter file. */
#ifndef CONFIG_SYNTAX_H
#define CONFIG_SYNTAX_H

#include "config/store.h"

/* Adds the settings in `content`, which it overwrites, to `all`. */
mcaload_status syntax_parse(arena *memory, settings *all, const settings_file *file,
                            const char *content, mcaload_error *error);

/* What follows `name =`, less its blanks, quotes and comment; NULL if a quote is left open. */
const char *syntax_clean_value(arena *memory, const char *raw);

#endif
