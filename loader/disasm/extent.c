#include "disasm/extent.h"

#include "disasm/limits.h"
#include "disasm/routine.h"

enum {
    WORD_BITS = 64,
    ENOUGH_USERS = 4 /* of one address; a constant such as "" may have thousands */
};

static void mark_start(code_extents *extents, uint64_t address)
{
    arena *memory = extents->view->memory;
    const uint64_t key = address / WORD_BITS;
    uint64_t *bits = map_get(&extents->starts, &key, sizeof key);
    if (!bits && (bits = ARENA_NEW(memory, uint64_t)))
        map_put(memory, &extents->starts, &key, sizeof key, bits);
    if (bits)
        *bits |= UINT64_C(1) << address % WORD_BITS;
}

static void mark_data(code_extents *extents, uint64_t address)
{
    if (code_view_segment(extents->view, address) && !code_view_is_code(extents->view, address))
        mark_start(extents, address);
}

static int compare_targets(const void *a, const void *b)
{
    const code_candidate *first = a, *second = b;
    return (first->target > second->target) - (first->target < second->target);
}

static void prepare(code_extents *extents)
{
    const code_view *view = extents->view;
    const elf_object *object = view->object;
    if (extents->ready)
        return;
    extents->ready = true;
    extents->sizes = code_sizes_read(view->memory, &object->image);
    VEC_EACH(reloc, &view->relocs) {
        if (reloc->kind == CODE_RELOC_ADDRESS)
            mark_data(extents, reloc->addend);
        if (reloc->slot)
            mark_start(extents, reloc->address);
    }
    for (size_t i = object->hash.first; i < object->hash.end; i++) {
        const Elf64_Sym *symbol = &object->symbols[i];
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT)
            mark_start(extents, symbol->st_value);
    }
    mark_start(extents, code_view_lists_end(view));
    uint64_t end = 0;
    for (size_t i = 0; i < object->image.segment_count; i++) {
        const Elf64_Phdr *segment = &object->image.segments[i];
        mark_start(extents, segment->p_vaddr);
        if (segment->p_type == PT_GNU_RELRO)
            mark_start(extents, segment->p_vaddr + segment->p_memsz);
        if (segment->p_type == PT_LOAD && segment->p_vaddr + segment->p_memsz > end)
            end = segment->p_vaddr + segment->p_memsz;
    }
    extents->sweep = (code_sweep){.sought = CODE_SEEK_ADDRESSES, .memory = view->memory};
    extents->sweep.high = end + view->architecture->slack;
    code_view_sweep(view, &extents->sweep);
    VEC_SORT(&extents->sweep.candidates, compare_targets);
}

/* A loop may begin with a pointer just before a table, or at the start of one whose first entry it
 * skips. So the pointer's next value is a start too, and the few bytes between stay in doubt. */
static void mark_step(code_extents *extents, const code_routine *routine, const code_step *step)
{
    enum {
        NEARBY = 32
    };
    const code_step *end = routine->steps.items + routine->steps.count;
    mark_data(extents, step->target - step->bias);
    if (step->bias)
        mark_data(extents, step->target);
    if (!extents->view->toc || step->use != CODE_USES_ADDRESS || step->bias)
        return;
    for (const code_step *next = step + 1; next < end && next < step + NEARBY; next++)
        if (next->use == CODE_USES_ADDRESS && !next->shape &&
            next->target - step->target <= CODE_MOST_BIAS) {
            mark_data(extents, next->target);
            return;
        }
}

static void scan_function(code_extents *extents, uint64_t site)
{
    code_view *view = extents->view;
    unwind_function function;
    if (!unwind_find(&view->unwind, site, &function) ||
        !map_add(view->memory, &extents->scanned, &function.start, sizeof function.start))
        return;
    arena scratch = {.is_brief = true};
    const code_routine routine = code_routine_read(&scratch, view, function);
    VEC_EACH(step, &routine.steps)
        if (step->shape && step->use >= CODE_USES_BYTES)
            mark_step(extents, &routine, step);
    arena_free(&scratch);
}

