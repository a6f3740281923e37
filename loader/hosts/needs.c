#include "hosts/needs.h"

#include "model/name_index.h"

enum {
    MOST_SAMPLED = 512,
    FEW_NEEDS = 24
};

static void add_need(arena *memory, host_needs *needs, map *by_name, elf_query query, bool library)
{
    bool fresh;
    host_need *need =
        map_obtain(memory, by_name, query.name, strlen(query.name), sizeof *need, &fresh);
    if (fresh && VEC_PUSH(memory, &needs->list, need))
        need->query = query;
    if (need && VEC_PUSH(memory, &need->users, needs->sample.count - 1))
        need->library |= library;
}

/* Adds the needs of the plugin that was sampled last. */
static void gather_from(process *model, host_needs *needs, map *by_name, const ldso_load *load)
{
    VEC_EACH(fault, &load->faults)
        if (fault->kind == LDSO_MISSING_LIBRARY)
            add_need(model->memory, needs, by_name, (elf_query){.name = fault->name}, true);
    VEC_EACH(reference, &load->root->file->references) {
        elf_query query = reference->query;
        query.real_only = true;
        /* A versioned name belongs to a library, and not to the host. */
        if (reference->symbol->st_shndx == SHN_UNDEF && !query.version &&
            !elf_symbol_is_weak(reference->symbol) && !ldso_find(&load->scope, &query).object &&
            !ldso_find_global(model->host, &query).object)
            add_need(model->memory, needs, by_name, query, false);
    }
}

host_needs needs_gather(process *model)
{
    host_needs needs = {0};
    map by_name = {0};
    for (size_t i = 0; i < model->plugins.count; i += model->plugins.count / MOST_SAMPLED + 1) {
        process_plugin *plugin = model->plugins.items[i];
        if (plugin->load->root && VEC_PUSH(model->memory, &needs.sample, plugin))
            gather_from(model, &needs, &by_name, plugin->load);
    }
    name_index *index = needs.list.count ? name_index_of(model) : NULL;
    VEC_EACH(need, &needs.list) {
        if ((*need)->library)
            continue;
        (*need)->in_sibling = index && name_index_definers(index, &(*need)->query, 1).count;
        *((*need)->in_sibling ? &needs.any_in_sibling : &needs.any_host_only) = true;
    }
    return needs;
}

/* Whether the object defines the symbol, or is the missing library or a program that links it. */
static bool supplies(const elf_object *object, const host_need *need)
{
    if (!need->library)
        return elf_lookup(object, &need->query) != NULL;
    for (size_t i = 0; object->interpreter && i < object->dependencies.count; i++)
        if (text_equal(object->dependencies.items[i].name, need->query.name))
            return true;
    return text_equal(object->soname, need->query.name);
}

needs_supply needs_measure(arena *scratch, const host_needs *needs, const elf_object *object)
{
    needs_supply supply = {0};
    bool *served = ARENA_ARRAY(scratch, bool, needs->sample.count + 1);
    for (size_t i = 0; served && i < needs->list.count; i++) {
        const host_need *need = needs->list.items[i];
        if (!supplies(object, need))
            continue;
        supply.repeated += need->met;
        if (need->met)
            continue;
        supply.names++;
        supply.symbols += !need->library;
        supply.host_only += !need->in_sibling;
        supply.is_missing_library |= need->library && text_equal(object->soname, need->query.name);
        VEC_EACH(user, &need->users) {
            supply.served += !served[*user];
            served[*user] = true;
        }
    }
    return supply;
}

bool needs_may_meet(const host_needs *needs, const elf_object *object)
{
    for (size_t i = 0; i < needs->list.count; i += needs->list.count / FEW_NEEDS + 1)
        if (supplies(object, needs->list.items[i]))
            return true;
    return false;
}

size_t needs_meet(const host_needs *needs, const elf_object *object)
{
    size_t count = 0;
    VEC_EACH(need, &needs->list)
        if (!(*need)->met)
            count += (*need)->met = supplies(object, *need);
    return count;
}
