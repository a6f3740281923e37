#include "rules/unresolved.h"

#include "base/shell.h"
#include "model/known.h"
#include "model/name_index.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/order.h"

extern const rule rule_undefined_symbol, rule_needs_sibling, rule_no_host;

/* The `kind` of a case. */
typedef enum lack {
    LACK_AT_OPEN,     /* dlopen fails */
    LACK_AT_CALL,     /* the host binds lazily, so the call fails */
    LACK_BY_NOW,      /* it would, had the file not been linked with -z now */
    LACK_SELF_SERVED, /* lazy, and the plugin opens libraries by itself */
    LACK_ELSEWHERE,   /* the plugin serves several programs, and another may have it */
    LACK_OTHER_HOST,  /* the plugin is for another program */
    LACK_NO_ENTRY,    /* the file is probably no plugin */
    LACK_IN_ORDER,    /* a plugin extends another, which the host may be told to load first */
    LACK_UNPROVEN     /* the real host may hold more than is known */
} lack;

static const char *tell(arena *memory, const ldso_object *referrer, const char *name,
                        const char *version)
{
    return text_format(memory, "%s uses %s%s%s, which nothing defines", process_name_of(referrer),
                       name, version ? "@" : "", version ? version : "");
}

const char *unresolved_tell(arena *memory, const ldso_binding *binding)
{
    const elf_version *version = binding->query.version;
    return tell(memory, binding->referrer, binding->query.name, version ? version->name : NULL);
}

static bool awaits_family(const ldso_load *load, const ldso_binding *binding)
{
    return ldso_is_fatal(binding) && ldso_is_lazy(binding) &&
           known_family(&load->root->file->elf) && known_family(&binding->referrer->file->elf);
}

bool unresolved_awaits_family(ldso_load *load)
{
    const ldso_bindings all = !load->broken && known_family(&load->root->file->elf)
                                  ? ldso_relocate(load)
                                  : (ldso_bindings){0};
    VEC_EACH(binding, &all)
        if (awaits_family(load, binding))
            return true;
    return false;
}

/* Of the first few definers, takes the one that most siblings bring. False if none brings any. */
static bool find_lender(const rules_pass *pass, const elf_query *query, rule_case *the_case)
{
    enum {
        ENOUGH = 16
    };
    name_index *index = name_index_of(pass->process);
    elf_query real = *query;
    real.real_only = true;
    const process_definers definers =
        index ? name_index_definers(index, &real, ENOUGH) : (process_definers){0};
    size_t most = 0;
    VEC_EACH(definer, &definers) {
        const process_uses *uses = name_index_uses(index, definer->file);
        ldso_object *loaded =
            map_get(&pass->process->host->by_file, &definer->file, sizeof definer->file);
        if (uses->count > most && uses->items->plugin != the_case->plugin) {
            most = uses->count;
            the_case->other = uses->items->plugin;
            the_case->landed = (ldso_definition){uses->items->object, definer->symbol};
        } else if (!most && loaded && loaded->sibling) {
            the_case->landed = (ldso_definition){loaded, definer->symbol};
        }
    }
    return the_case->landed.object != NULL;
}

static bool opens_libraries(rules_pass *pass, const rule_case *the_case)
{
    bool fresh, *opens = rules_recall(pass, &rule_undefined_symbol, &the_case->object,
                                      sizeof the_case->object, sizeof *opens, &fresh);
    if (fresh)
        *opens = elf_imports(&the_case->object->file->elf, "dlopen") ||
                 elf_imports(&the_case->plugin->load->root->file->elf, "dlopen");
    return opens && *opens;
}

static lack weigh_binding_time(rules_pass *pass, const rule_binding *binding)
{
    const process_habits *habits = &pass->process->habits;
    const bool lazy = habits->lazy || process_is_start(binding->load);
    if (habits->several_programs && !(lazy && binding->link.referrer->file->elf.bind_now &&
                                      binding->link.reference->uses == ELF_USE_CALL))
        return LACK_ELSEWHERE;
    if (!lazy || binding->link.reference->uses != ELF_USE_CALL)
        return LACK_AT_OPEN;
    if (!ldso_is_lazy(&binding->link))
        return LACK_BY_NOW;
    return opens_libraries(pass, &binding->facts) ? LACK_SELF_SERVED : LACK_AT_CALL;
}

