/* Nearly every reference has one definer in the whole process, among the referrer's own
 * dependencies; those are set aside once for each file. The rest are bound in each plugin's tree as
 * if it were loaded alone, and then against the siblings. */
#include "check/orders.h"

#include "check/siblings.h"
#include "ldso/pins.h"
#include "rules/capture.h"
#include "rules/engine/pass.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/string_abi.h"
#include "rules/kinds.h"

/* What is left to ask about a file, whichever plugin brings it. */
typedef struct file_summary {
    bool made;
    VEC(const ldso_file *) providers;
    const ldso_file **provider_of; /* by reference; NULL unless it has just one definer */
    VEC(const elf_reference *) disputed;
} file_summary;

typedef struct enumeration {
    rules_pass *pass;
    arena *memory;
    name_index *index;
    bool mixes_string_abis;
    file_summary *summaries; /* these two by file number */
    size_t *marks, mark;
    map dispute_by_name, victim_by_binding;
    VEC(siblings_dispute *) disputes;
} enumeration;

/* Whether no rule could object to the one definition, if the referrer links it. */
static bool is_plain(const elf_reference *reference, process_definer only)
{
    return ELF64_ST_TYPE(only.symbol->st_info) != STT_TLS &&
           !kinds_clash(reference, &only.file->elf, only.symbol) &&
           (reference->query.version || !elf_symbol_is_compat(&only.file->elf, only.symbol));
}

/* A weak C name may be a hook that two plugins both override, and weak variables may differ. */
static bool is_settled(const enumeration *state, const ldso_file *file,
                       const elf_reference *reference)
{
    const elf_query *query = &reference->query;
    return ldso_binds_to_itself(file, reference) ||
           (harmless_is_overridable(reference) &&
            !harmless_only_if_alike(query->name, reference->symbol) &&
            !name_index_is_mixed(state->index, query) && !state->mixes_string_abis);
}

static const file_summary *summary_of(enumeration *state, const ldso_file *file)
{
    arena *memory = state->memory;
    file_summary *summary = &state->summaries[file->number];
    if (summary->made ||
        !(summary->provider_of = ARENA_ARRAY(memory, const ldso_file *, file->references.count)))
        return summary;
    summary->made = true;
    const size_t listed = ++state->mark;
    for (size_t i = 0; i < file->references.count; i++) {
        const elf_reference *reference = &file->references.items[i];
        const size_t left = file->references.count - i;
        if (i % NAME_INDEX_BATCH == 0)
            name_index_prefetch(state->index, reference,
                                left < NAME_INDEX_BATCH ? left : NAME_INDEX_BATCH);
        if (is_settled(state, file, reference))
            continue;
        process_definer only = {0};
        const int count = name_index_count(state->index, &reference->query, &only);
        if (count == 1 && is_plain(reference, only)) {
            summary->provider_of[i] = only.file;
            if (state->marks[only.file->number] != listed)
                VEC_PUSH(memory, &summary->providers, only.file);
            state->marks[only.file->number] = listed;
        } else if (count || !elf_symbol_is_weak(reference->symbol)) {
            VEC_PUSH(memory, &summary->disputed, reference);
        }
    }
    return summary;
}

static siblings_dispute *dispute_over(enumeration *state, const elf_query *query)
{
    arena *memory = state->memory;
    const char *key = query->version
                          ? text_format(memory, "%s@%s", query->name, query->version->name)
                          : query->name;
    siblings_dispute *dispute = map_get_string(&state->dispute_by_name, key);
    if (dispute || !(dispute = ARENA_NEW(memory, siblings_dispute)))
        return dispute;
    dispute->query = *query;
    dispute->query.real_only = true;
    dispute->definers = name_index_definers(state->index, &dispute->query, SIZE_MAX);
    map_put_string(memory, &state->dispute_by_name, key, dispute);
    VEC_PUSH(memory, &state->disputes, dispute);
    return dispute;
}

/* Plugins in which a library's reference fares the same are one victim. */
static void add_victim(enumeration *state, const rule_binding *binding)
{
    const rule_case *facts = &binding->facts;
    const void *const key[] = {binding->link.reference, facts->landed.object->file,
                               facts->meant.object ? facts->meant.object->file : NULL};
    rule_binding *victim = map_get(&state->victim_by_binding, key, sizeof key);
    if (!victim) {
        siblings_dispute *dispute = dispute_over(state, &binding->link.query);
        if (!dispute || dispute->definers.count < 2 ||
            !(victim = ARENA_NEW(state->memory, rule_binding)))
            return;
        *victim = *binding;
        VEC_PUSH(state->memory, &dispute->victims, victim);
        if (facts->object->loader)
            map_put(state->memory, &state->victim_by_binding, key, sizeof key, victim);
    }
    victim->facts.plugins = process_group_add(state->memory, victim->facts.plugins, facts->plugin);
}

