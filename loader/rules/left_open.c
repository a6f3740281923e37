/* A shared object of a prefix may leave names to whatever uses it, as GSL leaves the choice of a
 * CBLAS. `ldd -r` calls those undefined. */
#include "rules/left_open.h"

#include "rules/engine/phrase.h"

extern const rule rule_left_open;

typedef enum left_open_kind {
    LEFT_SUPPLIED, /* a user in the prefix defines the name, or links what does */
    LEFT_UNUSED    /* the file has no known user */
} left_open_kind;

bool left_open_takes(rules_pass *pass, const rule_binding *binding)
{
    if (!process_is_library_alone(binding->load) || elf_was_linked(binding->link.reference))
        return false;
    rule_case the_case = binding->facts;
    the_case.kind = LEFT_UNUSED;
    rules_add_case(pass, &rule_left_open, "", the_case);
    return true;
}

static bool detect(rules_pass *pass, const rule_binding *binding)
{
    const rule_case *facts = &binding->facts;
    if (pass->process->prefix && process_is_start(binding->load) &&
        !elf_symbol_is_weak(binding->link.reference->symbol) &&
        !ldso_find_linked(pass->process->world, binding->link.referrer, &binding->link.query)
             .object)
        rules_add_case(pass, &rule_left_open, "",
                       (rule_case){.plugin = facts->plugin,
                                   .object = facts->object,
                                   .subject = facts->subject,
                                   .version = facts->version,
                                   .kind = LEFT_SUPPLIED});
    return false;
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const bool supplied = first->kind == LEFT_SUPPLIED;
    finding->headline = SAY("%s names to %s", phrase_agree(pass, finding, "leaves", "leave"),
                            supplied ? "users, which supply them"
                                     : "a user or host, and none was found in the prefix");
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding);
    finding->chains.count = 0;
    finding->when = "only in a program that lacks them";
    finding->avoid = supplied ? "nothing needs doing" : "check the file with --host PROGRAM";
    finding->fix = "unless that is meant, link the library that defines them, with -z defs";
}

const rule rule_left_open = {.name = "left-open",
                             .summary = "A library leaves names for its users to define.",
                             .severity = MCALOAD_SEVERITY_NOTE,
                             .on_binding = detect,
                             .explain = explain,
                             .about_symbols = true};
