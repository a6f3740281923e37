#include "pins/proof.h"

#include "pins/plan.h"
#include "pins/read.h"
#include "rules/engine/describe.h"

enum {
    MOST_ROUNDS = 8 /* curing one capture can expose another */
};

static void keep_earlier(pins_proof *proof, const pin_set *set)
{
    pins_draft *draft = &proof->draft;
    bool *stale = ARENA_ARRAY(draft->memory, bool, set->file_count + 1);
    for (size_t i = 0; stale && i < set->file_count; i++)
        VEC_EACH(world, &proof->worlds)
            stale[i] |= ldso_pins_is_stale(*world, &set->files[i]);
    for (size_t i = 0; stale && i < set->pin_count; i++) {
        const pin_entry *pin = &set->pins[i];
        if (!stale[pin->referrer - set->files] && !stale[pin->definer - set->files])
            pins_draft_keep(draft, pin);
    }
}

/* Adds the pins for a finding. Returns why it remains, should this round add no new pin; NULL for a
 * note or an accepted finding. */
static const char *pin_finding(pins_proof *proof, const pins_finding *judged)
{
    rule_finding *finding = judged->finding;
    string_vec novel;
    if (finding->severity == MCALOAD_SEVERITY_NOTE ||
        baseline_accepts(proof->draft.memory, proof->accepted, finding, &novel))
        return NULL;
    const pins_plan plan = pins_plan_for(judged->pass, finding, proof->accepted);
    const char *obstacle = plan.obstacle;
    if (!plan.pins.count)
        return obstacle ? obstacle : "none of its references is one that a pin should move";
    describe_finding(judged->pass, finding);
    const char *remark =
        text_format(proof->draft.memory, "[%s] %s", finding->rule->name, finding->headline);
    VEC_EACH(planned, &plan.pins) {
        const char *refusal = pins_draft_add(&proof->draft, planned, remark);
        obstacle = obstacle ? obstacle : refusal;
    }
    return obstacle ? obstacle : "it is still found with its references pinned";
}

static mcaload_status judge_draft(pins_proof *proof, pins_findings *found, mcaload_error *error)
{
    arena *memory = proof->draft.memory;
    ldso_pins *pins = NULL;
    proof->content = pins_draft_compose(&proof->draft);
    if (memory->failed)
        return FAIL_MEMORY(error);
    const mcaload_status status = pins_parse(memory, "the new pins file", proof->content.bytes,
                                             proof->content.length, &pins, error);
    if (status)
        return status;
    pins->supposed = true;
    return proof->judge(proof->subject, pins, found, error);
}

mcaload_status pins_proof_make(pins_proof *proof, mcaload_error *error)
{
    arena *memory = proof->draft.memory;
    VEC_EACH(world, &proof->worlds)
        if ((*world)->pins)
            keep_earlier(proof, &(*world)->pins->set);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const size_t before = proof->draft.pins.count;
        pins_findings found = {0};
        const mcaload_status status = judge_draft(proof, &found, error);
        if (status)
            return status;
        proof->uncured.count = 0;
        VEC_EACH(judged, &found) {
            const char *obstacle = pin_finding(proof, judged);
            if (obstacle)
                VEC_PUSH(memory, &proof->uncured, (pins_uncured){*judged, obstacle});
        }
        if (proof->draft.pins.count == before)
            return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
    }
    return FAIL(error, MCALOAD_ERR_SYSTEM,
                "no pins were written, since each set of them exposed more captures; exclude some "
                "plugins, and try again");
}
