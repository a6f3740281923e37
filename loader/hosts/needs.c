#include "hosts/needs.h"

#include "model/name_index.h"
#include "rules/evidence/harmless.h"

enum {
    MOST_SAMPLED = 512
};

static host_need *add_want(arena *memory, host_needs *needs, map *known, elf_query query,
                           size_t user)
{
    host_need *one = map_get_string(known, query.name);
    if (!one && (one = ARENA_NEW(memory, host_need)) && VEC_PUSH(memory, &needs->wanted, one)) {
        one->query = query;
        map_put_string(memory, known, query.name, one);
    }
    if (one)
        VEC_PUSH(memory, &one->users, user);
    return one;
}

static void gather_from(process *model, host_needs *needs, map *known, size_t user)
{
    const ldso_load *load = needs->sample.items[user]->load;
    VEC_EACH(fault, &load->faults) {
        host_need *one =
            fault->kind == LDSO_MISSING_LIBRARY
                ? add_want(model->memory, needs, known, (elf_query){.name = fault->name}, user)
                : NULL;
        if (one)
            one->library = true;
    }
    VEC_EACH(reference, &load->root->file->references) {
        elf_query query = reference->query;
        query.real_only = true;
        /* A version ties the name to a library. */
        if (reference->symbol->st_shndx == SHN_UNDEF && !query.version &&
            !elf_symbol_is_weak(reference->symbol) && !ldso_find(&load->scope, &query).object &&
            !ldso_find_global(model->host, &query).object)
            add_want(model->memory, needs, known, query, user);
    }
}

host_needs needs_gather(process *model)
{
    host_needs needs = {0};
    map known = {0};
    for (size_t i = 0; i < model->plugins.count; i += model->plugins.count / MOST_SAMPLED + 1) {
        process_plugin *plugin = model->plugins.items[i];
        if (plugin->load->root && VEC_PUSH(model->memory, &needs.sample, plugin))
            gather_from(model, &needs, &known, needs.sample.count - 1);
    }
    name_index *index = needs.wanted.count ? name_index_of(model) : NULL;
    VEC_EACH(one, &needs.wanted)
        (*one)->lent =
            index && !(*one)->library && name_index_definers(index, &(*one)->query, 1).count;
    return needs;
}

static bool supplies(const elf_object *object, const host_need *one)
{
    if (!one->library)
        return elf_lookup(object, &one->query) != NULL;
    for (size_t i = 0; object->interpreter && i < object->dependencies.count; i++)
        if (text_equal(object->dependencies.items[i].name, one->query.name))
            return true;
    return text_equal(object->soname, one->query.name);
}

needs_supply needs_measure(arena *scratch, const host_needs *needs, const elf_object *object)
{
    needs_supply supply = {0};
    bool *served = ARENA_ARRAY(scratch, bool, needs->sample.count + 1);
    for (size_t i = 0; served && i < needs->wanted.count; i++) {
        const host_need *one = needs->wanted.items[i];
        if (!supplies(object, one))
            continue;
        supply.repeated += one->met;
        if (one->met)
            continue;
        supply.names++;
        supply.own_names += !one->lent;
        supply.is_missed |= one->library && text_equal(object->soname, one->query.name);
        VEC_EACH(user, &one->users) {
            supply.served += !served[*user];
            served[*user] = true;
        }
    }
    return supply;
}

size_t needs_meet(const host_needs *needs, const elf_object *object)
{
    size_t count = 0;
    VEC_EACH(one, &needs->wanted)
        if (!(*one)->met)
            count += (*one)->met = supplies(object, *one);
    return count;
}

bool needs_any_left(const host_needs *needs)
{
    VEC_EACH(one, &needs->wanted)
        if (!(*one)->met)
            return true;
    return false;
}

bool needs_any_unlent(const host_needs *needs)
{
    VEC_EACH(one, &needs->wanted)
        if (!(*one)->lent && !(*one)->library)
            return true;
    return false;
}

static bool is_defined_by_most(const host_needs *needs, const char *name)
{
    size_t missing = 0;
    VEC_EACH(plugin, &needs->sample)
        if (!elf_lookup_name(&(*plugin)->load->root->file->elf, name) &&
            ++missing * 4 > needs->sample.count)
            return false;
    return true;
}

string_vec needs_entry_points(arena *memory, const host_needs *needs)
{
    enum {
        MOST_ENTRIES = 4
    };
    string_vec names = {0};
    if (needs->sample.count < 2)
        return names;
    const elf_object *elf = &needs->sample.items[needs->sample.count / 2]->load->root->file->elf;
    for (size_t i = elf->hash.first; i < elf->hash.end && names.count < MOST_ENTRIES; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        const char *name = elf_symbol_name(elf, symbol);
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
            !elf_symbol_is_weak(symbol) && !harmless_is_linker_made(name, symbol) &&
            is_defined_by_most(needs, name))
            VEC_PUSH(memory, &names, name);
    }
    return names;
}
