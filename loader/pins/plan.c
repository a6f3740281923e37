#include "pins/plan.h"

#include "model/known.h"
#include "rules/duplicate.h"
#include "rules/evidence/interposition.h"
#include "rules/unique.h"

static void add_pin(arena *memory, planned_pins *pins, ldso_object *referrer,
                    const elf_query *query, ldso_definition meant)
{
    const char *version = query->version ? query->version->name : NULL;
    VEC_PUSH(memory, pins, (planned_pin){referrer, query->name, version, meant, NULL});
}

/* Two generations of a library each serve their own users. But two builds of a known runtime, or of
 * one version of an interface, are made to be one in a process. */
static bool are_one_runtime(rules_pass *pass, ldso_definition a, ldso_definition b)
{
    const elf_version *left = elf_symbol_version(&a.object->file->elf, a.symbol);
    const elf_version *right = elf_symbol_version(&b.object->file->elf, b.symbol);
    bool is_runtime;
    return duplicate_are_related(pass, a.object, b.object, &is_runtime) &&
           (is_runtime || (left && right && text_equal(left->name, right->name)));
}

/* A class's inline members go with its vtable, or another file's constructor would install that
 * file's. The vtable of a::B is _ZTVN1a1BE, and its members start with _ZN1a1B or _ZNK1a1B. */
static void pin_members(arena *memory, ldso_object *owner, const char *vtable, planned_pins *pins)
{
    const char *name = vtable + strlen("_ZTV");
    const bool nested = *name == 'N' && name[1];
    const char *prefix = nested ? text_slice(memory, name + 1, strlen(name) - 2) : name;
    VEC_EACH(reference, &owner->file->references) {
        const elf_query *query = &reference->query;
        if (reference->symbol->st_shndx != SHN_UNDEF && elf_symbol_is_weak(reference->symbol) &&
            text_starts(query->name, "_ZN") &&
            text_starts(query->name + 3 + strspn(query->name + 3, "KVRO"), prefix))
            add_pin(memory, pins, owner, query, (ldso_definition){owner, reference->symbol});
    }
}

/* Returns why a pin for the capture may do harm, or NULL. */
static const char *find_risk(rules_pass *pass, const rule_case *the_case)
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
    return NULL;
}

/* Plans pins for one capture, and returns the obstacle or NULL. */
static const char *plan_capture(rules_pass *pass, const rule_case *the_case, ldso_object *referrer,
                                bool takes_risks, planned_pins *pins)
{
    const process *model = pass->process;
    const ldso_definition meant = the_case->meant;
    const char *risk = takes_risks ? NULL : find_risk(pass, the_case);
    if (risk)
        return risk;
    if (!ldso_closure_has(model->world, referrer, meant.object->file))
        return "the file meant is not a dependency of its user, and could be unloaded before it";
    if (meant.object->file != referrer->file && ELF64_ST_TYPE(meant.symbol->st_info) == STT_TLS)
        return "a pin cannot lead to another file's thread-local variable";
    VEC_PUSH(pass->memory, pins,
             (planned_pin){referrer, the_case->subject, the_case->version, meant, NULL});
    if (meant.object->file == referrer->file && text_starts(the_case->subject, "_ZTV"))
        pin_members(pass->memory, referrer, the_case->subject, pins);
    return NULL;
}

static ldso_definition unique_in(ldso_object *object, const char *name)
{
    const Elf64_Sym *symbol = elf_lookup_name(&object->file->elf, name);
    return symbol && elf_symbol_is_unique(symbol) ? (ldso_definition){object, symbol}
                                                  : (ldso_definition){0};
}

/* Returns the matching definition, in the holder's closure, whose file has fewest dependencies. */
static ldso_definition owner_of(ldso_world *world, ldso_definition holder, const char *name)
{
    ldso_definition owner = holder;
    VEC_EACH(member, ldso_closure(world, holder.object)) {
        const ldso_definition other = unique_in(*member, name);
        if (other.object && unique_look_alike(holder, other) &&
            ldso_closure(world, other.object)->count < ldso_closure(world, owner.object)->count)
            owner = other;
    }
    return owner;
}

/* A function's static variable is _ZZ<function>E<variable>, and the function _Z<function>. */
static bool encloses(const char *function, const char *variable)
{
    return text_starts(function, "_Z") && text_starts(variable, "_ZZ") &&
           text_starts(variable + 3, function + 2) && variable[strlen(function) + 1] == 'E';
}

static bool guards(const char *guard, const char *variable)
{
    return text_starts(guard, "_ZGV") && text_starts(variable, "_Z") &&
           text_equal(guard + 4, variable + 2);
}

/* Pins the object with its guard, or it would never be initialised, and with the inline function
 * that it lives in, or another file's copy of that would hand out the other object. */
static void pin_with_guard(arena *memory, ldso_object *user, ldso_object *owner, const char *name,
                           planned_pins *pins)
{
    VEC_EACH(reference, &user->file->references) {
        const elf_query *query = &reference->query;
        if (!text_equal(query->name, name) && !guards(query->name, name) &&
            !encloses(query->name, name))
            continue;
        ldso_object *definer =
            reference->symbol->st_shndx != SHN_UNDEF && encloses(query->name, name) ? user : owner;
        const Elf64_Sym *definition = elf_lookup_name(&definer->file->elf, query->name);
        if (definition)
            add_pin(memory, pins, user, query, (ldso_definition){definer, definition});
    }
}

