/* Findings that have been accepted. docs/checking.md gives the format, which is permanent. */
#ifndef CHECK_BASELINE_H
#define CHECK_BASELINE_H

#include "check/finding.h"

typedef struct baseline_entry {
    const char *key; /* rule, file and subject, as written */
    check_rule rule;
    mcaload_severity severity;
    size_t line;
    bool used;
} baseline_entry;

/* All zeroes lists nothing. */
typedef struct baseline {
    VEC(baseline_entry *) entries;
    map by_key;
} baseline;

/* `path` only names the bytes in messages. */
mcaload_status baseline_parse(arena *memory, const char *path, const char *bytes, size_t size,
                              baseline *parsed, mcaload_error *error);
mcaload_status baseline_read(arena *memory, const char *path, baseline *parsed,
                             mcaload_error *error);

/* Whether all of an error or warning is listed. If only a part is, `novel` gets the entries that
 * are lacking. Marks those that match as used. */
bool baseline_accepts(arena *memory, const baseline *accepted, const check_finding *finding,
                      string_vec *novel);

/* Records the errors and warnings. The old file stays unless the new one is whole on disk. */
mcaload_status baseline_write(arena *memory, const char *path, const check_findings *findings,
                              mcaload_error *error);

#endif
