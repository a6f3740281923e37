#include "job/failure.h"

#include "rules/engine/pass.h"

static ldso_bindings find_unresolved(ldso_load *load, bool lazy_too)
{
    ldso_bindings all = ldso_relocate(load);
    VEC_KEEP(link, &all, ldso_is_fatal(link) && (lazy_too || !ldso_is_lazy(link)));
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

/* A name that dlopen was given is looked for as its caller would. */
static void name_the_opener(const replay_load *failed)
{
    VEC_EACH(fault, &failed->load->faults)
        if (!fault->requester && fault->kind == LDSO_MISSING_LIBRARY && failed->opener)
            fault->requester = failed->opener->object;
}

/* Returns the unresolved references that made the load fail, or else sets another cause. */
static ldso_bindings find_cause(const replay *again, const failure_tls *taken,
                                process_plugin *plugin)
{
    ldso_bindings unresolved =
        again->has_blanks ? (ldso_bindings){0} : find_unresolved(plugin->load, false);
    if (unresolved.count)
        return unresolved;
    ldso_tls_room room = room_after(taken, again);
    plugin->seen.lacks_tls = ldso_tls_place(&room, plugin->load);
    plugin->seen.tls_takers = taken->takers;
    if (plugin->seen.lacks_tls)
        return unresolved;
    /* Then the program must have asked for RTLD_NOW. */
    if (!again->has_blanks)
        unresolved = find_unresolved(plugin->load, true);
    plugin->seen.failed_unexplained = !unresolved.count;
    return unresolved;
}

void failure_explain(rules_pass *pass, const replay *again, const failure_tls *taken,
                     const replay_load *failed, process_plugin *plugin)
{
    plugin->observed = true;
    name_the_opener(failed);
    const ldso_bindings unresolved =
        failed->load->broken ? (ldso_bindings){0} : find_cause(again, taken, plugin);
    rules_apply_to_files(pass, plugin);
    VEC_EACH(link, &unresolved) {
        const rule_binding binding = rules_prepare(pass, plugin, failed->load, link);
        rules_apply_to_binding(pass, &binding);
    }
}
