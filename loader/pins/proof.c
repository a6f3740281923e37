#include "pins/proof.h"

#include "pins/plan.h"
#include "pins/read.h"
#include "rules/engine/describe.h"

enum {
    MOST_ROUNDS = 8 /* curing one capture can expose another */
};

/* Returns which of the set's files are stale; NULL if memory ran out. */
static const bool *find_stale(const pins_proof *proof, const pin_set *set)
{
    bool *stale = ARENA_ARRAY(proof->draft.memory, bool, set->file_count + 1);
    for (size_t i = 0; stale && i < set->file_count; i++)
        VEC_EACH(world, &proof->worlds)
            stale[i] |= ldso_pins_is_stale(*world, &set->files[i]);
    return stale;
}

void pins_proof_keep_earlier(const pins_proof *proof, pins_draft *draft)
{
    VEC_EACH(world, &proof->worlds)
        if ((*world)->pins)
            pins_draft_keep(draft, &(*world)->pins->set, find_stale(proof, &(*world)->pins->set));
}

pins_stale_files pins_proof_list_stale(const pins_proof *proof)
{
    arena *memory = proof->draft.memory;
    pins_stale_files list = {0};
    map listed = {0};
    VEC_EACH(world, &proof->worlds) {
        const pin_set *set = (*world)->pins ? &(*world)->pins->set : NULL;
        const bool *stale = set ? find_stale(proof, set) : NULL;
        for (size_t i = 0; stale && i < set->file_count; i++)
            if (stale[i] && map_add_string(memory, &listed, set->files[i].identity))
                VEC_PUSH(memory, &list, &set->files[i]);
    }
    return list;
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
    pins_proof_keep_earlier(proof, &proof->draft);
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
