/* Sets the variables that put mcaload's auditors into a command. */
#ifndef JOB_AUDITORS_H
#define JOB_AUDITORS_H

#include "base/error.h"
#include "base/text.h"

/* Returns the path of one of mcaload's auditors: WATCH_LIBRARY or PIN_LIBRARY. */
const char *auditors_path(arena *memory, const char *name);

/* Makes a child apply pins: extends `auditors`, which is LD_AUDIT=..., and adds to `settings`. */
mcaload_status auditors_add_pins(const char *pins_path, text *auditors, string_vec *settings,
                                 mcaload_error *error);

/* Adds the NAME=VALUE `settings` for a command that is to write to the recording at `address` and
 * to apply the pins in `pins_path`; each may be NULL. Auditors and pins that mcaload inherited
 * stay, but for an outer mcaload's recorder. */
mcaload_status auditors_add(arena *memory, const char *address, const char *pins_path,
                            const log_sink *log, string_vec *settings, mcaload_error *error);

#endif
