/* A GNU hash table already holds each name's hash, so building the index reads no names. That is
 * why it is a table of its own and not a uthash one. */
#include "model/name_index.h"

typedef struct entry {
    uint32_t hash, next; /* `next` counts from 1 */
    uint32_t file, symbol;
} entry;

/* All the definitions of one name. */
typedef struct name_definers {
    name_definer_list all, unversioned;
    map by_version;
    bool mixed;
} name_definers;

struct name_index {
    arena *memory;
    ldso_file *const *files;
    size_t file_count;
    name_uses *uses; /* by file number */
    uint32_t *buckets, mask;
    entry *entries;
    uint32_t count;
    map by_name;
};

static uint32_t *bucket_of(const name_index *index, uint32_t hash)
{
    return &index->buckets[(uint32_t)((hash >> 1) * 0x9e3779b97f4a7c15ULL >> 32) & index->mask];
}

static void add_file(name_index *index, const ldso_file *file)
{
    const elf_object *elf = &file->elf;
    for (uint32_t symbol = elf->hash.first; symbol < elf->hash.end; symbol++) {
        if (!elf->hash.bloom && !elf_symbol_is_offered(&elf->symbols[symbol]))
            continue;
        const uint32_t hash = elf_symbol_hash(elf, symbol);
        uint32_t *bucket = bucket_of(index, hash);
        index->entries[index->count] = (entry){hash | 1, *bucket, (uint32_t)file->number, symbol};
        *bucket = ++index->count;
    }
}

static void gather_uses(const process *model, name_index *index, bool *covered)
{
    VEC_EACH(object, &model->host->objects)
        covered[(*object)->file->number] = true;
    VEC_EACH(plugin, &model->plugins)
        for (size_t i = 0; i < (*plugin)->reach.count; i++) {
            ldso_object *object = (*plugin)->reach.items[i];
            covered[object->file->number] = true;
            if (!object->resident)
                VEC_PUSH(index->memory, &index->uses[object->file->number],
                         (name_use){*plugin, object, i});
        }
}

static name_index *build(const process *model)
{
    arena *memory = model->memory;
    const ldso_world *world = model->world;
    name_index *index = ARENA_NEW(memory, name_index);
    bool *covered = ARENA_ARRAY(memory, bool, world->files.count);
    name_uses *uses = ARENA_ARRAY(memory, name_uses, world->files.count);
    if (!index || !covered || !uses)
        return NULL;
    *index = (name_index){.memory = memory,
                          .files = world->files.items,
                          .file_count = world->files.count,
                          .uses = uses};
    gather_uses(model, index, covered);

    size_t total = 0, buckets = 64;
    VEC_EACH(file, &world->files)
        total += covered[(*file)->number] ? (*file)->elf.hash.end - (*file)->elf.hash.first : 0;
    memory->failed |= total > INT32_MAX;
    while (buckets < total)
        buckets *= 2;
    index->mask = (uint32_t)buckets - 1;
    if (memory->failed || !(index->buckets = ARENA_ARRAY(memory, uint32_t, buckets)) ||
        !(index->entries = ARENA_ARRAY(memory, entry, total)))
        return NULL;
    /* Backwards, so that each chain lists files in the order in which they were met. */
    for (size_t i = world->files.count; i-- > 0;)
        if (covered[i])
            add_file(index, world->files.items[i]);
    return index;
}

name_index *name_index_of(process *model)
{
    if (!model->index)
        model->index = build(model);
    return model->index;
}

const name_uses *name_index_uses(const name_index *index, const ldso_file *file)
{
    static const name_uses none;
    return file->number < index->file_count ? &index->uses[file->number] : &none;
}

/* Returns the first entry with this hash from `link` on, or NULL. */
static const entry *next_match(const name_index *index, uint32_t link, uint32_t hash)
{
    for (; link; link = index->entries[link - 1].next)
        if (index->entries[link - 1].hash == (hash | 1))
            return &index->entries[link - 1];
    return NULL;
}

#define EACH_MATCH(at, index, hash)                                                                \
    const entry *at = next_match(index, *bucket_of(index, hash), hash);                            \
    at;                                                                                            \
    at = next_match(index, at->next, hash)

/* A count follows four pointers, each into memory that is not in the cache. Taking one step for
 * many names at a time lets those misses overlap. */
