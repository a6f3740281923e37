#include "disasm/twin_data.h"

#include "disasm/limits.h"
#include "disasm/routine.h"

enum {
    WORD = 8,

    SHORTEST_QUOTED = 4, /* anything shorter may well be a number */
    MOST_QUOTED = 60
};

/* How many of the pieces on either side of a table may belong to it. */
static const int neighbours[] = {[TWIN_LOADED] = 0, [TWIN_PASSED] = 1, [TWIN_INDEXED] = 8};

/* Data that is being read. Past the end of `bytes` it is zero, as .bss is. */
typedef struct datum {
    twin_side *side;
    uint64_t address;
    elf_span bytes;
} datum;

/* A `size` of 0 means that the size is not known. */
static datum datum_at(twin_side *side, uint64_t address, uint64_t size)
{
    return (datum){side, address, code_view_bytes(&side->view, address, size ? size : UINT64_MAX)};
}

static datum datum_after(const datum *data, uint64_t offset)
{
    return datum_at(data->side, data->address + offset, 0);
}

static unsigned char byte_of(const datum *data, uint64_t offset)
{
    return offset < data->bytes.size ? data->bytes.bytes[offset] : 0;
}

/* Returns how far past `offset` the next relocated word is. */
static uint64_t distance_to_reloc(const datum *data, uint64_t offset, const code_reloc **reloc)
{
    *reloc = code_view_next_reloc(&data->side->view, data->address + offset);
    return *reloc ? (*reloc)->address - data->address - offset : UINT64_MAX;
}

static uint64_t text_size(const datum *data)
{
    return code_view_text_size(&data->side->view, data->address);
}

/* Returns the offset of the first difference, or `size`. With a `pairing`, follows pointers. */
static uint64_t first_difference(twin_pairing *pairing, const datum both[2], uint64_t size)
{
    const code_view *view = &both->side->view;
    const uint64_t stored = both[both[1].bytes.size > both[0].bytes.size].bytes.size;
    for (uint64_t offset = 0; offset < size && code_view_spend(view, 4); offset += WORD) {
        const code_reloc *relocs[2];
        const uint64_t first = distance_to_reloc(both, offset, relocs),
                       second = distance_to_reloc(both + 1, offset, relocs + 1);
        uint64_t plain = first < second ? first : second;
        plain = plain < size - offset ? plain : size - offset;
        const uint64_t end = offset + plain, start = offset;
        while (offset < end && offset < stored &&
               byte_of(both, offset) == byte_of(both + 1, offset))
            offset++;
        code_view_spend(view, (offset - start) / 4);
        if (offset < end && offset < stored)
            return offset;
        offset = end;
        if (offset == size || first != second)
            return offset;
        if (pairing)
            twin_require_relocs(pairing, relocs[0], relocs[1]);
    }
    return size;
}

static bool is_blank(const datum *data, uint64_t from, uint64_t to)
{
    const code_reloc *reloc;
    if (from < to && distance_to_reloc(data, from, &reloc) < to - from)
        return false;
    for (; from < to && from < data->bytes.size; from++)
        if (data->bytes.bytes[from])
            return false;
    return true;
}

static void report_difference(twin_pairing *pairing, const datum both[2], uint64_t offset)
{
    const uint64_t at[2] = {both[0].address + offset, both[1].address + offset};
    const uint64_t first = text_size(both), second = text_size(both + 1);
    if (first > SHORTEST_QUOTED && second > SHORTEST_QUOTED && offset < first)
        twin_conclude(pairing, TWIN_DIFFERENT,
                      "one has the string \"%.*s\" where the other has \"%.*s\"", MOST_QUOTED,
                      (const char *)both[0].bytes.bytes, MOST_QUOTED,
                      (const char *)both[1].bytes.bytes);
    else if (code_view_is_writable(&both->side->view, both->address))
        twin_conclude_at(pairing, TWIN_DIFFERENT, "variables start with different values", at);
    else
        twin_conclude_at(pairing, TWIN_DIFFERENT, "constants differ", at);
}

static bool compare_bytes(twin_pairing *pairing, const datum both[2], uint64_t size)
{
    const uint64_t offset = first_difference(pairing, both, size);
    if (offset < size)
        report_difference(pairing, both, offset);
    return offset == size;
}

