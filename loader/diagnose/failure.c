#include "diagnose/failure.h"

#include "link/tls.h"
#include "rules/failed_load.h"
#include "rules/pass.h"
#include "rules/record.h"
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

static link_bindings find_unresolved(link_load *load, bool lazy_too)
{
    link_bindings all = link_relocate(load);
    size_t kept = 0;
    VEC_EACH(link, &all)
        if (link_is_fatal(link) && (lazy_too || !link_is_lazy(link)))
            all.items[kept++] = *link;
    all.count = kept;
    return all;
}

bool failure_is_certain(link_load *load)
{
    return find_unresolved(load, false).count > 0;
}

/* The object for which static TLS had no room left, after the loads before it; or NULL. */
static const link_object *find_tls_refusal(const replay *again, const replay_load *failed)
{
    link_tls_room room = link_tls_room_of(&again->spaces.items[0]->host);
    VEC_EACH(earlier, &again->loads)
        if (!(*earlier)->failed && earlier != again->loads.items)
            link_tls_place(&room, (*earlier)->load);
    return link_tls_place(&room, failed->load);
}

/* A name that dlopen was given is looked for as its caller would. */
static void name_the_opener(const replay_load *failed)
{
    VEC_EACH(fault, &failed->load->faults)
        if (!fault->requester && fault->kind == LINK_MISSING_LIBRARY && failed->opener)
            fault->requester = failed->opener->object;
}

void failure_explain(rules_pass *pass, const replay *again, const replay_load *failed,
                     process_plugin *plugin)
{
    link_load *load = failed->load;
    rule_case one = {
        .plugin = plugin, .object = load->root, .modes = IN_ANY_MODE, .observed = true};
    plugin->observed = true;
    name_the_opener(failed);
    rules_apply_to_files(pass, plugin);
    if (load->broken)
        return;
    link_bindings unresolved =
        again->has_blanks ? (link_bindings){0} : find_unresolved(load, false);
    const link_object *homeless = unresolved.count ? NULL : find_tls_refusal(again, failed);
    if (homeless) {
        one.object = homeless;
        one.verdict = VERDICT_CERTAIN;
        rules_record(pass, rules_named("static-tls"), "", one);
        return;
    }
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
