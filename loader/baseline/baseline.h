/* Findings that have been accepted: each a rule, with pairs of a file and a subject. */
#ifndef BASELINE_BASELINE_H
#define BASELINE_BASELINE_H

#include "baseline/names.h"
#include "rules/rule.h"

/* Something listed that was not found. */
typedef struct baseline_entry {
    const char *key; /* rule, file and subjects */
    size_t line;
} baseline_entry;

typedef VEC(const baseline_entry *) baseline_entries;

/* All zeroes lists nothing. */
typedef struct baseline {
    struct baseline_table *table;
    baseline_names *names; /* see baseline_files() */
} baseline;

/* `path` only names the bytes in messages. */
mcaload_status baseline_parse(arena *memory, const char *path, const char *bytes, size_t size,
                              baseline *parsed, mcaload_error *error);
mcaload_status baseline_read(arena *memory, const char *path, baseline *parsed,
                             mcaload_error *error);

/* Where to add the files of the check, after any reading and before anything is accepted or
 * written, so that those of one name are told apart. NULL if memory ran out. */
baseline_names *baseline_files(arena *memory, baseline *accepted);

/* Whether all of an error or warning is listed. If only a part is, `novel` gets what is lacking.
 * Marks what matches as found. */
bool baseline_accepts(arena *memory, const baseline *accepted, const rule_finding *finding,
                      string_vec *novel);

/* What has not been found so far, but for what only a probe finds if there was none. */
baseline_entries baseline_stale(arena *memory, const baseline *accepted, bool probed);

/* Whether baseline_write() would take that path, as far as can be told beforehand. */
mcaload_status baseline_check_place(arena *memory, const char *path, mcaload_error *error);

/* Records the errors and warnings, naming files as `accepted` does. The old file stays unless the
 * new one is whole on disk. */
mcaload_status baseline_write(arena *memory, const char *path, const baseline *accepted,
                              const rule_findings *findings, mcaload_error *error);

#endif
