/* Nearly every reference has one definer in the whole process, among the referrer's own
 * dependencies. Such references are dismissed once for each file. The rest are bound in each
 * plugin's tree as if it were loaded alone, and siblings.c then tries them against the siblings. */
#include "check/orders.h"

#include "check/siblings.h"
#include "ldso/pins.h"
#include "rules/capture.h"
#include "rules/engine/pass.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/string_abi.h"
#include "rules/kinds.h"

/* A file's references, classified once for all the plugins that load it. */
typedef struct file_summary {
    const ldso_file **sole_definer;      /* by reference; set if linking that file makes it safe */
    VEC(const ldso_file *) definers;     /* the distinct files in `sole_definer` */
    VEC(const elf_reference *) suspects; /* which must be bound in every tree */
} file_summary;

typedef struct order_search {
    rules_pass *pass;
    arena *memory;
    name_index *index;
    bool mixes_string_abis;
    file_summary *summaries; /* by file number */
    size_t *marks, mark;     /* a set of files, by number; a new `mark` empties it */
    map contested_by_name, merged_bindings;
    contested_names contested;
} order_search;

/* Whether the reference cannot be captured, or is meant to be overridden. Weak C names and weak
 * variables are still bound: two plugins may override one hook, and variables may differ. */
static bool needs_no_binding(const order_search *state, const ldso_file *file,
                             const elf_reference *reference)
{
    const elf_query *query = &reference->query;
    return ldso_binds_to_itself(file, reference) ||
           (harmless_is_overridable(reference) &&
            !harmless_only_if_alike(query->name, reference->symbol) &&
            !name_index_is_mixed(state->index, query) && !state->mixes_string_abis);
}

static const file_summary *summary_of(order_search *state, const ldso_file *file)
{
    arena *memory = state->memory;
    file_summary *summary = &state->summaries[file->number];
    if (summary->sole_definer ||
        !(summary->sole_definer = ARENA_ARRAY(memory, const ldso_file *, file->references.count)))
        return summary;
    const size_t listed = ++state->mark;
    for (size_t i = 0; i < file->references.count; i++) {
        const elf_reference *reference = &file->references.items[i];
        const size_t left = file->references.count - i;
        if (i % NAME_INDEX_BATCH == 0)
            name_index_prefetch(state->index, reference,
                                left < NAME_INDEX_BATCH ? left : NAME_INDEX_BATCH);
        if (needs_no_binding(state, file, reference))
            continue;
        name_definer only = {0};
        const int count = name_index_count(state->index, &reference->query, &only);
        if (count == 1 && kinds_are_plain(reference, &only.file->elf, only.symbol)) {
            summary->sole_definer[i] = only.file;
            if (state->marks[only.file->number] != listed)
                VEC_PUSH(memory, &summary->definers, only.file);
            state->marks[only.file->number] = listed;
        } else if (count || !elf_symbol_is_weak(reference->symbol)) {
            VEC_PUSH(memory, &summary->suspects, reference);
        }
    }
    return summary;
}

static contested_name *contested_name_of(order_search *state, const elf_query *query)
{
    arena *memory = state->memory;
    const char *key = query->version
                          ? text_format(memory, "%s@%s", query->name, query->version->name)
                          : query->name;
    bool fresh;
    contested_name *name =
        map_obtain(memory, &state->contested_by_name, key, strlen(key), sizeof *name, &fresh);
    if (fresh && VEC_PUSH(memory, &state->contested, name)) {
        name->query = *query;
        name->query.real_only = true;
        name->definers = name_index_definers(state->index, &name->query, SIZE_MAX);
    }
    return name;
}

/* Keeps the binding for siblings.c, if several files define the name. A library's reference that is
 * bound alike in several plugins is kept once, with all those plugins. */
static void keep_if_contested(order_search *state, const rule_binding *binding)
{
    const rule_case *facts = &binding->facts;
    const void *const key[] = {binding->link.reference, facts->landed.object->file,
                               facts->meant.object ? facts->meant.object->file : NULL};
    rule_binding *kept = map_get(&state->merged_bindings, key, sizeof key);
    if (!kept) {
        contested_name *name = contested_name_of(state, &binding->link.query);
        if (!name || name->definers.count < 2 || !(kept = ARENA_NEW(state->memory, rule_binding)))
            return;
        *kept = *binding;
        VEC_PUSH(state->memory, &name->bindings, kept);
        if (facts->object->loader)
            map_put(state->memory, &state->merged_bindings, key, sizeof key, kept);
    }
    kept->facts.plugins = process_group_add(state->memory, kept->facts.plugins, facts->plugin);
}

/* Tries the host as a captor. It cannot be one in a namespace, but a note says that it would be in
 * the other modes. */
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

/* Binds and judges a reference as if the plugin were the only one. */
static void bind_alone(order_search *state, process_plugin *plugin, ldso_object *object,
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
    keep_if_contested(state, &binding);
}

/* Binds the object's suspects, and each reference whose only definer it does not link. */
static void bind_object(order_search *state, process_plugin *plugin, ldso_object *object)
{
    const elf_references *references = &object->file->references;
    const file_summary *summary = summary_of(state, object->file);
    const size_t unlinked = ++state->mark;
    bool all_linked = true;
    VEC_EACH(definer, &summary->definers)
        if (!ldso_closure_has(state->pass->process->world, object, *definer)) {
            state->marks[(*definer)->number] = unlinked;
            all_linked = false;
        }
    for (size_t i = 0; !all_linked && i < references->count; i++)
        if (summary->sole_definer[i] && state->marks[summary->sole_definer[i]->number] == unlinked)
            bind_alone(state, plugin, object, &references->items[i]);
    VEC_EACH(reference, &summary->suspects)
        bind_alone(state, plugin, object, *reference);
}

/* Judges the program's copy relocations, since the plugins' references lead to those copies. The
 * host's other bindings are not judged. */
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
    order_search state = {.pass = pass,
                          .memory = memory,
                          .index = name_index_of(model),
                          .mixes_string_abis = string_abi_is_mixed(pass),
                          .summaries = ARENA_ARRAY(memory, file_summary, model->world->files.count),
                          .marks = ARENA_ARRAY(memory, size_t, model->world->files.count)};
    VEC_EACH(plugin, &model->plugins)
        VEC_EACH(object, &(*plugin)->load->added)
            if (!memory->failed && process_can_load(*plugin))
                bind_object(&state, *plugin, *object);
    siblings_find_captures(pass, &state.contested);
}

/* Whether the finding is about the host or a plugin, and not only about providers. */
static bool is_about_judged(const check_target *target, const rule_finding *finding)
{
    VEC_EACH(plugin, &finding->plugins)
        if ((*plugin)->number < target->plugins.count)
            return true;
    return !finding->plugins.count;
}

rules_pass orders_apply_rules(const check_target *target, process *model)
{
    rules_pass pass = rules_begin(model);
    if (target->part->program) {
        rules_apply_to_plugin(&pass, model->plugins.items[0]);
    } else {
        VEC_EACH(plugin, &model->plugins)
            rules_apply_to_files(&pass, *plugin);
        bind_copies(&pass);
        bind_plugins(&pass);
    }
    rules_finish(&pass);
    if (!target->part->program)
        VEC_KEEP(finding, &pass.findings, is_about_judged(target, *finding));
    return pass;
}
