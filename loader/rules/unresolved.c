#include "rules/unresolved.h"

#include "base/shell.h"
#include "model/known.h"
#include "model/name_index.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/order.h"
#include "rules/evidence/provider.h"
#include "rules/left_open.h"

extern const rule rule_undefined_symbol, rule_needs_sibling, rule_no_host;

/* How an undefined reference fails: the `kind` of its case. From UNDEFINED_SELF_OPENED on there is
 * a doubt, which makes the case a warning. */
typedef enum undefined_kind {
    UNDEFINED_AT_OPEN,     /* dlopen fails */
    UNDEFINED_AT_CALL,     /* the host binds lazily, so the call fails */
    UNDEFINED_BY_NOW,      /* the host binds lazily, but the file is linked with -z now */
    UNDEFINED_SELF_OPENED, /* it is bound lazily, and the plugin opens libraries by itself */
    UNDEFINED_ELSEWHERE,   /* the plugin serves several programs, and another may define the name */
    UNDEFINED_OTHER_HOST,  /* the plugin is for another program */
    UNDEFINED_NO_ENTRY,    /* the file is probably no plugin */
    UNDEFINED_IN_ORDER,    /* a plugin extends another, which the host may be told to load first */
    UNDEFINED_UNPROVEN     /* the real host may define more than is known */
} undefined_kind;

static const char *undefined_text(arena *memory, const ldso_object *referrer, const char *name,
                                  const char *version)
{
    return text_format(memory, "%s uses %s%s%s, which nothing defines", process_name_of(referrer),
                       name, version ? "@" : "", version ? version : "");
}

const char *unresolved_text(arena *memory, const ldso_binding *binding)
{
    const elf_version *version = binding->query.version;
    return undefined_text(memory, binding->referrer, binding->query.name,
                          version ? version->name : NULL);
}

static bool awaits_family(const ldso_load *load, const ldso_binding *binding)
{
    return ldso_is_fatal(binding) && ldso_is_lazy(binding) &&
           known_family(&load->root->file->elf) && known_family(&binding->referrer->file->elf);
}

bool unresolved_awaits_family(ldso_load *load)
{
    if (load->broken || !known_family(&load->root->file->elf))
        return false;
    const ldso_bindings all = ldso_relocate(load);
    VEC_EACH(binding, &all)
        if (awaits_family(load, binding))
            return true;
    return false;
}

/* Sets the case's `landed` and `sibling` to a definition that a sibling brings: of the first few,
 * the one that most siblings do. Returns false if there is none. */
static bool find_sibling_definer(const rules_pass *pass, const elf_query *query,
                                 rule_case *the_case)
{
    enum {
        ENOUGH = 16
    };
    name_index *index = name_index_of(pass->process);
    elf_query real = *query;
    real.real_only = true;
    const name_definer_list definers =
        index ? name_index_definers(index, &real, ENOUGH) : (name_definer_list){0};
    size_t most = 0;
    VEC_EACH(definer, &definers) {
        const name_uses *uses = name_index_uses(index, definer->file);
        ldso_object *loaded =
            map_get(&pass->process->host->by_file, &definer->file, sizeof definer->file);
        if (uses->count > most && uses->items->plugin != the_case->plugin) {
            most = uses->count;
            the_case->sibling = uses->items->plugin;
            the_case->landed = (ldso_definition){uses->items->object, definer->symbol};
        } else if (!most && loaded && loaded->sibling) {
            the_case->landed = (ldso_definition){loaded, definer->symbol};
        }
    }
    return the_case->landed.object != NULL;
}

static bool opens_libraries(rules_pass *pass, const rule_case *the_case)
{
    bool fresh, *opens = rules_memo(pass, &rule_undefined_symbol, &the_case->object,
                                    sizeof the_case->object, sizeof *opens, &fresh);
    if (fresh)
        *opens = elf_imports(&the_case->object->file->elf, "dlopen") ||
                 elf_imports(&the_case->plugin->load->root->file->elf, "dlopen");
    return opens && *opens;
}

/* With `lost`, the name is one that a library had, so no other program or library will bring it. */
static undefined_kind kind_by_binding_time(rules_pass *pass, const rule_binding *binding, bool lost)
{
    const process_habits *habits = &pass->process->habits;
    const bool lazy = habits->lazy || process_is_start(binding->load);
    if (!lost && habits->several_programs &&
        !(lazy && binding->link.referrer->file->elf.bind_now &&
          binding->link.reference->uses == ELF_USE_CALL))
        return UNDEFINED_ELSEWHERE;
    if (!lazy || binding->link.reference->uses != ELF_USE_CALL)
        return UNDEFINED_AT_OPEN;
    if (!ldso_is_lazy(&binding->link))
        return UNDEFINED_BY_NOW;
    return !lost && opens_libraries(pass, &binding->facts) ? UNDEFINED_SELF_OPENED
                                                           : UNDEFINED_AT_CALL;
}

