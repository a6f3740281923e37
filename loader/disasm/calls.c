#include "disasm/calls.h"

#include "disasm/dataflow.h"
#include "disasm/limits.h"
#include "elf/symbols.h"

#include <inttypes.h>

enum {
    MOST_STUB_BYTES = 16 /* before the instruction that loads the slot */
};

typedef struct finder {
    code_view view;
    calls_query query;
    calls_result result;
    map read; /* the functions that were, by their start */
} finder;

static void note_gap(finder *find, const char *what, uint64_t address)
{
    if (!find->result.gap)
        find->result.gap = text_format(find->view.memory, "%s at %#" PRIx64, what, address);
}

static bool is_wanted(const finder *find, const code_link *link)
{
    return link && link->symbol &&
           !strcmp(elf_symbol_name(find->view.object, link->symbol), find->query.function);
}

static bool holds_wanted(const finder *find, const code_value *value)
{
    for (size_t i = 0; value && i < value->count; i++)
        if (value->sorts[i] == CODE_IS_LOADED &&
            is_wanted(find, code_view_link(&find->view, value->numbers[i])))
            return true;
    return false;
}

static const char *string_in(const code_view *view, const code_value *value)
{
    if (code_value_is(value, CODE_IS_LOADED) && !code_view_is_writable(view, value->numbers[0])) {
        const code_link *link = code_view_link(view, value->numbers[0]);
        return link && link->kind == CODE_LINK_ADDRESS ? code_view_string(view, link->addend)
                                                       : NULL;
    }
    const bool absolute = view->object->image.fixed_address && code_value_is(value, CODE_IS_NUMBER);
    return absolute || code_value_is(value, CODE_IS_ADDRESS)
               ? code_view_string(view, value->numbers[0])
               : NULL;
}

static void add_site(finder *find, uint64_t address, const code_moment *moment)
{
    const code_value *integer = moment->watched[0], *string = moment->watched[1];
    calls_site site = {
        .address = address,
        .constant = integer && !integer->open,
        .null_string = code_value_is(string, CODE_IS_NUMBER) && !string->numbers[0],
    };
    site.string = site.null_string ? NULL : string_in(&find->view, string);
    for (size_t i = 0; integer && i < integer->count; i++) {
        if (integer->sorts[i] == CODE_IS_NUMBER)
            VEC_PUSH(find->view.memory, &site.values, (uint32_t)integer->numbers[i]);
        else
            site.constant = false;
    }
    find->result.not_constant += !site.constant;
    VEC_PUSH(find->view.memory, &find->result.sites, site);
}

/* A compiler moves unlikely code out of a function, and that may jump back with other values. */
static void find_entries(finder *find, arena *scratch, const code_listing *listing,
                         code_trace_request *request)
{
    map parts = {0};
    VEC_EACH(at, &listing->instructions) {
        unwind_function part;
        if (at->flow == CODE_CALL || !at->target || code_listing_holds(listing, at->target) ||
            code_stub_slot(&find->view, at->target) ||
            !unwind_find(&find->view.unwind, at->target, &part) ||
            !map_add(scratch, &parts, &part.start, sizeof part.start))
            continue;
        const code_listing cold = code_listing_read(scratch, &find->view, part);
        VEC_EACH(back, &cold.instructions)
            if (back->flow != CODE_CALL && code_listing_holds(listing, back->target))
                VEC_PUSH(scratch, &request->entries, back->target);
    }
}

static void read_calls(finder *find, arena *scratch, const code_listing *listing)
{
    const code_place *arguments = find->view.architecture->arguments;
    code_trace_request request = {.watched = {arguments[find->query.integer_argument],
                                              arguments[find->query.string_argument]}};
    find_entries(find, scratch, listing, &request);
    const code_moment *moments = code_trace(scratch, &find->view, listing, &request);
    const size_t before = find->result.sites.count;
    uint64_t loaded_at = 0;
    for (size_t i = 0; moments && i < listing->instructions.count; i++) {
        const code_instruction *at = &listing->instructions.items[i];
        const bool through_slot = holds_wanted(find, moments[i].from);
        if (at->flow == CODE_NEXT)
            loaded_at = through_slot ? at->address : loaded_at;
        else if (at->target ? is_wanted(find, code_stub_slot(&find->view, at->target))
                            : through_slot)
            add_site(find, at->address, moments + i);
    }
    if (loaded_at && find->result.sites.count == before)
        note_gap(find, "the function's address is taken", loaded_at);
}