static bool only_uses(ldso_world *world, ldso_object *object, const ldso_object *holder,
                      const elf_query *query)
{
    const ldso_definition linked = ldso_find_linked(world, object, query);
    return linked.object && linked.object != object && linked.object->file == holder->file;
}

/* Plans pins for an STB_GNU_UNIQUE object in `holder`, and returns the obstacle or NULL. Files that
 * link one another and agree on the object mean to share it, so each such set keeps one. */
static const char *plan_unique(rules_pass *pass, const rule_case *the_case, ldso_object *holder,
                               planned_pins *pins)
{
    const process *model = pass->process;
    const char *name = the_case->subject;
    /* The host's comes first, so it is not the one that is captured. */
    if (!the_case->plugin || process_is_hosts(model, holder) || text_starts(name, "_ZGV"))
        return NULL;
    const ldso_definition own = {holder, the_case->meant.symbol},
                          owner = owner_of(model->world, own, name);
    const elf_query query = elf_query_by_name(name);
    const ldso_definition global = ldso_find_global(model->host, &query);
    if (global.object && process_is_hosts(model, global.object) && unique_look_alike(own, global))
        return "the host has an equal definition, which the plugin probably means to share";
    const bool thread_local = ELF64_ST_TYPE(own.symbol->st_info) == STT_TLS;
    VEC_EACH(member, &the_case->plugin->load->scope) {
        const ldso_definition other = unique_in(*member, name);
        if (other.object && unique_look_alike(own, other) &&
            owner_of(model->world, other, name).object != owner.object)
            return "two of one plugin's libraries have equal definitions, and probably mean to "
                   "share one";
        if (*member != holder && !only_uses(model->world, *member, holder, &query))
            continue;
        const size_t before = pins->count;
        pin_with_guard(pass->memory, *member, owner.object, name, pins);
        if (thread_local && *member != owner.object && pins->count > before)
            return "a pin cannot lead to another file's thread-local variable";
    }
    return NULL;
}

/* Returns the case's object without its const, since a closure is made on first use. */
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
                            bool takes_risks)
{
    pins_plan plan = {0};
    map blocked = {0};
    VEC_EACH(the_case, &finding->cases) {
        if (!the_case->subject || !the_case->meant.symbol || !the_case->landed.symbol) {
            plan.obstacle = "nothing is captured, and a pin cannot keep a file from being loaded";
            continue;
        }
        if (is_accepted(pass->memory, accepted, finding, *the_case))
            continue;
        const size_t first = plan.pins.count;
        ldso_object *referrer = referrer_of(pass, the_case);
        const char *obstacle =
            !referrer ? "its user is not among the files that were loaded"
            : finding->rule->pins.method == PINS_PER_OWNER
                ? plan_unique(pass, the_case, referrer, &plan.pins)
                : plan_capture(pass, the_case, referrer, takes_risks, &plan.pins);
        for (size_t i = first; i < plan.pins.count; i++)
            plan.pins.items[i].subject = the_case->subject;
        if (obstacle && !elf_symbol_is_code(the_case->meant.symbol))
            map_add_string(pass->memory, &blocked, the_case->subject);
        plan.obstacle = plan.obstacle ? plan.obstacle : obstacle;
    }
    VEC_KEEP(pin, &plan.pins, !map_get_string(&blocked, pin->subject));
    return plan;
}

/* The rule reads no code for such a variable, which gets a warning whatever the code shows. */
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
    for (size_t i = 0; !found && i < finding->cases.count; i++) {
        const rule_case *the_case = &finding->cases.items[i];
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
    const char *obstacle = finding->rule->pins.obstacle;
    if (finding->rule->pins.method == PINS_NONE)
        return (pins_plan){.obstacle =
                               obstacle ? obstacle : "it is not a capture that a pin can cure"};
    return plan_cases(pass, finding, accepted, false);
}

planned_pins pins_plan_to_try(rules_pass *pass, const rule_finding *finding)
{
    return finding->rule->pins.method ? plan_cases(pass, finding, NULL, true).pins
                                      : (planned_pins){0};
}

const char *pins_offer(rules_pass *pass, const rule_finding *finding)
{
    if (finding->severity == MCALOAD_SEVERITY_NOTE)
        return NULL;
    /* An offer is not worth the time that comparing such variables takes. */
    VEC_EACH(the_case, &finding->cases)
        if (is_shadowed_variable(finding, the_case))
            return NULL;
    const pins_plan plan = pins_plan_for(pass, finding, NULL);
    if (plan.obstacle || !plan.pins.count)
        return NULL;
    return text_format(pass->memory, "%s pin the references: %s--write-pins FILE",
                       finding->cases.items->kind == EVIDENCE_TWIN_STATE
                           ? "or, only if each file needs its own state,"
                           : "or keep everything, and",
                       pass->process->prefix ? "--check the program or plugins alone, with " : "");
}
