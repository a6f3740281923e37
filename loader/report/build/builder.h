/* Copies findings and files out of the model into a report. */
#ifndef REPORT_BUILD_BUILDER_H
#define REPORT_BUILD_BUILDER_H

#include "report/build/review.h"
#include "report/report.h"

typedef struct report_builder {
    report made;
    review_style style;
    map keys, files; /* that the report has so far */
} report_builder;

report_builder builder_begin(arena *memory, const char *action, review_style style);

/* Returns the key of a finding that has been put into words. It is not yet unique. */
const char *builder_key_of(const rules_pass *pass, const rule_finding *finding);

void builder_add_finding(report_builder *builder, rules_pass *pass, const rule_finding *finding);

/* Adds the object's file, unless it is there. `opener` is who called dlopen for it, or NULL. */
void builder_add_file(report_builder *builder, rules_pass *pass, const ldso_object *object,
                      const ldso_object *opener);

/* Adds the baseline's stale entries and returns the report. Call it after every review. */
report builder_end(report_builder *builder);

#endif
