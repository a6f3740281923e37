#include "job/trace/landing.h"

#include <stdlib.h>

/* A reference's landing for its address, and for its calls. */
typedef struct landing_pair {
    landing by_use[2];
} landing_pair;

typedef struct slot_reader {
    slots_memory memory;
    const trace *trace;
    const trace_object *object;
    size_t *next; /* slots are asked for in the order in which they were recorded */
} slot_reader;

/* Returns how many extents start at or below the address. */
static size_t count_up_to(const landing_map *layout, uint64_t address)
{
    size_t low = 0;
    for (size_t high = layout->extents.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (layout->extents.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void landing_map_add(landing_map *layout, const trace_object *object)
{
    const elf_image *image = &layout->files[object->number]->elf.image;
    landing_extent extent = {UINT64_MAX, 0, object->number};
    for (size_t i = 0; image->segments && i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        const uint64_t start = object->base + segment->p_vaddr, end = start + segment->p_memsz;
        extent.start = segment->p_type == PT_LOAD && start < extent.start ? start : extent.start;
        extent.end = segment->p_type == PT_LOAD && end > extent.end ? end : extent.end;
    }
    const size_t at = count_up_to(layout, extent.start);
    if (!extent.end || !VEC_PUSH(layout->memory, &layout->extents, extent))
        return;
    landing_extent *place = &layout->extents.items[at];
    memmove(place + 1, place, (layout->extents.count - 1 - at) * sizeof *place);
    *place = extent;
}

void landing_map_remove(landing_map *layout, const trace_object *object)
{
    VEC_KEEP(extent, &layout->extents, extent->number != object->number);
}

const trace_object *landing_map_find(const landing_map *layout, uint64_t address)
{
    const size_t count = count_up_to(layout, address);
    /* _end lies just past its object. */
    return count && address <= layout->extents.items[count - 1].end
               ? layout->trace->objects.items[layout->extents.items[count - 1].number]
               : NULL;
}

static bool read_slot(const slots_memory *memory, uint64_t address, uint64_t *word)
{
    const slot_reader *reader = (const slot_reader *)memory;
    const trace_object *object = reader->object;
    if (reader->trace->remote)
        return remote_read(reader->trace->remote, address, word, sizeof *word);
    for (size_t i = *reader->next; i < object->slot_count; i++)
        if (object->slots[i].address == address) {
            *reader->next = i + 1;
            *word = object->slots[i].value;
            return true;
        }
    return false;
}

static void observe(const landing_map *layout, landing *where, const trace_object *definer)
{
    elf_query query = where->reference->query;
    query.real_only = where->call;
    where->symbol = definer ? elf_lookup(&layout->files[definer->number]->elf, &query) : NULL;
    where->definer = definer ? definer->number : 0;
    where->basis = where->symbol ? LANDING_OBSERVED : LANDING_UNKNOWN;
}

static int compare_with_reference(const void *key, const void *member)
{
    const Elf64_Sym *symbol = key, *other = ((const elf_reference *)member)->symbol;
    return (symbol > other) - (symbol < other);
}

static void read_slots(const landing_map *layout, const trace_object *object, landing_pair *pairs)
{
    const ldso_file *file = layout->files[object->number];
    const elf_references *references = &file->references;
    size_t next = 0;
    const slot_reader reader = {{.read = read_slot}, layout->trace, object, &next};
    slots_entry slot;
    for (size_t cursor = 0; slots_next(&reader.memory, &file->elf, object->base, &cursor, &slot);) {
        const elf_reference *reference = bsearch(slot.symbol, references->items, references->count,
                                                 sizeof *reference, compare_with_reference);
        landing *where = reference ? &pairs[reference - references->items].by_use[slot.call] : NULL;
        if (!where || where->basis == LANDING_OBSERVED)
            continue;
        if (slot.unbound)
            where->basis = LANDING_UNCALLED;
        else if (slot.address)
            observe(layout, where, landing_map_find(layout, slot.address));
        else if (elf_symbol_is_weak(slot.symbol))
            where->basis = LANDING_UNKNOWN;
    }
}

/* Applies the recorded calls. Each names a definition, so its reference is found by name. A pinned
 * call names the referrer's own entry, and only its value says where it leads. */
static void read_calls(arena *scratch, const landing_map *layout, const trace_object *object,
                       landing_pair *pairs)
{
    const elf_references *references = &layout->files[object->number]->references;
    const size_t size = 2 * references->count + 1;
    const elf_reference **table = ARENA_ARRAY(scratch, const elf_reference *, size);
    for (size_t i = 0; table && i < references->count; i++) {
        size_t at = references->items[i].query.hash % size;
        while (table[at])
            at = (at + 1) % size;
        table[at] = references->items[i].uses & ELF_USE_CALL ? &references->items[i] : NULL;
    }
    for (const trace_call *call = object->calls.items;
         table && call < object->calls.items + object->calls.count; call++) {
        const ldso_file *definer = layout->files[call->definer->number];
        if (call->symbol >= definer->elf.symbol_room)
            continue;
        const char *name = elf_symbol_name(&definer->elf, &definer->elf.symbols[call->symbol]);
        const uint32_t hash = elf_name_hash(name);
        const trace_object *holder =
            call->definer == object ? landing_map_find(layout, call->value) : NULL;
        for (size_t at = hash % size; table[at]; at = (at + 1) % size)
            if (table[at]->query.hash == hash && text_equal(table[at]->query.name, name))
                observe(layout, &pairs[table[at] - references->items].by_use[true],
                        holder ? holder : call->definer);
    }
}

landings landing_read(arena *scratch, const landing_map *layout, const trace_object *object)
{
    const ldso_file *file = layout->files[object->number];
    const elf_references *references = &file->references;
    landing_pair *pairs = ARENA_ARRAY(scratch, landing_pair, references->count);
    if (!pairs || !references->count)
        return (landings){0};
    for (size_t i = 0; i < references->count; i++) {
        pairs[i].by_use[false] = (landing){.reference = &references->items[i]};
        pairs[i].by_use[true] = (landing){.reference = &references->items[i], .call = true};
    }
    read_slots(layout, object, pairs);
    if (object->calls.count)
        read_calls(scratch, layout, object, pairs);

    landings list = {pairs->by_use, 0, 2 * references->count};
    for (size_t i = 0; i < references->count; i++) {
        const landing address = pairs[i].by_use[false], call = pairs[i].by_use[true];
        const unsigned uses = references->items[i].uses;
        const bool alike = address.basis == call.basis && address.symbol == call.symbol;
        if (uses != ELF_USE_CALL)
            list.items[list.count++] = address;
        if (uses == ELF_USE_CALL || ((uses & ELF_USE_CALL) && !alike))
            list.items[list.count++] = call;
    }
    return list;
}