static bool case_at(const datum *table, uint64_t offset, uint64_t *target)
{
    if (offset + 4 > table->bytes.size)
        return false;
    *target = table->address + code_extend_sign(code_word_at(table->bytes.bytes + offset), 32);
    return code_view_is_code(&table->side->view, *target);
}

/* Queues the cases of two jump tables, and returns how many bytes they took. A jump table holds the
 * distance from itself to each case. */
static uint64_t require_cases(twin_pairing *pairing, const datum both[2], uint64_t size)
{
    twin_pair pair = {.reach = TWIN_LABEL};
    uint64_t offset = 0;
    for (; offset + 4 <= size && case_at(both, offset, pair.at) &&
           case_at(both + 1, offset, pair.at + 1);
         offset += 4)
        twin_require(pairing, pair);
    return offset;
}

/* Other code may point into the middle of a table, which then looks like two. So if what follows is
 * laid out alike in both objects and yet differs, it may be the rest of this table. */
static void doubt_neighbours(twin_pairing *pairing, const datum both[2], uint64_t offset,
                             twin_handling handling)
{
    for (int i = 0; i < neighbours[handling]; i++) {
        const datum next[2] = {datum_after(both, offset), datum_after(both + 1, offset)};
        const uint64_t size = code_extent_size(&next[0].side->extents, next[0].address);
        uint64_t target;
        if (!size || size != code_extent_size(&next[1].side->extents, next[1].address) ||
            code_view_is_boundary(&next->side->view, next->address) || case_at(next, 0, &target) ||
            (text_size(next) > 2 && text_size(next + 1) > 2))
            return;
        if (first_difference(NULL, next, size) < size) {
            twin_conclude_at(pairing, TWIN_UNKNOWN,
                             "data differs just after a table whose end is not recorded",
                             (uint64_t[]){next[0].address, next[1].address});
            return;
        }
        offset += size;
    }
}

static bool is_stated(const datum *data)
{
    return code_extent_stated(&data->side->extents, data->address).size;
}

static bool compare_cases(twin_pairing *pairing, const datum both[2], uint64_t size)
{
    const uint64_t cases = require_cases(pairing, both, size);
    if (cases)
        compare_bytes(pairing, (datum[]){datum_after(both, cases), datum_after(both + 1, cases)},
                      size - cases);
    return cases;
}

static bool string_at(const datum *table, uint64_t offset, uint64_t size, uint64_t *target)
{
    if (offset + 4 > table->bytes.size)
        return false;
    const uint64_t distance = code_extend_sign(code_word_at(table->bytes.bytes + offset), 32);
    *target = table->address + distance;
    return distance >= size && code_view_spend(&table->side->view, 4) &&
           code_view_text_size(&table->side->view, *target) > 1;
}

/* Clang turns a table of strings into one of distances from the table to each. */
static bool compare_string_table(twin_pairing *pairing, const datum both[2], uint64_t size)
{
    twin_pair pair = {.reach = TWIN_BYTES};
    uint64_t end = 0;
    while (end + 4 <= size && string_at(both, end, size, pair.at) &&
           string_at(both + 1, end, size, pair.at + 1))
        end += 4;
    if (end < 8 || !is_blank(both, end, size) || !is_blank(both + 1, end, size))
        return false;
    for (uint64_t offset = 0; offset < end; offset += 4) {
        for (size_t i = 0; i < 2; i++)
            if (string_at(both + i, offset, size, pair.at + i))
                pair.size[0] = pair.size[1] = code_view_text_size(&both[i].side->view, pair.at[i]);
        twin_require(pairing, pair);
    }
    return true;
}

/* Returns the offset of what follows a string and its padding, or 0 if nothing does. */
static uint64_t offset_after_padding(const datum *data, uint64_t length, uint64_t size)
{
    while (length < size && is_blank(data, length, length + 1))
        length++;
    return length < size ? length : 0;
}

/* A compiler leaves constants behind that no code names, and those then seem to be part of the
 * string before them. The members of one struct would lie at the same offset in both objects. */
