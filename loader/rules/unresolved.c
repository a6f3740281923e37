#include "rules/unresolved.h"

#include "model/known.h"
#include "model/name_index.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/order.h"
#include "rules/evidence/provider.h"
#include "rules/left_open.h"
#include "rules/unresolved_words.h"

extern const rule rule_undefined_symbol, rule_needs_sibling, rule_no_host;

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

static const char link_it[] = "link it with the library that defines the symbol";

const rule rule_undefined_symbol = {
    .name = "undefined-symbol",
    .summary = "A file uses a symbol that nothing defines.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_binding = detect,
    .explain = unresolved_explain_undefined,
    .about_symbols = true,
    .loading = {.line = case_line_undefined, .cure = link_it},
    .job = {.explains_failure = true},
    .pins = {.obstacle =
                 "a pin only chooses among definitions that are loaded, and there is none"}};

const rule rule_needs_sibling = {
    .name = "needs-sibling",
    .summary = "A plugin uses a symbol that only another plugin brings.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .explain = unresolved_explain_needs_sibling,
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
    .explain = unresolved_explain_no_host,
    .about_symbols = true,
    .job = {.weight = JOB_LEFT_OUT}};
