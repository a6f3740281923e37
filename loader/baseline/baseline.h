/* Findings that have been accepted: each a rule, with pairs of a file and a subject. */
#ifndef BASELINE_BASELINE_H
#define BASELINE_BASELINE_H

#include "baseline/names.h"
#include "rules/rule.h"

/* An entry of the baseline that the check did not find. */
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

/* Returns the set to which the caller adds the files of the check, so that those of one name are
 * told apart; NULL if memory ran out. Add them after reading, and before accepting or writing. */
baseline_names *baseline_files(arena *memory, baseline *accepted);

/* Whether the baseline lists all of an error or warning. If it lists only a part, `novel` gets the
 * rest. Marks the entries that match as found. */
bool baseline_accepts(arena *memory, const baseline *accepted, const rule_finding *finding,
                      string_vec *novel);

/* Returns the entries not found so far. Those that need a probe count only if `probed`. */
baseline_entries baseline_stale(arena *memory, const baseline *accepted, bool probed);

/* Fails if baseline_write() would refuse the path, as far as can be told beforehand. */
mcaload_status baseline_check_place(arena *memory, const char *path, mcaload_error *error);

/* Writes the errors and warnings, naming files as `accepted` does. The old file stays unless the
 * new one is complete on disk. */
mcaload_status baseline_write(arena *memory, const char *path, const baseline *accepted,
                              const rule_findings *findings, mcaload_error *error);

#endif
