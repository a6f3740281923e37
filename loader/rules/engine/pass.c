#include "rules/engine/pass.h"

#include "ldso/pins.h"
#include "model/known.h"
#include "model/namespace.h"
#include "rules/engine/cases.h"
#include "rules/engine/culprits.h"
#include "rules/evidence/interposition.h"
#include "rules/table.h"

static bool applies(const rules_pass *pass, const rule *row)
{
    return !pass->memory->failed && (!pass->loading || row->loading.line);
}

static ldso_definition find_meant(const ldso_load *load, const ldso_binding *link)
{
    elf_query real = link->query;
    real.real_only = true;
    if (link->reference->uses & ELF_USE_COPY)
        return link->landed;
    const ldso_definition own = ldso_find_linked(load->space->world, link->referrer, &real);
    /* A weak reference that the referrer's own tree does not define accepts any definition. */
    return own.object || elf_symbol_is_weak(link->reference->symbol)
               ? own
               : ldso_find(&load->scope, &real);
}

rule_binding rules_prepare(const rules_pass *pass, process_plugin *plugin, const ldso_load *load,
                           const ldso_binding *link)
{
    const elf_query *query = &link->query;
    rule_binding binding = {load,
                            *link,
                            {.plugin = plugin,
                             .object = link->referrer,
                             .subject = query->name,
                             .version = query->version ? query->version->name : NULL,
                             .landed = ldso_behind_program(load->space, link->landed),
                             .modes = IN_ANY_MODE,
                             .observed = plugin && plugin->observed}};
    /* A pin says which definition is meant. Pins that are only supposed, and were not applied to
     * the process, also overrule where the reference was seen to land. */
    ldso_world *world = load->space->world;
    const ldso_definition pinned =
        ldso_pins_find(world->pins, world, link->referrer, link->reference->symbol);
    if (pinned.object && world->pins->supposed)
        binding.link.landed = binding.facts.landed = pinned;
    ldso_object *landed = binding.facts.landed.object;
    if (!landed)
        return binding;
    binding.facts.meant =
        ldso_behind_program(load->space, pinned.object ? pinned : find_meant(load, link));
    if (pass->process->mode != MCALOAD_MODE_NAMESPACE && landed->resident &&
        (landed->sibling || ldso_is_global(load->space, landed)))
        binding.facts.modes = IN_ONE_NAMESPACE;
    return binding;
}

static void list_binding_rules(rules_pass *pass)
{
    const rule *row;
    for (size_t i = 0; (row = rules_at(i)); i++)
        if (row->on_binding && applies(pass, row))
            VEC_PUSH(pass->memory, &pass->binding_rules, row);
}

void rules_apply_to_binding(rules_pass *pass, const rule_binding *binding)
{
    if (pass->process->mode == MCALOAD_MODE_NAMESPACE &&
        namespace_leaves_to_sanitizer(pass->process, &binding->link, binding->facts.meant))
        return;
    if (!pass->binding_rules.count)
        list_binding_rules(pass);
    VEC_EACH(row, &pass->binding_rules)
        if (pass->memory->failed || (*row)->on_binding(pass, binding))
            return;
}

static bool sees_plugin(const process *model, const rule *row, const process_plugin *plugin)
{
    if (row->prefix == PREFIX_ONLY)
        return model->prefix != NULL;
    return process_can_load(plugin) && (!model->prefix || (row->prefix == PREFIX_FOR_PLUGINS &&
                                                           !process_is_start(plugin->load)));
}

void rules_apply_to_files(rules_pass *pass, process_plugin *plugin)
{
    const rule *row;
    for (size_t i = 0; (row = rules_at(i)); i++) {
        if (!applies(pass, row))
            continue;
        if (row->on_plugin && sees_plugin(pass->process, row, plugin))
            row->on_plugin(pass, plugin);
        for (size_t j = 0; row->on_fault && j < plugin->load->faults.count; j++)
            row->on_fault(pass, plugin, &plugin->load->faults.items[j]);
    }
}

typedef struct plugin_pass {
    rules_pass *pass;
    process_plugin *plugin;
    const ldso_object *referrer; /* the latest that is_within_family() was asked about */
    bool has_family;             /* whether that has one */
    ldso_scope relatives;        /* those of its family that it has been seen to use */
} plugin_pass;

/* A family's members bind to each other tens of thousands of times. Only a name of BLAS can be at
 * fault there, by the width of its integers. */
static bool is_within_family(plugin_pass *state, const ldso_binding *link)
{
    const elf_object *referrer = &link->referrer->file->elf;
    ldso_object *definer = link->landed.object;
    if (link->referrer != state->referrer) {
        state->referrer = link->referrer;
        state->has_family = known_family(referrer) != NULL;
        state->relatives.count = 0;
    }
    if (!state->has_family || !definer || known_is_blas_name(link->query.name))
        return false;
    return ldso_scope_has(&state->relatives, definer) ||
           (known_are_relatives(referrer, &definer->file->elf) &&
            VEC_PUSH(state->pass->memory, &state->relatives, definer));
}

/* Most references of a C++ library get its own definition, with which no rule of loading finds
 * fault. */
static void apply_to_link(void *data, const ldso_binding *link)
{
    plugin_pass *state = data;
    if (state->pass->loading && link->landed.symbol == link->reference->symbol)
        return;
    if (state->pass->is_brief && is_within_family(state, link))
        return;
    const rule_binding binding =
        rules_prepare(state->pass, state->plugin, state->plugin->load, link);
    rules_apply_to_binding(state->pass, &binding);
}

void rules_apply_to_plugin(rules_pass *pass, process_plugin *plugin)
{
    rules_apply_to_files(pass, plugin);
    if (!process_can_load(plugin))
        return;
    plugin_pass state = {.pass = pass, .plugin = plugin};
    if (!plugin->observed)
        ldso_relocate_each(plugin->load, apply_to_link, &state);
    VEC_EACH(link, &plugin->bindings)
        apply_to_link(&state, link);
}

int rules_compare_findings(const void *a, const void *b)
{
    const rule_finding *left = *(rule_finding *const *)a, *right = *(rule_finding *const *)b;
    if (left->severity != right->severity)
        return (int)right->severity - (int)left->severity;
    if (left->table_index != right->table_index)
        return left->table_index < right->table_index ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

static void summarise_cases(const rules_pass *pass, rule_finding *finding)
{
    while (rules_at(finding->table_index) && rules_at(finding->table_index) != finding->rule)
        finding->table_index++;
    VEC_EACH(the_case, &finding->cases) {
        finding->modes |= the_case->modes;
        finding->observed |= the_case->observed;
    }
    culprits_find(pass->memory, finding);
}

void rules_apply_to_process(rules_pass *pass)
{
    const rule *row;
    for (size_t i = 0; (row = rules_at(i)); i++)
        if (row->on_process && applies(pass, row))
            row->on_process(pass);
}

void rules_finish(rules_pass *pass)
{
    rules_apply_to_process(pass);
    rules_gather_findings(pass);
}

void rules_gather_findings(rules_pass *pass)
{
    evidence_close(pass);
    rules_merge_pools(pass);
    VEC_EACH(finding, &pass->findings)
        summarise_cases(pass, *finding);
    if (pass->memory->failed)
        pass->findings.count = 0;
    VEC_SORT(&pass->findings, rules_compare_findings);
}
