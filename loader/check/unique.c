/* STB_GNU_UNIQUE objects, which ld.so merges by name alone across a whole namespace. */
#include "check/index.h"
#include "check/judge.h"

#include <string.h>

/* A case for each place where a definition is loaded; `landed` is filled in later. */
static check_cases find_holders(check_analysis *analysis, const elf_query *query)
{
    const link_space *host = &analysis->job->host;
    const check_definers definers = check_index_named(analysis->index, query);
    check_cases holders = {0};
    VEC_EACH(definer, &definers) {
        if (!elf_symbol_is_unique(definer->symbol))
            continue;
        link_object *resident = map_get(&host->by_file, &definer->file, sizeof definer->file);
        if (resident && analysis->job->mode != MCALOAD_MODE_NAMESPACE)
            VEC_PUSH(analysis->memory, &holders,
                     (check_case){.object = resident, .meant = {resident, definer->symbol}});
        VEC_EACH(use, check_index_uses(analysis->index, definer->file))
            VEC_PUSH(analysis->memory, &holders,
                     (check_case){.plugin = use->plugin,
                                  .object = use->object,
                                  .meant = {use->object, definer->symbol}});
    }
    return holders;
}

static bool is_address(const elf_image *image, uint64_t word)
{
    return word >= 4096 && elf_image_span(image, word, 1).size;
}

/* Whether two definitions have one size and start with the same value, pointers aside. */
static bool look_alike(link_definition a, link_definition b)
{
    const elf_image *images[] = {&a.object->file->elf.image, &b.object->file->elf.image};
    const uint64_t size = a.symbol->st_size;
    if (size != b.symbol->st_size || ELF64_ST_TYPE(a.symbol->st_info) == STT_TLS)
        return size == b.symbol->st_size;
    const elf_span spans[] = {elf_image_span(images[0], a.symbol->st_value, 1),
                              elf_image_span(images[1], b.symbol->st_value, 1)};
    for (uint64_t at = 0; at < size && at < 4096; at += sizeof(uint64_t)) {
        const size_t length = size - at < sizeof(uint64_t) ? size - at : sizeof(uint64_t);
        uint64_t words[2] = {0};
        for (size_t i = 0; i < 2; i++)
            if (elf_range_fits(at, length, spans[i].size))
                memcpy(&words[i], spans[i].bytes + at, length);
        if (words[0] != words[1] && !is_address(images[0], words[0]) &&
            !is_address(images[1], words[1]))
            return false;
    }
    return true;
}

/* If all the files link one that defines the object, and agree on what it is, they mean to share
 * it: that is how a library's inline functions work. The library is a holder with fewest
 * dependencies.
 */
static bool is_meant_to_be_shared(check_analysis *analysis, const check_cases *holders)
{
    link_world *world = &analysis->job->world;
    link_definition owner = holders->items[0].meant;
    VEC_EACH(holder, holders)
        if (link_closure(world, holder->meant.object)->count <
            link_closure(world, owner.object)->count)
            owner = holder->meant;
    VEC_EACH(holder, holders)
        if (!look_alike(holder->meant, owner) ||
            !link_scope_member(link_closure(world, holder->meant.object), owner.object->file))
            return false;
    return true;
}

static bool is_held_twice_by_a_plugin(arena *memory, const check_cases *holders)
{
    map seen = {0};
    VEC_EACH(holder, holders)
        if (holder->plugin && !map_add(memory, &seen, &holder->plugin, sizeof holder->plugin))
            return true;
    return false;
}

static void judge_name(check_analysis *analysis, const elf_query *query)
{
    check_cases holders = find_holders(analysis, query);
    const check_case *first = holders.items, *second = NULL;
    VEC_EACH(holder, &holders)
        if (!second && holder->object->file != first->object->file &&
            !text_equal(check_identity_of(holder->object), check_identity_of(first->object)))
            second = holder;
    if (!second || is_meant_to_be_shared(analysis, &holders))
        return;
    const check_modes modes =
        is_held_twice_by_a_plugin(analysis->memory, &holders) ? IN_ANY_MODE : IN_ONE_NAMESPACE;
    VEC_EACH(holder, &holders) {
        const check_case *other = holder->object->file == first->object->file ? second : first;
        check_case one = *holder;
        one.subject = query->name;
        one.other = other->plugin;
        one.landed = other->meant;
        one.modes = modes;
        check_record_clash(analysis, RULE_SHARED_UNIQUE, one);
    }
}

void check_unique_symbols(check_analysis *analysis)
{
    map judged = {0};
    VEC_EACH(file, &analysis->job->world.files) {
        if (!(*file)->references.any_unique || !check_index_uses(analysis->index, *file)->count)
            continue;
        VEC_EACH(reference, &(*file)->references) {
            const char *name = reference->query.name;
            if (elf_symbol_is_unique(reference->symbol) && !check_is_standard_cxx(name) &&
                map_add(analysis->memory, &judged, name, strlen(name)))
                judge_name(analysis, &reference->query);
        }
    }
}