/* Whether the real host may define the name. With no host given, names that no file here defines
 * show that there is one. */
static bool is_host_in_doubt(rules_pass *pass, const char *name)
{
    process *model = pass->process;
    if (model->host_roots.count)
        return model->host_assumed &&
               (!model->host_names.count || text_after_any(name, &model->host_names));
    if (model->host_unknown)
        return true;
    bool fresh, *has_host = rules_memo(pass, &rule_no_host, "", 0, sizeof *has_host, &fresh);
    const name_index *index = fresh ? name_index_of(model) : NULL;
    for (size_t i = 0; index && !*has_host && i < model->plugins.count; i++) {
        const process_plugin *plugin = model->plugins.items[i];
        name_definer only;
        if (process_can_load(plugin))
            VEC_EACH(reference, &plugin->load->root->file->references)
                *has_host = *has_host ||
                            (!elf_symbol_is_weak(reference->symbol) && !elf_was_linked(reference) &&
                             !name_index_count(index, &reference->query, &only));
    }
    return has_host && *has_host;
}

/* Whether the prefix has what may be the real host, or one of its libraries, and defines the name.
 * The libraries of a program that was found are all known. */
static bool has_other_definer(rules_pass *pass, const elf_query *query)
{
    const process *model = pass->process;
    bool fresh;
    /* The latest definer is the likeliest. */
    size_t *latest = rules_memo(pass, model->prefix, "", 0, sizeof *latest, &fresh);
    for (size_t i = 0; latest && i < model->prefix->files.count; i++) {
        const size_t at = (*latest + i) % model->prefix->files.count;
        const elf_object *elf = &model->prefix->files.items[at]->elf;
        if ((!model->program || process_is_program(elf)) && elf_lookup(elf, query)) {
            *latest = at;
            return true;
        }
    }
    return false;
}

/* Whether the file is really a library of a sibling, whose tree then supplies the name. */
static bool is_siblings_library(const process *model, const rule_binding *binding)
{
    const process_plugin *plugin = binding->facts.plugin;
    VEC_EACH(use, name_index_uses(model->index, plugin->load->root->file))
        if (use->position > 0 && ldso_find(&use->plugin->reach, &binding->link.query).object)
            return true;
    return false;
}

/* Adds a name that was there when the file was linked. All that one library lost is one finding. */
static void add_lost(rules_pass *pass, const rule_binding *binding)
{
    rule_case the_case = binding->facts;
    the_case.kind = (unsigned char)kind_by_binding_time(pass, binding, true);
    the_case.lost_by = provider_that_lost(pass, binding);
    if (the_case.lost_by)
        rules_add_by_file(pass, &rule_undefined_symbol, the_case.lost_by, the_case);
    else
        rules_add_missing(pass, &rule_undefined_symbol, the_case);
}

static void add_unresolved(rules_pass *pass, const rule_binding *binding)
{
    const process *model = pass->process;
    const elf_query *query = &binding->link.query;
    const ldso_definition hosts = ldso_find_global(model->host, query);
    const bool is_hosts = hosts.object && process_is_hosts(model, hosts.object);
    rule_case the_case = binding->facts;
    /* A sibling that is global may serve in the library's place. */
    if (!is_hosts && !pass->loading && !the_case.observed &&
        elf_was_linked(binding->link.reference) &&
        !(model->mode == MCALOAD_MODE_GLOBAL &&
          find_sibling_definer(pass, query, &(rule_case){.plugin = the_case.plugin}))) {
        add_lost(pass, binding);
        return;
    }
    if (left_open_takes(pass, binding))
        return;
    if (!is_hosts && the_case.plugin->other_program) {
        the_case.kind = UNDEFINED_OTHER_HOST;
        the_case.verdict = VERDICT_DOUBTFUL;
        rules_add_case(pass, &rule_undefined_symbol, the_case.plugin->other_program, the_case);
        return;
    }
    undefined_kind kind = the_case.plugin->lacked_entry
                              ? UNDEFINED_NO_ENTRY
                              : kind_by_binding_time(pass, binding, false);
    const bool from_sibling = !is_hosts && find_sibling_definer(pass, query, &the_case);
    if (from_sibling && model->any_order && is_siblings_library(model, binding))
        return;
    if (from_sibling && order_may_be_kept(pass, &the_case, kind == UNDEFINED_AT_CALL))
        kind = UNDEFINED_IN_ORDER;
    else if (!is_hosts && !elf_was_linked(binding->link.reference) &&
             kind < UNDEFINED_SELF_OPENED && is_host_in_doubt(pass, query->name))
        kind = UNDEFINED_UNPROVEN;
    the_case.kind = (unsigned char)kind;
    the_case.verdict = kind >= UNDEFINED_SELF_OPENED ? VERDICT_DOUBTFUL : VERDICT_USUAL;
    /* Neither the host's configuration nor a wrong guess of it is a fault of the installation. */
    if (model->prefix && (kind == UNDEFINED_IN_ORDER ||
                          (kind == UNDEFINED_UNPROVEN && has_other_definer(pass, query))))
        the_case.verdict = VERDICT_HARMLESS;
    if (from_sibling) {
        rules_add_by_file(pass, &rule_needs_sibling,
                          kind == UNDEFINED_IN_ORDER ? the_case.sibling->load->root
                                                     : the_case.landed.object,
                          the_case);
        return;
    }
    if (is_hosts) {
        the_case.landed = hosts;
        the_case.modes = IN_NAMESPACE;
    }
    the_case.remark = query->version ? query->version->library : NULL;
    if (!query->version && (!model->host_roots.count || kind == UNDEFINED_UNPROVEN)) {
        the_case.kind = UNDEFINED_UNPROVEN;
        if (model->host_unknown && text_after_any(query->name, &model->host_names))
            the_case.verdict = VERDICT_HARMLESS;
        rules_add_case(pass, &rule_no_host, "", the_case);
    } else if (kind == UNDEFINED_ELSEWHERE) {
        rules_add_case(pass, &rule_undefined_symbol, "", the_case);
    } else {
        rules_add_missing(pass, &rule_undefined_symbol, the_case);
    }
}