/* Names that nothing here defines show that there is a host, which may well have this one too. */
static bool is_host_in_doubt(rules_pass *pass)
{
    process *model = pass->process;
    if (model->host_roots.count)
        return model->host_assumed;
    bool fresh, *evident = rules_recall(pass, &rule_no_host, "", 0, sizeof *evident, &fresh);
    const name_index *index = fresh ? name_index_of(model) : NULL;
    for (size_t i = 0; index && !*evident && i < model->plugins.count; i++) {
        const process_plugin *plugin = model->plugins.items[i];
        process_definer only;
        if (process_can_load(plugin))
            VEC_EACH(reference, &plugin->load->root->file->references)
                *evident = *evident || (!elf_symbol_is_weak(reference->symbol) &&
                                        !name_index_count(index, &reference->query, &only));
    }
    return evident && *evident;
}

/* A file among the plugins may be only a library of one of them, which then supplies the name. */
static bool is_siblings_library(const process *model, const rule_binding *binding)
{
    const process_plugin *plugin = binding->facts.plugin;
    VEC_EACH(use, name_index_uses(model->index, plugin->load->root->file))
        if (use->position > 0 && ldso_find(&use->plugin->reach, &binding->link.query).object)
            return true;
    return false;
}

static void record_unresolved(rules_pass *pass, const rule_binding *binding)
{
    const process *model = pass->process;
    const elf_query *query = &binding->link.query;
    const ldso_definition hosts = ldso_find_global(model->host, query);
    const bool is_hosts = hosts.object && process_is_hosts(model, hosts.object);
    rule_case the_case = binding->facts;
    if (!is_hosts && the_case.plugin->other_program) {
        the_case.kind = LACK_OTHER_HOST;
        the_case.verdict = VERDICT_DOUBTFUL;
        rules_add_case(pass, &rule_undefined_symbol, the_case.plugin->other_program, the_case);
        return;
    }
    lack kind = the_case.plugin->lacked_entry ? LACK_NO_ENTRY : weigh_binding_time(pass, binding);
    const bool borrowed = !is_hosts && find_lender(pass, query, &the_case);
    if (borrowed && model->any_order && is_siblings_library(model, binding))
        return;
    if (borrowed && order_may_be_kept(pass, &the_case, kind == LACK_AT_CALL))
        kind = LACK_IN_ORDER;
    /* A version ties the name to a library, so no host is expected to supply it. */
    else if (!is_hosts && !query->version && kind < LACK_SELF_SERVED && is_host_in_doubt(pass))
        kind = LACK_UNPROVEN;
    the_case.kind = (unsigned char)kind;
    the_case.verdict = kind >= LACK_SELF_SERVED ? VERDICT_DOUBTFUL : VERDICT_USUAL;
    if (borrowed) {
        rules_add_by_file(
            pass, &rule_needs_sibling,
            kind == LACK_IN_ORDER ? the_case.other->load->root : the_case.landed.object, the_case);
        return;
    }
    if (is_hosts) {
        the_case.landed = hosts;
        the_case.modes = IN_NAMESPACE;
    }
    the_case.remark = query->version ? query->version->library : NULL;
    if (!query->version && (!model->host_roots.count || kind == LACK_UNPROVEN)) {
        the_case.kind = LACK_UNPROVEN;
        rules_add_case(pass, &rule_no_host, "", the_case);
    } else if (kind == LACK_ELSEWHERE) {
        rules_add_case(pass, &rule_undefined_symbol, "", the_case);
    } else {
        rules_add_lack(pass, &rule_undefined_symbol, the_case);
    }
}

static bool detect(rules_pass *pass, const rule_binding *binding)
{
    const rule_case *the_case = &binding->facts;
    /* In a job, a call that is still undefined may be why it ended. */
    const bool may_come = (pass->foreign || pass->process->any_order) &&
                          pass->process->mode != MCALOAD_MODE_NAMESPACE &&
                          awaits_family(binding->load, &binding->link);
    if (ldso_is_fatal(&binding->link) && !may_come)
        record_unresolved(pass, binding);
    if (!the_case->landed.object)
        return true;
    /* The sibling happens to have come first. */
    const bool borrowed = !the_case->meant.object && the_case->landed.object->sibling &&
                          !elf_symbol_is_weak(binding->link.reference->symbol) &&
                          !ldso_scope_member(&binding->load->scope, the_case->landed.object->file);
    if (borrowed)
        rules_add_by_file(pass, &rule_needs_sibling, the_case->landed.object, *the_case);
    return borrowed;
}

