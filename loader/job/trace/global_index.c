#include "job/trace/global_index.h"

#include "ldso/bind.h"

enum {
    FEW_MEMBERS = 200, /* searching these in turn costs less than listing their names */
    FIRST_CAPACITY = 1 << 12
};

/* The first object that joined the scope with a symbol of some hash. */
typedef struct first_definer {
    ldso_object *object; /* NULL if the entry is free */
    uint32_t hash;       /* with its lowest bit set, since a GNU hash table does not keep that */
} first_definer;

/* Returns the entry that has the hash, or the free one that would. */
static first_definer *entry_for(const global_index *index, uint32_t hash)
{
    size_t at = (size_t)((hash | 1) * 0x9e3779b97f4a7c15ULL >> 32);
    for (;; at++) {
        first_definer *entry = &index->table[at & (index->capacity - 1)];
        if (!entry->object || entry->hash == (hash | 1))
            return entry;
    }
}

static bool is_member(const ldso_space *space, ldso_object *object)
{
    return map_get(&((const global_index *)space->oracle)->members, &object, sizeof object);
}

/* No earlier member can have the name. A later one wins only if the first has left or is unfit. */
static ldso_definition find(const ldso_space *space, const elf_query *query)
{
    ldso_object *first = entry_for((const global_index *)space->oracle, query->hash)->object;
    const ldso_definition found = ldso_find_in(is_member(space, first) ? first : NULL, query);
    return found.object || !first ? found : ldso_find(&space->global, query);
}

/* Keeps the table at most half full. Returns false if memory ran out. */
static bool make_room(arena *memory, global_index *index)
{
    if (2 * index->count < index->capacity)
        return true;
    const global_index old = *index;
    const size_t capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    first_definer *table = ARENA_ARRAY(memory, first_definer, capacity);
    if (!table)
        return false;
    index->table = table;
    index->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.table[i].object)
            *entry_for(index, old.table[i].hash) = old.table[i];
    return true;
}

static void add_member(arena *memory, global_index *index, ldso_object *object)
{
    const elf_object *elf = &object->file->elf;
    map_put(memory, &index->members, &object, sizeof object, object);
    for (uint32_t i = elf->hash.first; i < elf->hash.end && make_room(memory, index); i++) {
        const uint32_t hash = elf_symbol_hash(elf, i);
        first_definer *entry = entry_for(index, hash);
        if (entry->object)
            continue;
        *entry = (first_definer){object, hash | 1};
        index->count++;
    }
}

void global_index_extend(global_index *index, ldso_space *space, size_t from)
{
    arena *memory = space->world->memory;
    if (!from || !space->oracle) {
        *index = (global_index){.oracle = {find, is_member}};
        space->oracle =
            space->global.count > FEW_MEMBERS && make_room(memory, index) ? &index->oracle : NULL;
        from = 0;
    }
    for (size_t i = from; space->oracle && i < space->global.count; i++)
        add_member(memory, index, space->global.items[i]);
}

void global_index_remove(global_index *index, const ldso_space *space, const ldso_object *object)
{
    if (space->oracle)
        map_put(space->world->memory, &index->members, &object, sizeof object, NULL);
}
