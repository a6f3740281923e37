#include "job/failure.h"

#include "rules/engine/cases.h"
#include "rules/engine/pass.h"
#include "rules/failed_load.h"
#include "rules/table.h"

static const char *const causes[] = {"corrupt-file",    "wrong-architecture", "missing-library",
                                     "missing-version", "undefined-symbol",   "needs-sibling",
                                     "soname-conflict", "static-tls",         "executable-stack",
                                     "failed-load"};

bool failure_is_cause(const rule *broken)
{
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (text_equal(causes[i], broken->name))
            return true;
    return false;
}

static ldso_bindings find_unresolved(ldso_load *load, bool lazy_too)
{
    ldso_bindings all = ldso_relocate(load);
    size_t kept = 0;
    VEC_EACH(link, &all)
        if (ldso_is_fatal(link) && (lazy_too || !ldso_is_lazy(link)))
            all.items[kept++] = *link;
    all.count = kept;
    return all;
}

bool failure_is_certain(ldso_load *load)
{
    return find_unresolved(load, false).count > 0;
}

static ldso_tls_room room_after(const failure_tls *taken, const replay *again)
{
    return taken->room.size ? taken->room : ldso_tls_room_of(&again->spaces.items[0]->host);
}

void failure_take_tls(failure_tls *taken, const replay *again, const replay_load *load)
{
    taken->room = room_after(taken, again);
    ldso_tls_place(&taken->room, load->load);
    const ldso_tls_uses uses = ldso_tls_uses_of(load->load, ELF_USE_STATIC_TLS);
    VEC_EACH(use, &uses)
        if (!use->definer->resident)
            VEC_PUSH(again->world->memory, &taken->takers, use->definer);
}

/* False if static TLS had room for the load. Those that took the room are named too. */
static bool blame_tls(rules_pass *pass, ldso_tls_room room, const ldso_scope *takers,
                      process_plugin *plugin)
{
    rule_case the_case = {.plugin = plugin,
                          .object = ldso_tls_place(&room, plugin->load),
                          .modes = IN_ANY_MODE,
                          .verdict = VERDICT_CERTAIN,
                          .observed = true};
    if (!the_case.object)
        return false;
    rules_add_case(pass, rules_named("static-tls"), "", the_case);
    VEC_EACH(taker, takers) {
        the_case.object = *taker;
        rules_add_case(pass, rules_named("static-tls"), "", the_case);
    }
    return true;
}

/* A name that dlopen was given is looked for as its caller would. */
static void name_the_opener(const replay_load *failed)
{
    VEC_EACH(fault, &failed->load->faults)
        if (!fault->requester && fault->kind == LDSO_MISSING_LIBRARY && failed->opener)
            fault->requester = failed->opener->object;
}

void failure_explain(rules_pass *pass, const replay *again, const failure_tls *taken,
                     const replay_load *failed, process_plugin *plugin)
{
    ldso_load *load = failed->load;
    plugin->observed = true;
    name_the_opener(failed);
    rules_apply_to_files(pass, plugin);
    if (load->broken)
        return;
    ldso_bindings unresolved =
        again->has_blanks ? (ldso_bindings){0} : find_unresolved(load, false);
    if (!unresolved.count && blame_tls(pass, room_after(taken, again), &taken->takers, plugin))
        return;
    /* Then the program must have asked for RTLD_NOW. */
    if (!unresolved.count && !again->has_blanks)
        unresolved = find_unresolved(load, true);
    VEC_EACH(link, &unresolved) {
        const rule_binding binding = rules_prepare(pass, plugin, load, link);
        rules_apply_to_binding(pass, &binding);
    }
    if (!unresolved.count)
        failed_load_record(pass, plugin, load->root, FAILED_LOAD_UNEXPLAINED);
}