/* Says how it fails, and what would settle a doubt. */
static const char *tell_failure(const rules_pass *pass, rule_finding *finding)
{
    const rule_case *the_case = finding->cases.items;
    switch ((lack)the_case->kind) {
    case LACK_SELF_SERVED:
        phrase_add_row(
            pass, finding, "settle",
            "harmless if it opens their library itself, RTLD_GLOBAL, before it calls them");
        /* fall through */
    case LACK_AT_CALL:
        return "it is bound lazily, so it loads, and the process dies when one is called";
    case LACK_ELSEWHERE:
        phrase_add_row(
            pass, finding, "settle",
            "harmless if a program that is not installed here has them, and only it uses them");
        finding->avoid = "nothing needs doing unless the host's configuration names one of these";
        return pass->process->habits.lazy
                   ? "it is bound lazily, so a function fails only when called"
                   : "dlopen fails";
    case LACK_BY_NOW:
        phrase_add_row(pass, finding, "cause",
                       "the host binds lazily, but %s is linked with -z now", pick_file(the_case));
        break;
    case LACK_NO_ENTRY:
        phrase_add_row(pass, finding, "settle",
                       "harmless if it is no plugin: it lacks %s, which the host looks up",
                       the_case->plugin->lacked_entry);
        break;
    case LACK_UNPROVEN:
        phrase_add_row(pass, finding, "settle",
                       "harmless if the host supplies these symbols; name it with --host");
        break;
    case LACK_OTHER_HOST:
    case LACK_IN_ORDER:
    case LACK_AT_OPEN:
        break;
    }
    return process_is_start(the_case->plugin->load) ? "the program does not start" : "dlopen fails";
}

static void word_needs_sibling(rules_pass *pass, rule_finding *finding)
{
    const rule_case *the_case = finding->cases.items;
    const string_vec files = phrase_pick(pass, finding, pick_file);
    const char *lender = the_case->other ? the_case->other->name : pick_landed(the_case);
    const bool in_order = the_case->kind == LACK_IN_ORDER && the_case->other;
    const char *provider = in_order ? path_name(the_case->other->path) : pick_landed(the_case);
    const bool is_plugin = !the_case->landed.object->loader;
    finding->headline = in_order
                            ? SAY("%s %s, which must be loaded first",
                                  phrase_agree(pass, &files, "extends", "extend"), provider)
                            : SAY(is_plugin ? "%s the sibling %s without linking it"
                                            : "%s %s, which only a sibling brings",
                                  phrase_agree(pass, &files, "uses", "use"), pick_landed(the_case));
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding, &files);
    if (!pass->process->host_roots.count && the_case->kind == LACK_AT_OPEN)
        phrase_add_row(pass, finding, "host",
                       "none was given; if the host supplies these symbols, name it with --host");
    finding->when =
        SAY("%s unless %s%s was loaded before, with RTLD_GLOBAL", tell_failure(pass, finding),
            in_order || is_plugin ? "" : "a sibling such as ", lender);
    if (in_order)
        finding->avoid = SAY("have the host load %s before %s", provider,
                             files.count == 1 ? files.items[0] : "these");
    else if (the_case->landed.object->loader)
        phrase_add_row(pass, finding, "or else", "to keep %s, preload the library: LD_PRELOAD=%s",
                       files.count == 1 ? "it" : "them",
                       phrase_path(pass, the_case->landed.object->path));
    finding->fix = in_order
                       ? "declare the order, in the host's way"
                       : SAY("link %s against %s, and with -z defs",
                             files.count == 1 ? files.items[0] : "each", pick_landed(the_case));
}

static void word_other_host(rules_pass *pass, rule_finding *finding)
{
    const string_vec plugins = phrase_plugins(pass, finding);
    const char *program = finding->cases.items->plugin->other_program;
    finding->headline = SAY("%s symbols of %s, which this host lacks",
                            phrase_agree(pass, &plugins, "uses", "use"), path_name(program));
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding, &plugins);
    finding->when = "only if this host is told to load a plugin of the other program";
    finding->avoid = SAY("check again with --host %s", shell_quote(pass->memory, program));
    finding->fix = "give each program's plugins a directory of their own";
}

