#include "hosts/needs.h"

#include "model/name_index.h"
#include "rules/evidence/harmless.h"

enum {
    MOST_SAMPLED = 512
};

static want *add_want(arena *memory, check_wants *wants, map *known, elf_query query, size_t user)
{
    want *one = map_get_string(known, query.name);
    if (!one && (one = ARENA_NEW(memory, want)) && VEC_PUSH(memory, &wants->wanted, one)) {
        one->query = query;
        map_put_string(memory, known, query.name, one);
    }
    if (one)
        VEC_PUSH(memory, &one->users, user);
    return one;
}

static void gather_from(process *whole, check_wants *wants, map *known, size_t user)
{
    const link_load *load = wants->sample.items[user]->load;
    VEC_EACH(fault, &load->faults) {
        want *one =
            fault->kind == LINK_MISSING_LIBRARY
                ? add_want(whole->memory, wants, known, (elf_query){.name = fault->name}, user)
                : NULL;
        if (one)
            one->library = true;
    }
    VEC_EACH(reference, &load->root->file->references) {
        elf_query query = reference->query;
        query.real_only = true;
        /* A version ties the name to a library. */
        if (reference->symbol->st_shndx == SHN_UNDEF && !query.version &&
            !elf_symbol_is_weak(reference->symbol) && !link_find(&load->scope, &query).object &&
            !link_find_global(whole->host, &query).object)
            add_want(whole->memory, wants, known, query, user);
    }
}

check_wants wants_gather(process *whole)
{
    check_wants wants = {0};
    map known = {0};
    for (size_t i = 0; i < whole->plugins.count; i += whole->plugins.count / MOST_SAMPLED + 1) {
        process_plugin *plugin = whole->plugins.items[i];
        if (plugin->load->root && VEC_PUSH(whole->memory, &wants.sample, plugin))
            gather_from(whole, &wants, &known, wants.sample.count - 1);
    }
    process_index *index = wants.wanted.count ? process_index_of(whole) : NULL;
    VEC_EACH(one, &wants.wanted)
        (*one)->lent =
            index && !(*one)->library && process_index_definers(index, &(*one)->query, 1).count;
    return wants;
}

static bool supplies(const elf_object *object, const want *one)
{
    if (!one->library)
        return elf_lookup(object, &one->query) != NULL;
    for (size_t i = 0; object->interpreter && i < object->dependencies.count; i++)
        if (text_equal(object->dependencies.items[i].name, one->query.name))
            return true;
    return text_equal(object->soname, one->query.name);
}

wants_supply wants_measure(arena *scratch, const check_wants *wants, const elf_object *object)
{
    wants_supply supply = {0};
    bool *served = ARENA_ARRAY(scratch, bool, wants->sample.count + 1);
    for (size_t i = 0; served && i < wants->wanted.count; i++) {
        const want *one = wants->wanted.items[i];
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

size_t wants_meet(const check_wants *wants, const elf_object *object)
{
    size_t count = 0;
    VEC_EACH(one, &wants->wanted)
        if (!(*one)->met)
            count += (*one)->met = supplies(object, *one);
    return count;
}

bool wants_any_left(const check_wants *wants)
{
    VEC_EACH(one, &wants->wanted)
        if (!(*one)->met)
            return true;
    return false;
}

bool wants_any_unlent(const check_wants *wants)
{
    VEC_EACH(one, &wants->wanted)
        if (!(*one)->lent && !(*one)->library)
            return true;
    return false;
}

static bool is_defined_by_most(const check_wants *wants, const char *name)
{
    size_t missing = 0;
    VEC_EACH(plugin, &wants->sample)
        if (!elf_lookup_name(&(*plugin)->load->root->file->elf, name) &&
            ++missing * 4 > wants->sample.count)
            return false;
    return true;
}

string_vec wants_entry_points(arena *memory, const check_wants *wants)
{
    enum {
        MOST_ENTRIES = 4
    };
    string_vec names = {0};
    if (wants->sample.count < 2)
        return names;
    const elf_object *elf = &wants->sample.items[wants->sample.count / 2]->load->root->file->elf;
    for (size_t i = elf->hash.first; i < elf->hash.end && names.count < MOST_ENTRIES; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        const char *name = elf_symbol_name(elf, symbol);
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
            !elf_symbol_is_weak(symbol) && !harmless_is_linker_made(name, symbol) &&
            is_defined_by_most(wants, name))
            VEC_PUSH(memory, &names, name);
    }
    return names;
}