/* In a namespace the host cannot capture, but a note says that it would in the other modes. */
static void try_host(rules_pass *pass, rule_binding binding)
{
    const ldso_space *host = pass->process->host;
    rule_case *facts = &binding.facts;
    facts->landed = ldso_behind_program(host, ldso_find_global(host, &binding.link.query));
    facts->modes = IN_ONE_NAMESPACE;
    if (facts->landed.object && facts->meant.object &&
        !ldso_scope_member(&binding.load->scope, facts->landed.object->file) &&
        !map_get(&host->by_file, &facts->meant.object->file, sizeof facts->meant.object->file))
        capture_try(pass, &binding);
}

static void bind_alone(enumeration *state, process_plugin *plugin, ldso_object *object,
                       const elf_reference *reference)
{
    const ldso_binding link =
        ldso_bind(plugin->load, object, reference, reference->query.real_only);
    const rule_binding binding = rules_prepare(state->pass, plugin, plugin->load, &link);
    rules_apply_to_binding(state->pass, &binding);
    const ldso_definition landed = binding.facts.landed;
    ldso_world *world = state->pass->process->world;
    if (!landed.object || landed.object->resident ||
        ldso_pins_find(world->pins, world, object, reference->symbol).object ||
        harmless_is_linker_made(reference->query.name, landed.symbol))
        return;
    if (state->pass->process->mode == MCALOAD_MODE_NAMESPACE)
        try_host(state->pass, binding);
    add_victim(state, &binding);
}

static void bind_object(enumeration *state, process_plugin *plugin, ldso_object *object)
{
    const elf_references *references = &object->file->references;
    const file_summary *summary = summary_of(state, object->file);
    const size_t unlinked = ++state->mark;
    bool all_linked = true;
    VEC_EACH(provider, &summary->providers)
        if (!ldso_closure_has(state->pass->process->world, object, *provider)) {
            state->marks[(*provider)->number] = unlinked;
            all_linked = false;
        }
    for (size_t i = 0; !all_linked && i < references->count; i++)
        if (summary->provider_of[i] && state->marks[summary->provider_of[i]->number] == unlinked)
            bind_alone(state, plugin, object, &references->items[i]);
    VEC_EACH(reference, &summary->disputed)
        bind_alone(state, plugin, object, *reference);
}

/* The host is taken as it is, but for the data that its program copies: plugins are led there. */
static void bind_copies(rules_pass *pass)
{
    const process *model = pass->process;
    const ldso_load start = {.space = model->host, .scope = model->host->global};
    for (size_t i = 0; model->program && i < model->program->file->references.count; i++) {
        const elf_reference *reference = &model->program->file->references.items[i];
        if (!(reference->uses & ELF_USE_COPY))
            continue;
        const ldso_binding link = ldso_bind(&start, model->program, reference, false);
        const rule_binding binding = rules_prepare(pass, NULL, &start, &link);
        if (link.landed.object)
            rules_apply_to_binding(pass, &binding);
    }
}

static void bind_plugins(rules_pass *pass)
{
    process *model = pass->process;
    arena *memory = pass->memory;
    enumeration state = {.pass = pass,
                         .memory = memory,
                         .index = name_index_of(model),
                         .mixes_string_abis = string_abi_is_mixed(pass),
                         .summaries = ARENA_ARRAY(memory, file_summary, model->world->files.count),
                         .marks = ARENA_ARRAY(memory, size_t, model->world->files.count)};
    VEC_EACH(plugin, &model->plugins)
        VEC_EACH(object, &(*plugin)->load->added)
            if (!memory->failed && process_can_load(*plugin))
                bind_object(&state, *plugin, *object);
    siblings_search search = siblings_begin(pass);
    VEC_EACH(dispute, &state.disputes)
        if ((*dispute)->victims.count && !memory->failed)
            siblings_settle(&search, *dispute);
}

rules_pass orders_apply_rules(process *model)
{
    rules_pass pass = rules_begin(model);
    VEC_EACH(plugin, &model->plugins)
        rules_apply_to_files(&pass, *plugin);
    bind_copies(&pass);
    bind_plugins(&pass);
    rules_finish(&pass);
    return pass;
}
