/* Binding to an IFUNC runs its resolver. ld.so relocates a library before those that link it, but
 * it cannot know of a user that does not, and may then run a resolver whose own references are
 * unset. */
#include "rules/engine/phrase.h"

extern const rule rule_early_ifunc;

/* Whether ld.so relocates `a` before `b`. */
static bool comes_first(rules_pass *pass, const ldso_load *load, const ldso_object *a,
                        const ldso_object *b)
{
    bool fresh;
    ldso_scope *order =
        rules_memo(pass, &rule_early_ifunc, &load->root, sizeof load->root, sizeof *order, &fresh);
    if (fresh)
        *order = ldso_relocation_order(load);
    for (size_t i = 0; order && i < order->count; i++)
        if (order->items[i] == a || order->items[i] == b)
            return order->items[i] == a;
    return false;
}

static bool detect(rules_pass *pass, const rule_binding *binding)
{
    const rule_case *the_case = &binding->facts;
    const ldso_object *library = the_case->landed.object;
    const bool is_lazy = pass->process->habits.lazy || process_is_start(binding->load);
    if (ELF64_ST_TYPE(the_case->landed.symbol->st_info) == STT_GNU_IFUNC && !library->resident &&
        !the_case->observed && !(is_lazy && ldso_is_lazy(&binding->link)) &&
        !ldso_closure_has(pass->process->world, binding->link.referrer, library->file) &&
        comes_first(pass, binding->load, the_case->object, library))
        rules_add_by_file(pass, &rule_early_ifunc, library, *the_case);
    return false;
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s uses the IFUNC %s before %s is relocated", pick_file(the_case),
               the_case->subject, pick_landed(the_case));
}

/* A resolver that needs relocations kills the host inside dlopen. A file with no manifest only
 * warns, since its author has run it that way. */
static rule_weight weigh(const rules_pass *pass, const rule_case *the_case)
{
    (void)the_case;
    return pass->no_manifest ? WEIGHT_WARNING : WEIGHT_ERROR;
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("%s an IFUNC of %s before that is relocated",
                            phrase_agree(pass, finding, "resolves", "resolve"), pick_landed(first));
    phrase_add_symbols(pass, finding, "a resolver that needs its library's relocations crashes");
    phrase_add_files(pass, finding);
    finding->when = SAY("unless %s is loaded already", pick_landed(first));
    finding->avoid = SAY("preload it: %s", phrase_preload(pass, first->landed.object->path));
    finding->fix = SAY("link %s against %s", phrase_each(finding), pick_landed(first));
}

const rule rule_early_ifunc = {
    .name = "early-ifunc",
    .summary = "A file runs the IFUNC resolver of a library that it does not link, before that is "
               "relocated.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_binding = detect,
    .explain = explain,
    .about_symbols = true,
    .loading = {.line = case_line,
                .weigh = weigh,
                .cure = "link it with the library that defines the symbol"}};
