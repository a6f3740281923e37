#include "report/pins.h"

#include "report/pins_unique.h"
#include "rules/evidence.h"

#include <string.h>

typedef const char *pins_planner(const rules_pass *pass, const rule_case *one,
                                 link_object *referrer, pins_wishes *wishes);

static bool is_allocator(const char *name)
{
    static const char *const functions[] = {
        "malloc", "calloc",   "realloc",           "reallocarray",
        "free",   "memalign", "aligned_alloc",     "posix_memalign",
        "valloc", "pvalloc",  "malloc_usable_size"};
    bool found = evidence_is_allocation(name);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        found |= strcmp(name, functions[i]) == 0;
    return found;
}

static bool is_mpi(link_definition definition)
{
    return elf_lookup_name(&definition.object->file->elf, "PMPI_Init");
}

static const char *plan_capture(const rules_pass *pass, const rule_case *one, link_object *referrer,
                                pins_wishes *wishes)
{
    const process *whole = pass->process;
    const link_definition meant = one->meant;
    if (process_is_preloaded(whole, one->landed.object))
        return "the definition that wins is preloaded, and so is taken to be meant to win";
    if (one->kind == EVIDENCE_PROGRAM)
        return "the program replaces this part of a library that it links, presumably on purpose";
    if (is_allocator(one->subject))
        return "memory from one allocator would be freed by the other";
    if (is_mpi(meant) && is_mpi(one->landed))
        return "the two MPI libraries would be given each other's handles";
    if (whole->habits.overrides_data && !elf_symbol_is_code(meant.symbol) &&
        process_is_hosts(whole, one->landed.object))
        return "this host's variables are meant to win";
    if (!link_closure_has(whole->world, referrer, meant.object->file))
        return "the file meant is not a dependency of its user, and could be unloaded before it";
    if (meant.object->file != referrer->file && ELF64_ST_TYPE(meant.symbol->st_info) == STT_TLS)
        return "a pin cannot lead to another file's thread-local variable";
    VEC_PUSH(pass->memory, wishes, (pins_wish){referrer, one->subject, one->version, meant});
    return NULL;
}

#define ONLY_CHOOSES "a pin only chooses among definitions that are loaded"

static const struct {
    const char *rule;
    pins_planner *plan;
    const char *obstacle; /* if there is no plan */
} treatments[] = {
    {"host-capture", plan_capture, NULL},
    {"sibling-capture", plan_capture, NULL},
    {"tree-capture", plan_capture, NULL},
    {"shadowed", plan_capture, NULL},
    {"shared-unique", pins_plan_unique, NULL},
    {"missing-library", NULL, ONLY_CHOOSES ", and this library is not"},
    {"missing-version", NULL, ONLY_CHOOSES ", and ld.so refuses this load before any pin counts"},
    {"undefined-symbol", NULL, ONLY_CHOOSES ", and there is none"},
    {"needs-sibling", NULL, ONLY_CHOOSES ", and cannot load the sibling"},
    {"soname-conflict", NULL, ONLY_CHOOSES ", and only one of these files ever is"},
    {"duplicate-runtime", NULL, "two builds of a runtime would be given each other's handles"},
    {"copy-size", NULL, "the program's own code uses its copy of the variable, with no lookup"},
    {"split-copy", NULL, "the library reaches its own variable with no lookup for a pin to change"},
    {"second-unwinder", NULL,
     "the whole process must agree on one unwinder, as a preload makes it"},
    {"old-version", NULL, "the files do not say which version was meant"},
};

/* A case's own pointer is const, and a closure is made on first use. */
static link_object *referrer_of(const rules_pass *pass, const rule_case *one)
{
    const link_file *file = one->object->file;
    link_object *added =
        one->plugin ? map_get(&one->plugin->load->by_file, &file, sizeof file) : NULL;
    return added ? added : map_get(&pass->process->host->by_file, &file, sizeof file);
}

static bool is_accepted(arena *memory, const baseline *accepted, const rule_finding *finding,
                        rule_case one)
{
    const rule_finding alone = {
        .broken = finding->broken, .severity = finding->severity, .cases = {&one, 1, 1}};
    string_vec novel;
    return accepted && baseline_accepts(memory, accepted, &alone, &novel);
}

/* A name is pinned in all of its cases or in none, lest one variable become two. */
static pins_plan plan_cases(const rules_pass *pass, const rule_finding *finding,
                            const baseline *accepted, pins_planner *plan_case)
{
    arena *memory = pass->memory;
    pins_plan plan = {0};
    map blocked = {0};
    VEC(size_t) ends = {0};
    VEC_EACH(one, &finding->cases) {
        link_object *referrer = referrer_of(pass, one);
        const char *obstacle = is_accepted(memory, accepted, finding, *one) ? NULL
                               : referrer && one->meant.object && one->landed.object
                                   ? plan_case(pass, one, referrer, &plan.wishes)
                                   : "the definition meant is not known";
        if (obstacle)
            map_add(memory, &blocked, one->subject, strlen(one->subject));
        plan.obstacle = plan.obstacle ? plan.obstacle : obstacle;
        VEC_PUSH(memory, &ends, plan.wishes.count);
    }
    size_t kept = 0;
    for (size_t i = 0, at = 0; i < ends.count; i++)
        for (; at < ends.items[i]; at++)
            if (!map_get_string(&blocked, finding->cases.items[i].subject))
                plan.wishes.items[kept++] = plan.wishes.items[at];
    plan.wishes.count = kept;
    return plan;
}

pins_plan pins_plan_for(const rules_pass *pass, const rule_finding *finding,
                        const baseline *accepted)
{
    for (size_t i = 0; i < COUNT_OF(treatments); i++)
        if (text_equal(treatments[i].rule, finding->broken->name))
            return treatments[i].plan ? plan_cases(pass, finding, accepted, treatments[i].plan)
                                      : (pins_plan){.obstacle = treatments[i].obstacle};
    return (pins_plan){.obstacle = "it is not a capture that a pin can cure"};
}

const char *pins_offer(const rules_pass *pass, const rule_finding *finding)
{
    if (finding->severity == MCALOAD_SEVERITY_NOTE)
        return NULL;
    const pins_plan plan = pins_plan_for(pass, finding, NULL);
    return plan.obstacle || !plan.wishes.count
               ? NULL
               : "or keep everything, and pin the references: --write-pins FILE";
}