static bool is_string_before_stray(const datum both[2], const uint64_t sizes[2])
{
    enum {
        SHORTEST = 32,
        MOST_PADDING = 64
    };
    const uint64_t length = text_size(both);
    if (length < SHORTEST || is_stated(both) || is_stated(both + 1))
        return false;
    uint64_t next_offsets[2];
    for (size_t i = 0; i < 2; i++) {
        next_offsets[i] = offset_after_padding(
            both + i, length, sizes[i] < length + MOST_PADDING ? sizes[i] : length + MOST_PADDING);
        if (next_offsets[i] && (both[i].address + next_offsets[i]) % WORD)
            return false;
    }
    return next_offsets[0] != next_offsets[1];
}

static datum datum_before(const datum *data, uint64_t distance)
{
    return datum_at(data->side, data->address - distance, distance);
}

static bool differ_before(const datum both[2], uint64_t size)
{
    const datum earlier[2] = {datum_before(both, size), datum_before(both + 1, size)};
    return first_difference(NULL, earlier, size) < size;
}

/* Returns how many of the `distance` bytes before the data are left, once a string and padding are
 * taken from their start. */
static uint64_t unexplained_before(const datum *data, uint64_t distance)
{
    const datum earlier = datum_before(data, distance);
    const uint64_t length = text_size(&earlier);
    uint64_t offset = length > SHORTEST_QUOTED ? length : 0;
    while (offset < distance && code_view_spend(&data->side->view, 1) &&
           is_blank(&earlier, offset, offset + 1))
        offset++;
    return offset < distance ? distance - offset : 0;
}

/* Whether what comes before the data differs, and may be the first part of the same table: it is
 * laid out alike in both objects, or it ends alike. */
static bool may_differ_before(const datum both[2], twin_handling handling)
{
    datum at[2] = {both[0], both[1]};
    for (int i = 0; i < neighbours[handling]; i++) {
        uint64_t distances[2], left[2];
        for (size_t j = 0; j < 2; j++) {
            if (code_view_is_boundary(&at[j].side->view, at[j].address))
                return false;
            distances[j] = code_extent_before(&at[j].side->extents, at[j].address, 0);
            left[j] = unexplained_before(at + j, distances[j]);
        }
        if (distances[0] != distances[1]) {
            const datum last = datum_before(at, sizeof(uint32_t));
            return left[0] && left[1] &&
                   (left[0] == left[1] ? differ_before(at, left[0])
                                       : !is_blank(&last, 0, sizeof(uint32_t)) &&
                                             !differ_before(at, sizeof(uint32_t)));
        }
        const uint64_t size = left[left[1] > left[0]];
        if (differ_before(at, size))
            return true;
        if (size < distances[0])
            return false;
        at[0] = datum_before(at, size);
        at[1] = datum_before(at + 1, size);
    }
    return false;
}

/* Code may reach all of a table from a pointer into its middle. */
static void require_start(twin_pairing *pairing, const datum both[2], const twin_pair *pair)
{
    const elf_range stated[2] = {code_extent_stated(&both[0].side->extents, pair->at[0]),
                                 code_extent_stated(&both[1].side->extents, pair->at[1])};
    const size_t known = !stated[0].size;
    const uint64_t offset = pair->at[known] - stated[known].start;
    if (stated[known].size && (!stated[!known].size || pair->at[1] - stated[1].start == offset)) {
        if (offset)
            twin_require(pairing, (twin_pair){{pair->at[0] - offset, pair->at[1] - offset},
                                              {stated[known].size, stated[known].size},
                                              .reach = TWIN_BYTES});
    } else if (pairing->verdict.kind >= TWIN_STATEFUL && may_differ_before(both, pair->handling)) {
        twin_conclude_at(pairing, TWIN_UNKNOWN,
                         "data differs just before a table whose start is not recorded", pair->at);
        pairing->verdict.only_start = true;
    }
}