static bool detect(rules_pass *pass, const rule_binding *binding)
{
    const rule_case *the_case = &binding->facts;
    /* A member of a family may call one that is opened later. That is no excuse in a job, where a
     * call that is still undefined may be why it ended. */
    const bool may_come =
        (pass->no_manifest || pass->process->any_order || pass->process->prefix) &&
        pass->process->mode != MCALOAD_MODE_NAMESPACE &&
        awaits_family(binding->load, &binding->link);
    if (ldso_is_fatal(&binding->link) && !may_come)
        add_unresolved(pass, binding);
    if (!the_case->landed.object)
        return true;
    /* The sibling happens to have come first. */
    const bool from_sibling =
        !the_case->meant.object && the_case->landed.object->sibling &&
        !elf_symbol_is_weak(binding->link.reference->symbol) &&
        !ldso_scope_member(&binding->load->scope, the_case->landed.object->file);
    if (from_sibling)
        rules_add_by_file(pass, &rule_needs_sibling, the_case->landed.object, *the_case);
    return from_sibling;
}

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

static void explain_needs_sibling(rules_pass *pass, rule_finding *finding, const rule_case *first)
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
        phrase_add_row(pass, finding, "or else", "to keep %s, preload the library: LD_PRELOAD=%s",
                       finding->names.count == 1 ? "it" : "them",
                       phrase_path(pass, first->landed.object->path));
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

static void explain_undefined(rules_pass *pass, rule_finding *finding, const rule_case *first)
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

static const char *case_line_undefined(const rules_pass *pass, const rule_case *the_case)
{
    return undefined_text(pass->memory, the_case->object, the_case->subject, the_case->version);
}

static const char *case_line_needs_sibling(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s uses %s from %s, which it does not link and which another component brought",
               pick_file(the_case), the_case->subject, pick_landed(the_case));
}

/* A sibling that has made itself global serves a file under dlopen too. */
static rule_weight weigh_needs_sibling(const rules_pass *pass, const rule_case *the_case)
{
    return pass->no_manifest && ldso_is_global(pass->process->host, the_case->landed.object) &&
                   pass->process->mode != MCALOAD_MODE_NAMESPACE
               ? WEIGHT_WARNING
               : WEIGHT_ERROR;
}

static void explain_no_host(rules_pass *pass, rule_finding *finding, const rule_case *first)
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

static const char link_it[] = "link it with the library that defines the symbol";

const rule rule_undefined_symbol = {
    .name = "undefined-symbol",
    .summary = "A file uses a symbol that nothing defines.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_binding = detect,
    .explain = explain_undefined,
    .about_symbols = true,
    .loading = {.line = case_line_undefined, .cure = link_it},
    .job = {.explains_failure = true},
    .pins = {.obstacle =
                 "a pin only chooses among definitions that are loaded, and there is none"}};

const rule rule_needs_sibling = {
    .name = "needs-sibling",
    .summary = "A plugin uses a symbol that only another plugin brings.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .explain = explain_needs_sibling,
    .about_symbols = true,
    .spares_siblings = true,
    .loading = {.line = case_line_needs_sibling, .weigh = weigh_needs_sibling, .cure = link_it},
    .job = {.weight = JOB_LEFT_OUT, .explains_failure = true},
    .pins = {
        .obstacle =
            "a pin only chooses among definitions that are loaded, and cannot load the sibling"}};

const rule rule_no_host = {
    .name = "no-host",
    .summary = "Plugins use symbols that only a host could supply, and no known host does.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .explain = explain_no_host,
    .about_symbols = true,
    .job = {.weight = JOB_LEFT_OUT}};
