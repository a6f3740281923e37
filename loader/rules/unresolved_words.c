#include "rules/unresolved_words.h"

#include "base/shell.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/provider.h"

/* Returns how the plugin fails, and adds a row on what would settle a doubt. */
static const char *failure_text(const rules_pass *pass, rule_finding *finding,
                                const rule_case *the_case)
{
    switch ((undefined_kind)the_case->kind) {
    case UNDEFINED_SELF_OPENED:
        phrase_add_row(
            pass, finding, "settle",
            "harmless if it opens their library itself, RTLD_GLOBAL, before it calls them");
        /* fall through */
    case UNDEFINED_AT_CALL:
        return "it is bound lazily, so it loads, and the process dies when one is called";
    case UNDEFINED_ELSEWHERE:
        phrase_add_row(
            pass, finding, "settle",
            "harmless if a program that is not installed here has them, and only it uses them");
        finding->avoid = "nothing needs doing unless the host's configuration names one of these";
        return pass->process->habits.lazy
                   ? "it is bound lazily, so a function fails only when called"
                   : "dlopen fails";
    case UNDEFINED_BY_NOW:
        phrase_add_row(pass, finding, "cause",
                       "the host binds lazily, but %s is linked with -z now", pick_file(the_case));
        break;
    case UNDEFINED_NO_ENTRY:
        phrase_add_row(pass, finding, "settle",
                       "harmless if it is no plugin: it lacks %s, which the host looks up",
                       the_case->plugin->lacked_entry);
        break;
    case UNDEFINED_UNPROVEN:
        phrase_add_row(pass, finding, "settle",
                       "harmless if the host supplies these symbols; name it with --host");
        break;
    case UNDEFINED_OTHER_HOST:
    case UNDEFINED_IN_ORDER:
    case UNDEFINED_AT_OPEN:
        break;
    }
    const ldso_load *load = the_case->plugin->load;
    return process_is_library_alone(load) ? "nothing can load it"
           : process_is_start(load)       ? "the program does not start"
                                          : "dlopen fails";
}

void unresolved_explain_needs_sibling(rules_pass *pass, rule_finding *finding,
                                      const rule_case *first)
{
    const char *sibling = first->sibling ? first->sibling->name : pick_landed(first);
    const bool in_order = first->kind == UNDEFINED_IN_ORDER && first->sibling;
    const char *provider = in_order ? path_name(first->sibling->path) : pick_landed(first);
    const bool is_plugin = !first->landed.object->loader;
    finding->headline = in_order
                            ? SAY("%s %s, which must be loaded first",
                                  phrase_agree(pass, finding, "extends", "extend"), provider)
                            : SAY(is_plugin ? "%s the sibling %s without linking it"
                                            : "%s %s, which only a sibling brings",
                                  phrase_agree(pass, finding, "uses", "use"), pick_landed(first));
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding);
    if (!pass->process->host_roots.count && first->kind == UNDEFINED_AT_OPEN)
        phrase_add_row(pass, finding, "host",
                       "none was given; if the host supplies these symbols, name it with --host");
    finding->when = SAY("%s unless %s%s was loaded before, with RTLD_GLOBAL",
                        failure_text(pass, finding, first),
                        in_order || is_plugin ? "" : "a sibling such as ", sibling);
    if (in_order)
        finding->avoid = SAY("have the host load %s before %s", provider,
                             finding->names.count == 1 ? finding->names.items[0] : "these");
    else if (first->landed.object->loader)
        phrase_add_row(pass, finding, "or else", "to keep %s, preload the library: %s",
                       finding->names.count == 1 ? "it" : "them",
                       phrase_preload(pass, first->landed.object->path));
    finding->fix = in_order ? "declare the order, in the host's way"
                            : SAY("link %s against %s, and with -z defs", phrase_each(finding),
                                  pick_landed(first));
}

static void explain_other_host(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->names = phrase_plugins(pass, finding);
    const char *program = first->plugin->other_program;
    finding->headline = SAY("%s symbols of %s, which this host lacks",
                            phrase_agree(pass, finding, "uses", "use"), path_name(program));
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding);
    finding->when = "only if this host is told to load a plugin of the other program";
    finding->avoid = SAY("check again with --host %s", shell_quote(pass->memory, program));
    finding->fix = "give each program's plugins a directory of their own";
}

void unresolved_explain_undefined(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    if (first->kind == UNDEFINED_OTHER_HOST) {
        explain_other_host(pass, finding, first);
        return;
    }
    const string_vec hosts = phrase_pick(pass, finding, pick_landed);
    const string_vec libraries = phrase_pick(pass, finding, pick_remark);
    finding->headline = SAY("%s %s that %s", phrase_agree(pass, finding, "uses", "use"),
                            finding->symbols.count == 1 ? "a symbol" : "symbols",
                            finding->modes == IN_NAMESPACE ? "only the host defines"
                            : first->lost_by ? SAY("%s has lost", process_name_of(first->lost_by))
                                             : "nothing defines");
    phrase_add_symbols(pass, finding,
                       hosts.count       ? SAY("see %s", phrase_list(pass, &hosts, 3))
                       : libraries.count ? SAY("expected in %s", phrase_list(pass, &libraries, 3))
                                         : NULL);
    phrase_add_files(pass, finding);
    if (first->lost_by) {
        VEC_PUSH(pass->memory, &finding->files, phrase_path(pass, first->lost_by->path));
        finding->avoid = SAY("install the build of %s that %s was linked with",
                             process_name_of(first->lost_by), phrase_each(finding));
    }
    const char *failure = failure_text(pass, finding, first);
    if (finding->modes != IN_NAMESPACE)
        finding->when = SAY("in every mode and order: %s", failure);
    finding->fix = first->kind == UNDEFINED_BY_NOW
                       ? "if this host never calls them, link with -z lazy; else link their library"
                   : first->kind == UNDEFINED_SELF_OPENED || first->kind == UNDEFINED_ELSEWHERE
                       ? "keep linking with -z lazy, or declare the references weak"
                       : "rebuild against the libraries that are installed, and link with -z defs";
    if (finding->modes != IN_NAMESPACE && first->kind < UNDEFINED_ELSEWHERE)
        provider_explain(pass, finding, first);
}

void unresolved_explain_no_host(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    (void)first;
    finding->headline = SAY(
        "%s %s that only a host could supply, and %s", phrase_agree(pass, finding, "uses", "use"),
        finding->symbols.count == 1 ? "a symbol" : SAY("%zu symbols", finding->symbols.count),
        pass->process->host_roots.count ? "the one that was assumed does not" : "none was given");
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding);
    finding->when = "dlopen fails in a host that lacks them, and always in a namespace";
    finding->avoid = SAY("check %s with --host PROGRAM, or --host LIBRARY",
                         pass->process->prefix ? "that directory by itself," : "again");
    finding->fix = "link the library that defines them, with -z defs";
}