static bool exported_around(const code_view *view, uint64_t address, unwind_function *function)
{
    const elf_object *object = view->object;
    if (!code_view_spend(view, (object->hash.end - object->hash.first) / 8))
        return false;
    for (size_t i = object->hash.first; i < object->hash.end; i++) {
        const Elf64_Sym *symbol = &object->symbols[i];
        if (elf_symbol_is_code(symbol) && address - symbol->st_value < symbol->st_size) {
            *function = (unwind_function){.start = symbol->st_value,
                                          .end = symbol->st_value + symbol->st_size};
            return true;
        }
    }
    return false;
}

static void read_function(finder *find, uint64_t site)
{
    unwind_function function;
    if (!unwind_find(&find->view.unwind, site, &function) &&
        !exported_around(&find->view, site, &function)) {
        if (code_view_is_code(&find->view, site) || !find->view.unwind.count)
            note_gap(find, "no unwind table covers the code", site);
        return;
    }
    if (!map_add(find->view.memory, &find->read, &function.start, sizeof function.start))
        return;
    arena scratch = {0};
    const code_listing listing = code_listing_read(&scratch, &find->view, function);
    if (!listing.defect)
        read_calls(find, &scratch, &listing);
    else if (!find->result.gap)
        find->result.gap = listing.defect;
    find->view.memory->failed |= scratch.failed;
    arena_free(&scratch);
}

static code_sweep sweep_for(finder *find, code_sought sought, uint64_t low, uint64_t high)
{
    code_sweep sweep = {.sought = sought, .low = low, .high = high, .memory = find->view.memory};
    if (!code_view_sweep(&find->view, &sweep))
        note_gap(find, "too much code refers to the function", low);
    return sweep;
}

/* If the load of the slot at `site` is part of a stub, reads the stub's callers and says so. A
 * function that only passes its arguments on is a stub too. */
static bool read_stub_callers(finder *find, const code_link *slot, uint64_t site)
{
    const uint64_t stride = find->view.architecture->width ? find->view.architecture->width : 1;
    uint64_t first = 0;
    for (uint64_t back = 0; back <= MOST_STUB_BYTES && back <= site; back += stride)
        if (code_stub_slot(&find->view, site - back) == slot)
            first = site - back;
    if (!first)
        return false;
    const code_sweep callers = sweep_for(find, CODE_SEEK_BRANCHES, first, site + 1);
    VEC_EACH(guess, &callers.guesses)
        if (code_stub_slot(&find->view, guess->target) == slot)
            read_function(find, guess->site);
    return true;
}

/* A tail call through the GOT looks like a stub, but is itself a call. */
static bool is_in_plt(finder *find, const code_link *slot, uint64_t site)
{
    unwind_function function;
    return slot->type == find->view.object->image.arch->plt_relocation ||
           (!exported_around(&find->view, site, &function) &&
            (!unwind_find(&find->view.unwind, site, &function) ||
             code_stub_slot(&find->view, function.start)));
}

static void read_users(finder *find, const code_link *slot)
{
    const code_sweep loads = sweep_for(find, CODE_SEEK_LOADS, slot->address, slot->address + 1);
    VEC_EACH(guess, &loads.guesses)
        if (code_view_spend(&find->view, 1) &&
            !(read_stub_callers(find, slot, guess->site) && is_in_plt(find, slot, guess->site)))
            read_function(find, guess->site);
}

static bool imports(const elf_object *object, const char *name)
{
    for (size_t t = 0; t < COUNT_OF(object->relocations); t++)
        for (size_t i = 0; i < object->relocations[t].count; i++) {
            const size_t index = ELF64_R_SYM(object->relocations[t].items[i].r_info);
            if (index < object->symbol_room &&
                !strcmp(elf_symbol_name(object, &object->symbols[index]), name))
                return true;
        }
    return false;
}

static int compare_sites(const void *a, const void *b)
{
    const calls_site *first = a, *second = b;
    return (first->address > second->address) - (first->address < second->address);
}

calls_result calls_find(arena *memory, const elf_object *object, calls_query query)
{
    finder find = {.query = query};
    uint64_t work = CODE_MOST_QUESTION_WORK;
    if (!imports(object, query.function) ||
        !code_view_read(memory, object, &work, &find.view, &find.result.gap))
        return find.result;
    code_decoder *decoder = code_decoder_open(memory, find.view.architecture, &find.result.gap);
    if (!decoder)
        return find.result;
    code_view_attach(&find.view, decoder);
    VEC_EACH(link, &find.view.links) {
        if (!is_wanted(&find, link) || !code_view_spend(&find.view, 1))
            continue;
        if (!link->slot)
            note_gap(&find, "the function's address is kept", link->address);
        read_users(&find, link);
    }
    code_decoder_close(decoder);
    if (!work)
        find.result.gap = "there is too much code, or part of the file cannot be read";
    VEC_SORT(&find.result.sites, compare_sites);
    return find.result;
}
