#include "job/trace/landing.h"

#include <stdlib.h>
#include <string.h>

/* A reference's landing for its address, and for its calls. */
typedef struct landing_pair {
    landing by_use[2];
} landing_pair;

typedef struct slot_reader {
    slots_memory memory;
    const trace *seen;
    const trace_object *object;
    size_t *next; /* slots are asked for in the order in which they were recorded */
} slot_reader;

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
    for (const Elf64_Phdr *one = image->segments;
         one && one < image->segments + image->segment_count; one++) {
        const uint64_t start = object->base + one->p_vaddr, end = start + one->p_memsz;
        extent.start = one->p_type == PT_LOAD && start < extent.start ? start : extent.start;
        extent.end = one->p_type == PT_LOAD && end > extent.end ? end : extent.end;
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
    size_t kept = 0;
    VEC_EACH(extent, &layout->extents)
        if (extent->number != object->number)
            layout->extents.items[kept++] = *extent;
    layout->extents.count = kept;
}

const trace_object *landing_map_find(const landing_map *layout, uint64_t address)
{
    const size_t count = count_up_to(layout, address);
    /* _end lies just past its object. */
    return count && address <= layout->extents.items[count - 1].end
               ? layout->seen->objects.items[layout->extents.items[count - 1].number]
               : NULL;
}

static bool read_slot(const slots_memory *memory, uint64_t address, uint64_t *word)
{
    const slot_reader *reader = (const slot_reader *)memory;
    const trace_object *object = reader->object;
    if (reader->seen->memory)
        return remote_read(reader->seen->memory, address, word, sizeof *word);
    for (size_t i = *reader->next; i < object->slot_count; i++)
        if (object->slots[i].address == address) {
            *reader->next = i + 1;
            *word = object->slots[i].value;
            return true;
        }
    return false;
}

static void observe(const landing_map *layout, landing *one, const trace_object *definer)
{
    elf_query query = one->reference->query;
    query.real_only = one->call;
    one->symbol = definer ? elf_lookup(&layout->files[definer->number]->elf, &query) : NULL;
    one->definer = definer ? definer->number : 0;
    one->basis = one->symbol ? LANDING_OBSERVED : LANDING_UNKNOWN;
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
    const slot_reader reader = {{.read = read_slot}, layout->seen, object, &next};
    slots_entry slot;
    for (size_t cursor = 0; slots_next(&reader.memory, &file->elf, object->base, &cursor, &slot);) {
        const elf_reference *reference = bsearch(slot.symbol, references->items, references->count,
                                                 sizeof *reference, compare_with_reference);
        landing *one = reference ? &pairs[reference - references->items].by_use[slot.call] : NULL;
        if (!one || one->basis == LANDING_OBSERVED)
            continue;
        if (slot.unbound)
            one->basis = LANDING_UNCALLED;
        else if (slot.address)
            observe(layout, one, landing_map_find(layout, slot.address));
        else if (elf_symbol_is_weak(slot.symbol))
            one->basis = LANDING_UNKNOWN;
    }
}

/* A call names the definition, so the reference is found by its name. A pinned one names the
 * referrer's own entry, and only its value says where it leads. */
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

    landings all = {pairs->by_use, 0, 2 * references->count};
    for (size_t i = 0; i < references->count; i++) {
        const landing address = pairs[i].by_use[false], call = pairs[i].by_use[true];
        const unsigned uses = references->items[i].uses;
        const bool alike = address.basis == call.basis && address.symbol == call.symbol;
        if (uses != ELF_USE_CALL)
            all.items[all.count++] = address;
        if (uses == ELF_USE_CALL || ((uses & ELF_USE_CALL) && !alike))
            all.items[all.count++] = call;
    }
    return all;
}