void name_index_prefetch(const name_index *index, const elf_reference *items, size_t count)
{
    const entry *found[NAME_INDEX_BATCH];
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(bucket_of(index, items[i].query.hash));
        __builtin_prefetch(items[i].symbol);
        __builtin_prefetch(items[i].query.name);
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t link = *bucket_of(index, items[i].query.hash);
        if (link)
            __builtin_prefetch(&index->entries[link - 1]);
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t hash = items[i].query.hash;
        if (!(found[i] = next_match(index, *bucket_of(index, hash), hash)))
            continue;
        __builtin_prefetch(&index->files[found[i]->file]->elf.symbols[found[i]->symbol]);
        if (found[i]->next)
            __builtin_prefetch(&index->entries[found[i]->next - 1]);
    }
    for (size_t i = 0; i < count; i++)
        if (found[i]) {
            const elf_object *elf = &index->files[found[i]->file]->elf;
            __builtin_prefetch(elf_symbol_name(elf, &elf->symbols[found[i]->symbol]));
        }
}

int name_index_count(const name_index *index, const elf_query *query, name_definer *only)
{
    enum {
        MOST_STEPS = 16
    };
    const entry *first = next_match(index, *bucket_of(index, query->hash), query->hash);
    if (first && !next_match(index, first->next, query->hash)) {
        const ldso_file *file = index->files[first->file];
        *only = (name_definer){file, elf_lookup_sole(&file->elf, first->symbol, query)};
        return only->symbol != NULL;
    }
    int count = 0, steps = 0;
    for (EACH_MATCH(at, index, query->hash)) {
        const ldso_file *file = index->files[at->file];
        if (++steps > MOST_STEPS)
            return 2;
        const Elf64_Sym *symbol =
            count && only->file == file ? NULL : elf_lookup(&file->elf, query);
        if (symbol && count++)
            return 2;
        if (symbol)
            *only = (name_definer){file, symbol};
    }
    return count;
}

static bool is_data(const Elf64_Sym *symbol)
{
    return !elf_symbol_is_code(symbol) && ELF64_ST_TYPE(symbol->st_info) != STT_NOTYPE;
}

bool symbol_shapes_differ(const Elf64_Sym *a, const Elf64_Sym *b)
{
    return (elf_symbol_is_code(a) && is_data(b)) || (is_data(a) && elf_symbol_is_code(b)) ||
           (is_data(a) && is_data(b) && a->st_size != b->st_size);
}

static void add_definer(arena *memory, name_definers *named, name_definer definer)
{
    const elf_version *version = elf_symbol_version(&definer.file->elf, definer.symbol);
    name_definer_list *same_version =
        version ? map_obtain(memory, &named->by_version, version->name, strlen(version->name),
                             sizeof *same_version, NULL)
                : &named->unversioned;
    if (same_version)
        VEC_PUSH(memory, same_version, definer);
    named->mixed |=
        named->all.count && symbol_shapes_differ(named->all.items[0].symbol, definer.symbol);
    VEC_PUSH(memory, &named->all, definer);
}

static const name_definers *definers_of(name_index *index, const elf_query *query)
{
    static const name_definers none;
    bool fresh;
    name_definers *named = map_obtain(index->memory, &index->by_name, query->name,
                                      strlen(query->name), sizeof *named, &fresh);
    if (!named || !fresh)
        return named ? named : &none;
    for (EACH_MATCH(at, index, query->hash)) {
        const ldso_file *file = index->files[at->file];
        const Elf64_Sym *symbol = &file->elf.symbols[at->symbol];
        if (elf_symbol_is_offered(symbol) &&
            text_equal(elf_symbol_name(&file->elf, symbol), query->name))
            add_definer(index->memory, named, (name_definer){file, symbol});
    }
    return named;
}

static void add_accepted(arena *memory, name_definer_list *accepted,
                         const name_definer_list *candidates, const elf_query *query, size_t most)
{
    for (size_t i = 0; candidates && i < candidates->count && accepted->count < most; i++)
        if (elf_lookup(&candidates->items[i].file->elf, query) == candidates->items[i].symbol)
            VEC_PUSH(memory, accepted, candidates->items[i]);
}

name_definer_list name_index_definers(name_index *index, const elf_query *query, size_t most)
{
    const name_definers *named = definers_of(index, query);
    name_definer_list accepted = {0};
    if (query->version)
        add_accepted(index->memory, &accepted,
                     map_get_string(&named->by_version, query->version->name), query, most);
    add_accepted(index->memory, &accepted, query->version ? &named->unversioned : &named->all,
                 query, most);
    return accepted;
}

name_definer_list name_index_named(name_index *index, const elf_query *query)
{
    return definers_of(index, query)->all;
}

bool name_index_is_mixed(name_index *index, const elf_query *query)
{
    const entry *first = next_match(index, *bucket_of(index, query->hash), query->hash);
    return first && next_match(index, first->next, query->hash) && definers_of(index, query)->mixed;
}
