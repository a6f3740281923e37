#include "disasm/disassembly.h"

#include "disasm/limits.h"
#include "elf/symbols.h"

#include <inttypes.h>

enum {
    MOST_STUB_INSTRUCTIONS = 8,
    NEAR_BYTES = 4096 /* with no unwind tables, a jump further than this leaves the function */
};

/* A stub builds the slot's address in scratch registers, loads from it and jumps. */
static const code_reloc *follow_stub(const code_view *view, uint64_t address)
{
    const code_architecture *architecture = view->architecture;
    uint64_t held[CODE_NOWHERE + 1] = {0}, loaded[CODE_NOWHERE + 1] = {0};
    if (code_is_register(architecture->toc))
        held[architecture->toc] = view->toc;
    code_instruction at;
    for (int i = 0; i < MOST_STUB_INSTRUCTIONS && code_view_decode(view, address, &at); i++) {
        address += at.size;
        if (at.operation == CODE_PADDING)
            continue;
        const bool has_base = at.access.base == CODE_PC || held[at.access.base];
        loaded[CODE_MEMORY] = has_base ? held[at.access.base] + (uint64_t)at.access.offset : 0;
        if (at.flow == CODE_JUMP && loaded[at.from]) {
            const code_reloc *reloc = code_view_reloc(view, loaded[at.from]);
            return reloc && reloc->slot ? reloc : NULL;
        }
        if (at.flow != CODE_NEXT || at.written & ~architecture->scratch || !code_is_register(at.to))
            return NULL;
        const bool adds = at.operation == CODE_ADD && at.other == CODE_NUMBER && held[at.from];
        held[at.to] = at.operation == CODE_PAGE ? at.number : adds ? held[at.from] + at.number : 0;
        loaded[at.to] = at.operation == CODE_COPY ? loaded[at.from] : 0;
    }
    return NULL;
}

const code_reloc *code_stub_slot(code_view *view, uint64_t address)
{
    const code_reloc **cached = map_get(&view->stubs, &address, sizeof address);
    if (cached)
        return *cached;
    const code_reloc *slot = follow_stub(view, address);
    if (code_view_spend(view, 1) && (cached = ARENA_NEW(view->memory, const code_reloc *))) {
        *cached = slot;
        map_put(view->memory, &view->stubs, &address, sizeof address, cached);
    }
    return slot;
}

static bool never_returns(code_view *view, const code_instruction *call)
{
    static const char *const names[] = {
        "abort",          "exit",        "_exit",         "__assert_fail",  "__stack_chk_fail",
        "__chk_fail",     "longjmp",     "siglongjmp",    "__longjmp_chk",  "pthread_exit",
        "_Unwind_Resume", "__cxa_throw", "__cxa_rethrow", "__cxa_bad_cast", "_ZSt9terminatev"};
    const code_reloc *slot = call->target ? code_stub_slot(view, call->target)
                             : call->access.base == CODE_PC
                                 ? code_view_reloc(view, (uint64_t)call->access.offset)
                                 : NULL;
    if (!slot || !slot->symbol)
        return false;
    const char *name = elf_symbol_name(view->object, slot->symbol);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i]))
            return true;
    /* std::__throw_length_error and its kin. */
    return !strncmp(name, "_ZSt", 4) && strnlen(name, 6) == 6 && !strncmp(name + 6, "__throw_", 8);
}

static bool fail_at(const code_view *view, code_listing *listing, const char *what,
                    uint64_t address)
{
    listing->failure = text_format(view->memory, "%s at %#" PRIx64, what, address);
    return false;
}

static bool add_instruction(arena *scratch, code_view *view, code_listing *listing,
                            uint64_t address)
{
    code_instruction next;
    if (listing->instructions.count >= CODE_MOST_FUNCTION_INSTRUCTIONS)
        return fail_at(view, listing, "a function is too long to follow,", listing->function.start);
    if (!code_view_decode(view, address, &next))
        return fail_at(view, listing, "Capstone does not know the instruction", address);
    next.text = text_copy(scratch, next.text);
    if (code_is_register(view->architecture->toc) &&
        next.written & CODE_BIT(view->architecture->toc)) {
        const uint64_t start = listing->function.start;
        if (address - start >= 2U * (uint64_t)next.size ||
            code_view_toc_at(view, start) != view->toc)
            return fail_at(view, listing, "a second TOC is used", address);
        next.operation = CODE_PADDING;
    }
    if (!VEC_PUSH(scratch, &listing->instructions, next))
        return false;
    if (next.flow != CODE_CALL || !never_returns(view, &next))
        return true;
    /* The added stop shares the call's address, so that no branch lands on it. */
    next = (code_instruction){
        .address = address, .flow = CODE_STOP, .operation = CODE_PADDING, .text = ""};
    return VEC_PUSH(scratch, &listing->instructions, next);
}

/* Returns the address at which code with no unwind entry must end, at the latest. */
static uint64_t next_function(const code_view *view, uint64_t address)
{
    unwind_function around;
    if (unwind_find(&view->unwind, address, &around))
        return around.end;
    const size_t rank = unwind_rank(&view->unwind, address);
    return rank < view->unwind.count ? unwind_start(&view->unwind, rank) : UINT64_MAX;
}

static bool read_instructions(arena *scratch, code_view *view, code_listing *listing)
{
    unwind_function *function = &listing->function;
    const bool sized = function->end;
    const uint64_t limit = sized ? function->end : next_function(view, function->start);
    uint64_t address = function->start, furthest = address;
    while (address < limit) {
        const size_t index = listing->instructions.count;
        if (!add_instruction(scratch, view, listing, address))
            return false;
        const code_instruction *added = &listing->instructions.items[index];
        const code_flow flow = listing->instructions.items[listing->instructions.count - 1].flow;
        address += added->size;
        if (sized)
            continue;
        if (added->flow != CODE_CALL && added->target > furthest && added->target < limit &&
            added->target - address < NEAR_BYTES)
            furthest = added->target;
        if (address > furthest && (flow == CODE_JUMP || flow == CODE_STOP))
            break;
    }
    function->end = address;
    return listing->instructions.count;
}

code_listing code_listing_read(arena *scratch, code_view *view, unwind_function function)
{
    code_listing listing = {.function = function};
    if (!read_instructions(scratch, view, &listing) || scratch->failed) {
        if (!listing.failure)
            fail_at(view, &listing, "there is no code", function.start);
    } else if (!unwind_read_handlers(scratch, &view->object->image, &function, &listing.handlers)) {
        fail_at(view, &listing, "an exception table cannot be read,", function.handlers);
    }
    if (function.handlers)
        code_view_spend(view, (listing.handlers.regions.count + listing.handlers.types.count) * 8 +
                                  listing.handlers.actions.size + (listing.failure ? 1 << 16 : 0));
    view->memory->failed |= scratch->failed;
    return listing;
}

size_t code_listing_index(const code_listing *listing, uint64_t address)
{
    const code_instruction *items = listing->instructions.items;
    const size_t count = listing->instructions.count;
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && items[low].address == address ? low : count;
}
