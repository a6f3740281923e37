#include "disasm/unwind.h"

#include "disasm/window.h"

#include <string.h>

/* How an address is stored: a form in the low bits, and what it is relative to in the high ones. */
enum {
    FORM_ULEB = 0x01,
    FORM_SIGNED = 0x08,
    FORM_SLEB = 0x09,
    FORM_INT32 = 0x0b,
    FORM_MASK = 0x0f,
    FROM_HERE = 0x10,
    FROM_INDEX = 0x30,
    INDIRECT = 0x80,
    OMITTED = 0xff
};

enum {
    MOST_REGIONS = 1 << 14,
    MOST_ACTIONS = 1 << 16,
    MOST_TYPES = 1 << 10
};

/* A position in the image. Past the end, a cursor reads zeroes and stays `broken`. */
typedef struct cursor {
    elf_span rest;
    uint64_t address;
    bool broken;
} cursor;

static cursor cursor_at(const elf_image *image, uint64_t address)
{
    return (cursor){.rest = code_window(image, address, CODE_WINDOW_BYTES), .address = address};
}

static uint64_t take_fixed(cursor *at, size_t size)
{
    uint64_t value = 0;
    if (at->rest.size < size) {
        at->broken = true;
        return 0;
    }
    memcpy(&value, at->rest.bytes, size);
    at->rest = (elf_span){at->rest.bytes + size, at->rest.size - size};
    at->address += size;
    return value;
}

static uint64_t take_number(cursor *at, unsigned form)
{
    static const uint8_t sizes[8] = {8, 0, 2, 4, 8};
    uint64_t value = 0;
    unsigned bits = 8U * sizes[form & 7];
    if ((form & 7) == FORM_ULEB) {
        for (uint64_t byte = 0x80; byte & 0x80 && bits < 64; bits += 7) {
            byte = take_fixed(at, 1);
            value |= (byte & 0x7f) << bits;
        }
    } else if (bits) {
        value = take_fixed(at, bits / 8);
    } else {
        at->broken = true;
        return 0;
    }
    const bool negative = form & FORM_SIGNED && bits < 64 && value >> (bits - 1);
    return negative ? value | UINT64_MAX << bits : value;
}

static uint64_t take_address(cursor *at, unsigned encoding)
{
    const uint64_t here = at->address, value = take_number(at, encoding & FORM_MASK);
    const unsigned origin = encoding & ~(unsigned)(FORM_MASK | INDIRECT);
    at->broken |= origin && origin != FROM_HERE;
    return value && origin ? here + value : value;
}

unwind_index unwind_index_read(const elf_image *image)
{
    unwind_index index = {.image = image};
    const Elf64_Phdr *segment = elf_image_segment(image, PT_GNU_EH_FRAME);
    if (!segment)
        return index;
    cursor at = cursor_at(image, segment->p_vaddr);
    const uint64_t header = take_fixed(&at, 4);
    take_address(&at, header >> 8 & 0xff);
    const uint64_t count = take_address(&at, header >> 16 & 0xff);
    if (at.broken || (header & 0xff) != 1 || header >> 24 != (FROM_INDEX | FORM_INT32))
        return index;
    const elf_span table = elf_image_part(image, at.address, count * 8);
    return count > table.size / 8 ? index
                                  : (unwind_index){image, segment->p_vaddr, table.bytes, count};
}

static uint64_t table_entry(const unwind_index *index, size_t position)
{
    int32_t offset;
    memcpy(&offset, index->table + position * sizeof offset, sizeof offset);
    return index->address + (uint64_t)(int64_t)offset;
}

uint64_t unwind_start(const unwind_index *index, size_t position)
{
    return table_entry(index, position * 2);
}

