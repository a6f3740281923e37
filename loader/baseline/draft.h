/* From findings to the few blocks that list exactly their files and subjects. */
#ifndef BASELINE_DRAFT_H
#define BASELINE_DRAFT_H

#include "baseline/format.h"
#include "baseline/names.h"

/* Replaces `paths` with every file that has a part in the case; some may come twice. */
void baseline_paths_of(arena *memory, const rule_case *the_case, string_vec *paths);

/* Returns the blocks of the errors and warnings, in an order that does not depend on theirs. */
baseline_content baseline_draft(arena *memory, baseline_names *names,
                                const rule_findings *findings);

#endif
