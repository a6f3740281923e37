/* Findings that have been accepted. docs/checking.md gives the format, which is permanent. */
#ifndef REPORT_BASELINE_H
#define REPORT_BASELINE_H

#include "rules/rule.h"

typedef struct baseline_entry {
    const char *key; /* rule, file and subject, as written */
    const rule *broken;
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
bool baseline_accepts(arena *memory, const baseline *accepted, const rule_finding *finding,
                      string_vec *novel);

/* Records the errors and warnings. The old file stays unless the new one is whole on disk. */
mcaload_status baseline_write(arena *memory, const char *path, const rule_findings *findings,
                              mcaload_error *error);

#endif