/* Returns a bit for each start that is known so far among the 64 addresses from `key` * 64. */
static uint64_t marks_in(const code_extents *extents, uint64_t key)
{
    const uint64_t *bits = map_get(&extents->starts, &key, sizeof key);
    return bits ? *bits : 0;
}

/* Whether a candidate names a known start, as several before it do. Leaving it undecoded can only
 * lose the start that its loop steps to, so that more bytes are compared, never fewer. */
static bool is_one_more_user(const code_extents *extents, size_t index)
{
    const code_candidate *user = &extents->sweep.candidates.items[index];
    return user->is_exact && index >= ENOUGH_USERS && user[-ENOUGH_USERS].target == user->target &&
           (marks_in(extents, user->target / WORD_BITS) >> user->target % WORD_BITS & 1);
}

/* Decodes each function that may name one of the 64 addresses from `key` * 64. */
static void scan_block(code_extents *extents, uint64_t key)
{
    code_view *view = extents->view;
    if (map_get(&extents->blocks, &key, sizeof key))
        return;
    const uint64_t slack = view->architecture->slack, start = key * WORD_BITS;
    const code_candidate *candidates = extents->sweep.candidates.items;
    const size_t count = extents->sweep.candidates.count;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (candidates[middle].target + slack < start)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && candidates[low].target < start + WORD_BITS + slack; low++) {
        if (!code_view_spend(view, 1))
            return;
        if (candidates[low].site && !is_one_more_user(extents, low))
            scan_function(extents, candidates[low].site);
        extents->sweep.candidates.items[low].site = 0;
    }
    map_add(view->memory, &extents->blocks, &key, sizeof key);
}

/* Returns a bit for each start of data among the 64 addresses from `key` * 64. */
static uint64_t starts_in(code_extents *extents, uint64_t key)
{
    scan_block(extents, key);
    return marks_in(extents, key);
}

static uint64_t least_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint64_t code_extent_size(code_extents *extents, uint64_t address)
{
    const Elf64_Phdr *segment = code_view_segment(extents->view, address);
    if (!segment)
        return 0;
    prepare(extents);
    const uint64_t most =
        least_of(segment->p_memsz - (address - segment->p_vaddr), CODE_MOST_TABLE_BYTES);
    const elf_range around = code_sizes_find(&extents->sizes, address);
    const uint64_t stated = around.size - (address - around.start);
    for (uint64_t size = stated ? stated : 1; size < most && code_view_spend(extents->view, 4);) {
        const uint64_t within = (address + size) % WORD_BITS;
        const uint64_t later = starts_in(extents, (address + size) / WORD_BITS) >> within;
        if (later)
            return least_of(size + (uint64_t)__builtin_ctzll(later), most);
        size += WORD_BITS - within;
    }
    return most;
}

elf_range code_extent_stated(code_extents *extents, uint64_t address)
{
    prepare(extents);
    return code_sizes_find(&extents->sizes, address);
}

uint64_t code_extent_before(code_extents *extents, uint64_t address, uint64_t ignored)
{
    const Elf64_Phdr *segment = code_view_segment(extents->view, address - 1);
    if (!segment)
        return 0;
    prepare(extents);
    const uint64_t most = least_of(address - segment->p_vaddr, CODE_MOST_TABLE_BYTES);
    for (uint64_t size = ignored + 1; size < most && code_view_spend(extents->view, 4);) {
        const uint64_t within = (address - size) % WORD_BITS;
        const uint64_t earlier = starts_in(extents, (address - size) / WORD_BITS)
                                 << (WORD_BITS - 1 - within);
        if (earlier)
            return least_of(size + (uint64_t)__builtin_clzll(earlier), most);
        size += within + 1;
    }
    return most;
}