static void compare_unsized(twin_pairing *pairing, const datum both[2], const twin_pair *pair)
{
    const uint64_t sizes[2] = {code_extent_size(&both[0].side->extents, both[0].address),
                               code_extent_size(&both[1].side->extents, both[1].address)};
    const size_t longer = sizes[1] > sizes[0];
    const uint64_t common = sizes[!longer];
    if (common == CODE_MOST_TABLE_BYTES)
        twin_conclude_at(pairing, TWIN_UNKNOWN, "a table is too large to compare", pair->at);
    if ((pair->reach == TWIN_CASES && compare_cases(pairing, both, common)) ||
        (pair->handling == TWIN_INDEXED && compare_string_table(pairing, both, common)))
        return;

    if (pair->handling == TWIN_PASSED && is_string_before_stray(both, sizes)) {
        compare_bytes(pairing, both, text_size(both));
        return;
    }

    /* A linker lets one string be the end of another, so a string runs past the next start. */
    const uint64_t length = text_size(both + !longer);
    const bool is_text = length && is_blank(both + !longer, length, common);
    const bool is_string = is_text && pair->handling != TWIN_INDEXED;
    if (!compare_bytes(pairing, both, is_text && length > common ? length : common) ||
        (is_string && length > 2 && !is_stated(both) && !is_stated(both + 1)))
        return;
    require_start(pairing, both, pair);
    if (!is_string && !is_blank(both + longer, common, sizes[longer]) &&
        first_difference(NULL, both, sizes[longer]) < sizes[longer])
        twin_conclude_at(pairing, TWIN_UNKNOWN, "one table may be longer than the other", pair->at);
    else if (sizes[0] == sizes[1] && pair->reach != TWIN_CASES && !is_stated(both) &&
             !is_stated(both + 1))
        doubt_neighbours(pairing, both, common, pair->handling);
}

static void require_earlier(twin_pairing *pairing, const uint64_t at[2])
{
    const uint64_t first = code_extent_before(&pairing->sides[0]->extents, at[0], CODE_MOST_BIAS);
    const uint64_t second = code_extent_before(&pairing->sides[1]->extents, at[1], CODE_MOST_BIAS);
    const uint64_t size = first < second ? first : second;
    const datum both[2] = {datum_at(pairing->sides[0], at[0] - size, size),
                           datum_at(pairing->sides[1], at[1] - size, size)};
    if (!code_view_is_writable(&both->side->view, both->address) &&
        first_difference(NULL, both, size) < size)
        twin_conclude_at(pairing, TWIN_UNKNOWN,
                         "data differs before the end of a table whose start is not recorded", at);
    else if (size)
        twin_require(pairing,
                     (twin_pair){{at[0] - size, at[1] - size}, {size, size}, .reach = TWIN_BYTES});
}

/* Such a word is __dso_handle, which stands for its file, and is no part of what follows it. */
static bool is_own_address(const code_reloc *reloc)
{
    return reloc && reloc->kind == CODE_RELOC_ADDRESS && reloc->addend == reloc->address;
}

void twin_compare_data(twin_pairing *pairing, const twin_pair *pair)
{
    if (pair->reach == TWIN_EARLIER) {
        require_earlier(pairing, pair->at);
        return;
    }
    const code_view *first = &pairing->sides[0]->view, *second = &pairing->sides[1]->view;
    const datum both[2] = {datum_at(pairing->sides[0], pair->at[0], pair->size[0]),
                           datum_at(pairing->sides[1], pair->at[1], pair->size[1])};
    const code_reloc *a = code_view_reloc(first, pair->at[0]),
                     *b = code_view_reloc(second, pair->at[1]);
    if (a && b && (a->slot || b->slot) && pair->size[0] <= WORD) {
        twin_require_relocs(pairing, a, b);
        return;
    }
    if (!code_view_segment(first, pair->at[0]) || !code_view_segment(second, pair->at[1])) {
        /* The end of the last array is a sound address, with nothing at it. */
        if (!code_view_segment(first, pair->at[0] - 1) ||
            !code_view_segment(second, pair->at[1] - 1))
            twin_conclude_at(pairing, TWIN_UNKNOWN, "an address is outside the object", pair->at);
        return;
    }
    const bool writable =
        code_view_is_writable(first, pair->at[0]) || code_view_is_writable(second, pair->at[1]);
    if (writable)
        twin_conclude_at(pairing, TWIN_STATEFUL, "each has writable data of its own", pair->at);
    if (writable && ((!both[0].bytes.size && !both[1].bytes.size) || first->object->image.loaded ||
                     second->object->image.loaded))
        return;
    if (!writable && (!both[0].bytes.size || !both[1].bytes.size))
        twin_conclude_at(pairing, TWIN_UNKNOWN, "constants cannot be read", pair->at);
    else if (pair->reach == TWIN_BYTES)
        compare_bytes(pairing, both, pair->size[0]);
    else if (!writable || !is_own_address(a) || !is_own_address(b))
        compare_unsized(pairing, both, pair);
}
