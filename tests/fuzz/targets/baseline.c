#include "../target.h"

#include "baseline/baseline.h"
#include "rules/table.h"

/* Offers the baseline a finding, and then asks what is left over. */
static void match(arena *memory, const baseline *parsed)
{
    const ldso_object object = {.path = "plugins/mca_coll_ml.so"};
    rule_case cases[] = {{.object = &object, .subject = "ml_barrier_setup"}, {.object = &object}};
    const rule_finding finding = {.rule = rules_named("sibling-capture"),
                                  .severity = MCALOAD_SEVERITY_ERROR,
                                  .cases = {cases, COUNT_OF(cases), COUNT_OF(cases)}};
    string_vec novel = {0};
    baseline_accepts(memory, parsed, &finding, &novel);
    const baseline_entries stale = baseline_stale(memory, parsed, true);
    VEC_EACH(entry, &stale)
        fuzz_require_printable((*entry)->key);
}

FUZZ_TARGET(baseline)
{
    arena memory = {0};
    baseline parsed;
    mcaload_error error = {""};
    const bool sound =
        baseline_parse(&memory, "known", (const char *)bytes, size, &parsed, &error) == MCALOAD_OK;
    fuzz_require_printable(error.message);
    if (sound)
        match(&memory, &parsed);
    arena_free(&memory);
    return sound;
}