static void word_undefined(rules_pass *pass, rule_finding *finding)
{
    if (finding->cases.items->kind == LACK_OTHER_HOST) {
        word_other_host(pass, finding);
        return;
    }
    const string_vec files = phrase_pick(pass, finding, pick_file);
    const string_vec hosts = phrase_pick(pass, finding, pick_landed);
    const string_vec libraries = phrase_pick(pass, finding, pick_remark);
    const lack kind = (lack)finding->cases.items->kind;
    finding->headline =
        SAY("%s %s that %s", phrase_agree(pass, &files, "uses", "use"),
            finding->symbols.count == 1 ? "a symbol" : "symbols",
            finding->modes == IN_NAMESPACE ? "only the host defines" : "nothing defines");
    phrase_add_symbols(pass, finding,
                       hosts.count       ? SAY("see %s", phrase_list(pass, &hosts, 3))
                       : libraries.count ? SAY("expected in %s", phrase_list(pass, &libraries, 3))
                                         : NULL);
    phrase_add_files(pass, finding, &files);
    const char *failure = tell_failure(pass, finding);
    if (finding->modes != IN_NAMESPACE)
        finding->when = SAY("in every mode and order: %s", failure);
    finding->fix = kind == LACK_BY_NOW
                       ? "if this host never calls them, link with -z lazy; else link their library"
                   : kind == LACK_SELF_SERVED || kind == LACK_ELSEWHERE
                       ? "keep linking with -z lazy, or declare the references weak"
                       : "rebuild against the libraries that are installed, and link with -z defs";
}

static const char *tell_undefined(const rules_pass *pass, const rule_case *the_case)
{
    return tell(pass->memory, the_case->object, the_case->subject, the_case->version);
}

static const char *tell_needs_sibling(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s uses %s from %s, which it does not link and which another component brought",
               pick_file(the_case), the_case->subject, pick_landed(the_case));
}

/* A sibling that has made itself global serves a file under dlopen too. */
static rule_weight weigh_needs_sibling(const rules_pass *pass, const rule_case *the_case)
{
    return pass->foreign && ldso_is_global(pass->process->host, the_case->landed.object) &&
                   pass->process->mode != MCALOAD_MODE_NAMESPACE
               ? WEIGHT_WARNING
               : WEIGHT_ERROR;
}

static void word_no_host(rules_pass *pass, rule_finding *finding)
{
    const string_vec files = phrase_pick(pass, finding, pick_file);
    finding->headline = SAY(
        "%s %s that only a host could supply, and %s", phrase_agree(pass, &files, "uses", "use"),
        finding->symbols.count == 1 ? "a symbol" : SAY("%zu symbols", finding->symbols.count),
        pass->process->host_roots.count ? "the one that was assumed does not" : "none was given");
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding, &files);
    finding->when = "dlopen fails in a host that lacks them, and always in a namespace";
    finding->avoid = "check again with --host PROGRAM, or --host LIBRARY";
    finding->fix = "link the library that defines them, with -z defs";
}

static const char link_it[] = "link it with the library that defines the symbol";

const rule rule_undefined_symbol = {
    .name = "undefined-symbol",
    .summary = "A file uses a symbol that nothing defines.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_binding = detect,
    .word = word_undefined,
    .about_symbols = true,
    .loading = {.line = tell_undefined, .cure = link_it},
    .job = {.explains_failure = true},
    .pins = {.obstacle =
                 "a pin only chooses among definitions that are loaded, and there is none"}};

const rule rule_needs_sibling = {
    .name = "needs-sibling",
    .summary = "A plugin uses a symbol that only another plugin brings.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .word = word_needs_sibling,
    .about_symbols = true,
    .spares_siblings = true,
    .loading = {.line = tell_needs_sibling, .weigh = weigh_needs_sibling, .cure = link_it},
    .job = {.weight = JOB_LEFT_OUT, .explains_failure = true},
    .pins = {
        .obstacle =
            "a pin only chooses among definitions that are loaded, and cannot load the sibling"}};

const rule rule_no_host = {
    .name = "no-host",
    .summary = "Plugins use symbols that only a host could supply, and no known host does.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .word = word_no_host,
    .about_symbols = true,
    .job = {.weight = JOB_LEFT_OUT}};
