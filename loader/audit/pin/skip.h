/* Applies the verb `skip`: keeps a build from being loaded. */
#ifndef AUDIT_PIN_SKIP_H
#define AUDIT_PIN_SKIP_H

#include "audit/pin/format.h"

/* Returns `path` if ld.so may open it. For a skipped build it returns a path that does not exist,
 * and that says why if it appears in dlerror(). Call it under ld.so's lock. */
const char *pin_skip_filter(const pin_set *set, const char *path);

/* Hides the skipped paths in LD_PRELOAD from ld.so, which would complain of each in every process.
 * The second function restores the variable, before the program can read it. */
void pin_skip_hide_preloads(const pin_set *set);
void pin_skip_restore_preloads(void);

#endif
