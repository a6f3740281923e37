/* What a namespace that shares the host's libraries cannot hold. */
#include "model/runtime.h"
#include "rules/engine/phrase.h"

extern const rule rule_namespace_limit;

typedef enum limit {
    LIMIT_ALLOCATOR, /* the plugin precedes libc there, and would be handed libc's blocks */
    LIMIT_SHARED_TLS /* a shared name has one address, which a thread-local variable has not */
} limit;

static void detect_allocator(rules_pass *pass, process_plugin *plugin)
{
    static const char *const names[] = {"malloc", "free", "calloc", "realloc"};
    ldso_object *root = plugin->load->root;
    for (size_t i = 0; pass->process->mode == MCALOAD_MODE_NAMESPACE && i < COUNT_OF(names); i++) {
        const Elf64_Sym *symbol = elf_lookup_name(&root->file->elf, names[i]);
        if (symbol)
            rules_add_case(pass, &rule_namespace_limit, "",
                           (rule_case){.plugin = plugin,
                                       .object = root,
                                       .subject = names[i],
                                       .meant = {root, symbol},
                                       .modes = IN_NAMESPACE,
                                       .kind = LIMIT_ALLOCATOR});
    }
}

static bool detect_shared_tls(rules_pass *pass, const rule_binding *binding)
{
    rule_case the_case = binding->facts;
    const runtime_part *part = runtime_c_part_of(&the_case.object->file->elf);
    /* The loader brings the entwined parts into the main namespace first, and shares those too. */
    if (pass->process->mode != MCALOAD_MODE_NAMESPACE || !the_case.landed.object->resident ||
        ELF64_ST_TYPE(the_case.landed.symbol->st_info) != STT_TLS || (part && part->entwined))
        return false;
    /* A library that another plugin of the namespace brought is not reached through a proxy. */
    const ldso_file *file = the_case.landed.object->file;
    if (!map_get(&pass->process->host->by_file, &file, sizeof file))
        return false;
    the_case.modes = IN_NAMESPACE;
    the_case.kind = LIMIT_SHARED_TLS;
    rules_add_by_file(pass, &rule_namespace_limit, the_case.landed.object, the_case);
    return true;
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    if (the_case->kind == LIMIT_ALLOCATOR)
        return SAY("%s defines %s, which in a namespace would be mixed with the host's allocator",
                   pick_file(the_case), the_case->subject);
    return SAY("%s uses the thread-local %s of %s, which cannot be shared with a namespace",
               pick_file(the_case), the_case->subject, pick_landed(the_case));
}

static rule_weight weigh(const rules_pass *pass, const rule_case *the_case)
{
    (void)pass;
    return the_case->kind == LIMIT_ALLOCATOR ? WEIGHT_FATAL : WEIGHT_ERROR;
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = case_line(pass, first);
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding);
    finding->when = "in a namespace, which shares the host's libraries; safe under RTLD_LOCAL";
    finding->fix = first->kind == LIMIT_ALLOCATOR
                       ? "hide the allocator, or have the whole process preload it"
                       : SAY("reach the variable through a function of %s", pick_landed(first));
}

const rule rule_namespace_limit = {
    .name = "namespace-limit",
    .summary = "A plugin needs something that a namespace cannot give it.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_binding = detect_shared_tls,
    .on_plugin = detect_allocator,
    .explain = explain,
    .about_symbols = true,
    .loading = {
        .line = case_line, .weigh = weigh, .remedy = REMEDY_LOCAL, .event = EVENT_SHARING_BROKEN}};
