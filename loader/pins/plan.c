#include "pins/plan.h"

#include "model/known.h"
#include "pins/unique_plan.h"
#include "rules/duplicate.h"
#include "rules/evidence/evidence.h"

#include <string.h>

typedef const char *pins_planner(rules_pass *pass, const rule_case *the_case, ldso_object *referrer,
                                 pins_wishes *wishes);

/* Two generations of a library each serve their own users. But two builds of a known runtime, or of
 * one version of an interface, are made to be one in a process. */
static bool are_one_runtime(rules_pass *pass, ldso_definition a, ldso_definition b)
{
    const elf_version *left = elf_symbol_version(&a.object->file->elf, a.symbol);
    const elf_version *right = elf_symbol_version(&b.object->file->elf, b.symbol);
    bool known;
    return duplicate_are_related(pass, a.object, b.object, &known) &&
           (known || (left && right && text_equal(left->name, right->name)));
}

/* A class's inline members go with its vtable, or another file's constructor would install that
 * file's. The vtable of a::B is _ZTVN1a1BE, and its members start with _ZN1a1B or _ZNK1a1B. */
static void wish_for_members(arena *memory, ldso_object *owner, const char *vtable,
                             pins_wishes *wishes)
{
    const char *name = vtable + strlen("_ZTV");
    const bool nested = *name == 'N' && name[1];
    const char *prefix = nested ? text_slice(memory, name + 1, strlen(name) - 2) : name;
    VEC_EACH(reference, &owner->file->references) {
        const elf_query *query = &reference->query;
        if (reference->symbol->st_shndx != SHN_UNDEF && elf_symbol_is_weak(reference->symbol) &&
            text_starts(query->name, "_ZN") &&
            text_starts(query->name + 3 + strspn(query->name + 3, "KVRO"), prefix))
            VEC_PUSH(memory, wishes,
                     (pins_wish){owner,
                                 query->name,
                                 query->version ? query->version->name : NULL,
                                 {owner, reference->symbol}});
    }
}

static const char *plan_capture(rules_pass *pass, const rule_case *the_case, ldso_object *referrer,
                                pins_wishes *wishes)
{
    const process *model = pass->process;
    const ldso_definition meant = the_case->meant;
    if (process_is_preloaded(model, the_case->landed.object))
        return "the definition that wins is preloaded, and so is taken to be meant to win";
    if (the_case->kind == EVIDENCE_PROGRAM)
        return "the program replaces this part of a library that it links, presumably on purpose";
    if (evidence_is_allocation(the_case->subject) ||
        known_lists(KNOWN_ALLOCATOR, the_case->subject))
        return "memory from one allocator would be freed by the other";
    if (are_one_runtime(pass, meant, the_case->landed))
        return "kept apart, two builds of a runtime would both start, and be given each other's "
               "handles";
    if (model->habits.overrides_data && !elf_symbol_is_code(meant.symbol) &&
        process_is_hosts(model, the_case->landed.object))
        return "this host's variables are meant to win";
    if (!ldso_closure_has(model->world, referrer, meant.object->file))
        return "the file meant is not a dependency of its user, and could be unloaded before it";
    if (meant.object->file != referrer->file && ELF64_ST_TYPE(meant.symbol->st_info) == STT_TLS)
        return "a pin cannot lead to another file's thread-local variable";
    VEC_PUSH(pass->memory, wishes,
             (pins_wish){referrer, the_case->subject, the_case->version, meant});
    if (meant.object->file == referrer->file && text_starts(the_case->subject, "_ZTV"))
        wish_for_members(pass->memory, referrer, the_case->subject, wishes);
    return NULL;
}

/* A case's own pointer is const, and a closure is made on first use. */
static ldso_object *referrer_of(rules_pass *pass, const rule_case *the_case)
{
    const ldso_file *file = the_case->object->file;
    ldso_object *added =
        the_case->plugin ? map_get(&the_case->plugin->load->by_file, &file, sizeof file) : NULL;
    return added ? added : map_get(&pass->process->host->by_file, &file, sizeof file);
}

static bool is_accepted(arena *memory, const baseline *accepted, const rule_finding *finding,
                        rule_case the_case)
{
    const rule_finding alone = {
        .rule = finding->rule, .severity = finding->severity, .cases = {&the_case, 1, 1}};
    string_vec novel;
    return accepted && baseline_accepts(memory, accepted, &alone, &novel);
}