size_t unwind_rank(const unwind_index *index, uint64_t address)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (unwind_start(index, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct encodings {
    unsigned function, handlers;
} encodings;

/* Reads the encodings from a CIE, the entry that several functions' FDEs share. */
static bool read_cie(cursor at, encodings *found)
{
    *found = (encodings){.handlers = OMITTED};
    take_fixed(&at, 8);
    const uint64_t version = take_fixed(&at, 1);
    char letters[8];
    size_t count = 0;
    while (count < sizeof letters && (letters[count] = (char)take_fixed(&at, 1)))
        count++;
    if (count == sizeof letters || (count && letters[0] != 'z'))
        return false;
    take_number(&at, FORM_ULEB);
    take_number(&at, FORM_SLEB);
    (void)(version == 1 ? take_fixed(&at, 1) : take_number(&at, FORM_ULEB));
    for (size_t i = 0; i < count; i++) {
        if (letters[i] == 'z')
            take_number(&at, FORM_ULEB);
        else if (letters[i] == 'R')
            found->function = (unsigned)take_fixed(&at, 1);
        else if (letters[i] == 'L')
            found->handlers = (unsigned)take_fixed(&at, 1);
        else if (letters[i] == 'P')
            take_address(&at, (unsigned)take_fixed(&at, 1));
    }
    return !at.broken;
}

bool unwind_find(const unwind_index *index, uint64_t address, unwind_function *function)
{
    const size_t rank = unwind_rank(index, address);
    if (!rank)
        return false;
    cursor at = cursor_at(index->image, table_entry(index, rank * 2 - 1) + 4);
    const uint64_t here = at.address;
    encodings used;
    if (!read_cie(cursor_at(index->image, here - take_fixed(&at, 4)), &used))
        return false;
    *function = (unwind_function){.start = take_address(&at, used.function)};
    function->end = function->start + take_number(&at, used.function & FORM_MASK);
    if (used.handlers != OMITTED && take_number(&at, FORM_ULEB))
        function->handlers = take_address(&at, used.handlers);
    return !at.broken && function->start <= address && address < function->end;
}

/* Nothing states the size of the action table or the number of types: following each region's
 * chain of actions finds both. An exception specification has a negative number, and is left out.
 */
static bool measure_actions(const elf_image *image, uint64_t table, unwind_handlers *handlers,
                            uint64_t *type_count)
{
    size_t room = MOST_ACTIONS;
    const elf_span rest = cursor_at(image, table).rest;
    handlers->actions = (elf_span){rest.bytes, 0};
    VEC_EACH(region, &handlers->regions) {
        for (uint64_t next = region->action ? table + region->action - 1 : 0; next;) {
            cursor at = cursor_at(image, next);
            const int64_t type = (int64_t)take_number(&at, FORM_SLEB);
            const uint64_t link = at.address, distance = take_number(&at, FORM_SLEB);
            if (at.broken || !room-- || at.address - table > rest.size)
                return false;
            if (type > 0 && (uint64_t)type > *type_count)
                *type_count = (uint64_t)type;
            if (at.address - table > handlers->actions.size)
                handlers->actions.size = at.address - table;
            next = distance ? link + distance : 0;
        }
    }
    return *type_count <= MOST_TYPES;
}

bool unwind_read_handlers(arena *memory, const elf_image *image, const unwind_function *function,
                          unwind_handlers *handlers)
{
    *handlers = (unwind_handlers){0};
    if (!function->handlers)
        return true;
    cursor at = cursor_at(image, function->handlers);
    if (take_fixed(&at, 1) != OMITTED)
        return false;
    const unsigned type_encoding = (unsigned)take_fixed(&at, 1);
    uint64_t types_end = type_encoding == OMITTED ? 0 : take_number(&at, FORM_ULEB);
    types_end += at.address;
    const unsigned form = (unsigned)take_fixed(&at, 1);
    uint64_t actions = take_number(&at, FORM_ULEB), type_count = 0;
    for (actions += at.address; at.address < actions;) {
        unwind_region region = {.start = function->start + take_number(&at, form)};
        region.end = region.start + take_number(&at, form);
        region.pad = take_number(&at, form);
        region.pad += region.pad ? function->start : 0;
        region.action = take_number(&at, FORM_ULEB);
        if (at.broken || handlers->regions.count == MOST_REGIONS ||
            !VEC_PUSH(memory, &handlers->regions, region))
            return false;
    }
    if (at.broken || !measure_actions(image, actions, handlers, &type_count))
        return false;
    const uint64_t size = (type_encoding & 7) == (FORM_INT32 & 7) ? 4 : 8;
    for (uint64_t i = 1; i <= type_count; i++) {
        at = cursor_at(image, types_end - i * size);
        const uint64_t type = take_address(&at, type_encoding);
        if (at.broken || !VEC_PUSH(memory, &handlers->types, type))
            return false;
    }
    return true;
}
