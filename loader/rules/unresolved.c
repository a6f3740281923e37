#include "rules/unresolved.h"

#include "process/index.h"
#include "rules/phrase.h"

extern const rule rule_undefined_symbol, rule_needs_sibling, rule_no_host;

static const char *tell(arena *memory, const link_object *referrer, const char *name,
                        const char *version)
{
    return text_format(memory, "%s uses %s%s%s, which nothing defines", process_name_of(referrer),
                       name, version ? "@" : "", version ? version : "");
}

const char *unresolved_tell(arena *memory, const link_binding *binding)
{
    const elf_version *version = binding->query.version;
    return tell(memory, binding->referrer, binding->query.name, version ? version->name : NULL);
}

/* Of the first few definers, takes the one that most siblings bring. False if none brings any. */
static bool find_lender(const rules_pass *pass, const elf_query *query, rule_case *one)
{
    enum {
        ENOUGH = 16
    };
    process_index *index = process_index_of(pass->process);
    elf_query real = *query;
    real.real_only = true;
    const process_definers definers =
        index ? process_index_definers(index, &real, ENOUGH) : (process_definers){0};
    size_t most = 0;
    VEC_EACH(definer, &definers) {
        const process_uses *uses = process_index_uses(index, definer->file);
        link_object *loaded =
            map_get(&pass->process->host->by_file, &definer->file, sizeof definer->file);
        if (uses->count > most && uses->items->plugin != one->plugin) {
            most = uses->count;
            one->other = uses->items->plugin;
            one->landed = (link_definition){uses->items->object, definer->symbol};
        } else if (!most && loaded && loaded->sibling) {
            one->landed = (link_definition){loaded, definer->symbol};
        }
    }
    return one->landed.object != NULL;
}

static void record_unresolved(rules_pass *pass, const elf_query *query, rule_case one)
{
    const process *whole = pass->process;
    const link_definition hosts = link_find_global(whole->host, query);
    if (hosts.object && process_is_hosts(whole, hosts.object)) {
        one.landed = hosts;
        one.modes = IN_NAMESPACE;
    } else if (find_lender(pass, query, &one)) {
        rules_record_by_file(pass, &rule_needs_sibling, one.landed.object, one);
        return;
    }
    one.remark = query->version ? query->version->library : NULL;
    /* A version ties the name to a library, so no host is expected to supply it. */
    if (whole->host_roots.count || query->version)
        rules_record_lack(pass, &rule_undefined_symbol, one);
    else
        rules_record(pass, &rule_no_host, "", one);
}

static bool detect(rules_pass *pass, const rule_binding *binding)
{
    const rule_case *one = &binding->facts;
    if (link_is_fatal(&binding->link))
        record_unresolved(pass, &binding->link.query, *one);
    if (!one->landed.object)
        return true;
    /* The sibling happens to have come first. */
    const bool borrowed = !one->meant.object && one->landed.object->sibling &&
                          !elf_symbol_is_weak(binding->link.reference->symbol) &&
                          !link_scope_member(&binding->load->scope, one->landed.object->file);
    if (borrowed)
        rules_record_by_file(pass, &rule_needs_sibling, one->landed.object, *one);
    return borrowed;
}

static const char *tell_undefined(const rules_pass *pass, const rule_case *one)
{
    return tell(pass->memory, one->object, one->subject, one->version);
}

static const char *tell_needs_sibling(const rules_pass *pass, const rule_case *one)
{
    return SAY("%s uses %s from %s, which it does not link and which another component brought",
               pick_file(one), one->subject, pick_landed(one));
}

static void word_needs_sibling(rules_pass *pass, rule_finding *finding)
{
    const rule_case *one = finding->cases.items;
    const string_vec files = phrase_pick(pass, finding, pick_file);
    finding->headline = SAY("%s %s, which only a sibling brings",
                            phrase_agree(pass, &files, "uses", "use"), pick_landed(one));
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding, &files);
    if (!pass->process->host_roots.count)
        phrase_add_row(pass, finding, "host",
                       "none was given; if the host supplies these symbols, name it with --host");
    finding->when =
        SAY("dlopen fails unless a sibling such as %s was loaded before, with RTLD_GLOBAL",
            one->other ? one->other->name : pick_landed(one));
    finding->fix = SAY("link %s against %s, and with -z defs",
                       files.count == 1 ? files.items[0] : "each", pick_landed(one));
}

static void word_undefined(rules_pass *pass, rule_finding *finding)
{
    const string_vec files = phrase_pick(pass, finding, pick_file);
    const string_vec hosts = phrase_pick(pass, finding, pick_landed);
    const string_vec libraries = phrase_pick(pass, finding, pick_remark);
    finding->headline =
        SAY("%s %s that %s", phrase_agree(pass, &files, "uses", "use"),
            finding->symbols.count == 1 ? "a symbol" : "symbols",
            finding->modes == IN_NAMESPACE ? "only the host defines" : "nothing defines");
    phrase_add_symbols(pass, finding,
                       hosts.count       ? SAY("see %s", phrase_list(pass, &hosts, 3))
                       : libraries.count ? SAY("expected in %s", phrase_list(pass, &libraries, 3))
                                         : NULL);
    phrase_add_files(pass, finding, &files);
    finding->fix = "rebuild against the libraries that are installed, and link with -z defs";
}

static void word_no_host(rules_pass *pass, rule_finding *finding)
{
    const string_vec files = phrase_pick(pass, finding, pick_file);
    finding->headline =
        SAY("%s %s that only a host could supply, and none was given",
            phrase_agree(pass, &files, "uses", "use"),
            finding->symbols.count == 1 ? "a symbol" : SAY("%zu symbols", finding->symbols.count));
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding, &files);
    finding->when = "dlopen fails in a host that lacks them, and always in a namespace";
    finding->avoid = "check again with --host PROGRAM, or --host LIBRARY";
    finding->fix = "link the library that defines them, with -z defs";
}

static const char link_it[] = "link it with the library that defines the symbol";

const rule rule_undefined_symbol = {.name = "undefined-symbol",
                                    .severity = MCALOAD_SEVERITY_ERROR,
                                    .on_binding = detect,
                                    .word = word_undefined,
                                    .about_symbols = true,
                                    .loading = {.line = tell_undefined, .cure = link_it}};

const rule rule_needs_sibling = {.name = "needs-sibling",
                                 .severity = MCALOAD_SEVERITY_ERROR,
                                 .word = word_needs_sibling,
                                 .about_symbols = true,
                                 .spares_siblings = true,
                                 .loading = {.line = tell_needs_sibling, .cure = link_it}};

const rule rule_no_host = {.name = "no-host",
                           .severity = MCALOAD_SEVERITY_WARNING,
                           .word = word_no_host,
                           .about_symbols = true};