/* A variable is pinned in all of its cases or in none, lest it become two. */
static pins_plan plan_cases(rules_pass *pass, const rule_finding *finding, const baseline *accepted,
                            pins_planner *plan_case)
{
    arena *memory = pass->memory;
    pins_plan plan = {0};
    map blocked = {0};
    VEC(size_t) ends = {0};
    VEC_EACH(the_case, &finding->cases) {
        if (!the_case->subject || !the_case->meant.symbol || !the_case->landed.symbol) {
            plan.obstacle = "nothing is captured, and a pin cannot keep a file from being loaded";
            VEC_PUSH(memory, &ends, plan.wishes.count);
            continue;
        }
        ldso_object *referrer = referrer_of(pass, the_case);
        const char *obstacle = is_accepted(memory, accepted, finding, *the_case) ? NULL
                               : referrer ? plan_case(pass, the_case, referrer, &plan.wishes)
                                          : "its user is not among the files that were loaded";
        if (obstacle && !elf_symbol_is_code(the_case->meant.symbol))
            map_add_string(memory, &blocked, the_case->subject);
        plan.obstacle = plan.obstacle ? plan.obstacle : obstacle;
        VEC_PUSH(memory, &ends, plan.wishes.count);
    }
    size_t kept = 0;
    for (size_t i = 0, at = 0; i < ends.count && !memory->failed; i++)
        for (; at < ends.items[i] && at < plan.wishes.count; at++)
            if (!map_get_string(&blocked, finding->cases.items[i].subject))
                plan.wishes.items[kept++] = plan.wishes.items[at];
    plan.wishes.count = kept;
    return plan;
}

/* The rule reads no code for these, since they get a warning whatever it would show. */
static bool is_shadowed_variable(const rule_finding *finding, const rule_case *the_case)
{
    return finding->rule->pins.method == PINS_UNLESS_ALIKE && the_case->kind == EVIDENCE_NONE &&
           evidence_is_variable(the_case->meant);
}

/* One source file that is compiled into both a file and its host, or a library that it links, has
 * only ever run with one copy of its state. Open MPI dies at exit if its UCX support gets a second.
 * Two like variables alone, in files that do not link each other, are more often a coincidence. */
static bool would_split_state(rules_pass *pass, const rule_finding *finding)
{
    bool found = false;
    VEC_EACH(the_case, &finding->cases) {
        if (found)
            break;
        if (is_shadowed_variable(finding, the_case))
            found = !evidence_shows_difference(pass, the_case->subject, the_case->meant,
                                               the_case->landed);
        else if (the_case->kind == EVIDENCE_TWIN_STATE)
            found = finding->rule->pins.method == PINS_UNLESS_ALIKE ||
                    (finding->rule->pins.method == PINS_UNLESS_STATE &&
                     elf_symbol_is_code(the_case->meant.symbol));
    }
    evidence_close(pass);
    return found;
}

pins_plan pins_plan_for(rules_pass *pass, const rule_finding *finding, const baseline *accepted)
{
    if (would_split_state(pass, finding))
        return (pins_plan){.obstacle = "both files hold the same variables, and may rely on there "
                                       "being one set of them"};
    const rule_pinning method = finding->rule->pins.method;
    const char *obstacle = finding->rule->pins.obstacle;
    if (method == PINS_NONE)
        return (pins_plan){.obstacle =
                               obstacle ? obstacle : "it is not a capture that a pin can cure"};
    return plan_cases(pass, finding, accepted,
                      method == PINS_PER_OWNER ? pins_plan_unique : plan_capture);
}

const char *pins_offer(rules_pass *pass, const rule_finding *finding)
{
    if (finding->severity == MCALOAD_SEVERITY_NOTE)
        return NULL;
    /* An offer is not worth the time that comparing those takes. */
    VEC_EACH(the_case, &finding->cases)
        if (is_shadowed_variable(finding, the_case))
            return NULL;
    const pins_plan plan = pins_plan_for(pass, finding, NULL);
    if (plan.obstacle || !plan.wishes.count)
        return NULL;
    return finding->cases.items->kind == EVIDENCE_TWIN_STATE
               ? "or, only if each file needs its own state, pin the references: --write-pins FILE"
               : "or keep everything, and pin the references: --write-pins FILE";
}
