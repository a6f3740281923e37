#include "check/prefix/clashes.h"

#include "ldso/bind.h"
#include "model/runtime.h"
#include "rules/evidence/harmless.h"

enum {
    BITS_PER_NAME = 16,
    CLASH_BITS = 18 /* of the hash, for the set of one load's clashes */
};

typedef VEC(uint32_t) hash_list;

/* A slot of the table of one load's names. */
typedef struct slot {
    uint32_t hash;
    uint32_t definer; /* the latest one's place in the scope, plus the finder's `base` */
} slot;

struct clash_finder {
    arena *memory;
    hash_list *contested; /* by file number: its names that some other file of any load has too */
    VEC(slot) table;
    uint32_t base; /* a slot with a lower definer is empty */
    clash_pairs pairs;
    uint64_t clashing[(1 << CLASH_BITS) / 64];
};

/* A GNU table's hashes of like names differ only in their low bits, and the lowest is arbitrary. */
static uint32_t spread(uint32_t hash, unsigned bits)
{
    return (hash >> 1) * 0x9e3779b1U >> (32 - bits);
}

static unsigned bits_for(size_t count)
{
    unsigned bits = 6;
    while (bits < 31 && (size_t)1 << bits < count)
        bits++;
    return bits;
}

static bool may_capture(ldso_object *object, const ldso_load *load, const Elf64_Sym *symbol)
{
    if (!elf_symbol_is_offered(symbol) || symbol->st_shndx == SHN_UNDEF ||
        symbol->st_shndx == SHN_ABS)
        return false;
    const char *name = elf_symbol_name(&object->file->elf, symbol);
    return !harmless_is_linker_made(name, symbol) &&
           !harmless_is_vague_linkage(name, symbol, symbol) &&
           (!object->file->elf.program ||
            ldso_behind_program(load->space, (ldso_definition){object, symbol}).object == object);
}

typedef struct member {
    ldso_object *object;
    const ldso_load *load;
} member;

typedef VEC(member) members;

/* Keeps each file's names whose hash occurs twice among all the files. Few do. */
static void list_contested(clash_finder *finder, const members *all, size_t names)
{
    const unsigned bits = bits_for(names * BITS_PER_NAME);
    struct {
        uint64_t once, twice;
    } *seen = arena_alloc(finder->memory, ((size_t)1 << bits) / 64, sizeof *seen);
    for (size_t m = 0; seen && m < all->count; m++) {
        const elf_object *elf = &all->items[m].object->file->elf;
        for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
            const uint32_t at = spread(elf_symbol_hash(elf, i), bits);
            seen[at / 64].twice |= seen[at / 64].once & 1ULL << at % 64;
            seen[at / 64].once |= 1ULL << at % 64;
        }
    }
    for (size_t m = 0; seen && m < all->count; m++) {
        ldso_object *object = all->items[m].object;
        const elf_object *elf = &object->file->elf;
        for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
            const uint32_t hash = elf_symbol_hash(elf, i), at = spread(hash, bits);
            if (seen[at / 64].twice >> at % 64 & 1 &&
                may_capture(object, all->items[m].load, &elf->symbols[i]))
                VEC_PUSH(finder->memory, &finder->contested[object->file->number], hash | 1);
        }
    }
}

clash_finder *clashes_begin(arena *memory, const ldso_loads *loads)
{
    const size_t count = loads->count ? loads->items[0]->space->world->files.count : 0;
    clash_finder *finder = ARENA_NEW(memory, clash_finder);
    hash_list *contested = ARENA_ARRAY(memory, hash_list, count);
    bool *listed = ARENA_ARRAY(memory, bool, count);
    if (memory->failed)
        return NULL;
    *finder = (clash_finder){.memory = memory, .contested = contested, .base = 1};
    members all = {0};
    size_t names = 0;
    VEC_EACH(load, loads)
        VEC_EACH(object, &(*load)->scope) {
            const ldso_file *file = (*object)->file;
            if (!listed[file->number] && VEC_PUSH(memory, &all, (member){*object, *load}))
                names += file->elf.hash.end - file->elf.hash.first;
            listed[file->number] = true;
        }
    list_contested(finder, &all, names);
    return finder;
}

static void add_clash(clash_finder *finder, uint32_t hash, const ldso_file *first,
                      const ldso_file *later)
{
    const uint32_t at = spread(hash, CLASH_BITS);
    finder->clashing[at / 64] |= 1ULL << at % 64;
    clash_pairs *pairs = &finder->pairs;
    for (size_t i = pairs->count; i-- > 0 && pairs->items[i].later == later;)
        if (pairs->items[i].first == first) {
            pairs->items[i].names++;
            return;
        }
    VEC_PUSH(finder->memory, pairs, (clash_pair){first, later, 1});
}

static void add_names(clash_finder *finder, const ldso_scope *scope, uint32_t place, unsigned bits)
{
    const ldso_file *file = scope->items[place]->file;
    const bool is_replaceable = runtime_is_c(&file->elf);
    const uint32_t own = finder->base + place, mask = (1U << bits) - 1;
    slot *table = finder->table.items;
    VEC_EACH(hash, &finder->contested[file->number]) {
        uint32_t at = spread(*hash, bits);
        while (table[at].definer >= finder->base && table[at].hash != *hash)
            at = (at + 1) & mask;
        const uint32_t earlier = table[at].definer;
        if (earlier >= finder->base && earlier != own && !is_replaceable)
            add_clash(finder, *hash, scope->items[earlier - finder->base]->file, file);
        table[at] = (slot){*hash, own};
    }
}

const clash_pairs *clashes_find(clash_finder *finder, const ldso_load *load)
{
    if (finder->pairs.count)
        memset(finder->clashing, 0, sizeof finder->clashing);
    finder->pairs.count = 0;
    size_t names = 0;
    VEC_EACH(object, &load->scope)
        names += finder->contested[(*object)->file->number].count;
    const unsigned bits = bits_for(2 * names);
    if (finder->table.capacity < (size_t)1 << bits)
        VEC_RESERVE(finder->memory, &finder->table, (size_t)1 << bits);
    for (uint32_t place = 0; finder->table.items && place < load->scope.count; place++)
        add_names(finder, &load->scope, place, bits);
    finder->base += (uint32_t)load->scope.count;
    return &finder->pairs;
}

bool clashes_has(const clash_finder *finder, uint32_t hash)
{
    const uint32_t at = spread(hash, CLASH_BITS);
    return finder->clashing[at / 64] >> at % 64 & 1;
}
