#include "disasm/calls.h"

#include "disasm/dataflow.h"
#include "disasm/limits.h"
#include "elf/symbols.h"

#include <inttypes.h>

enum {
    MOST_STUB_BYTES = 16 /* before the instruction that loads the slot */
};

typedef struct call_search {
    code_view view;
    calls_query query;
    calls_result result;
    map decoded; /* the functions that were decoded, by their start */
} call_search;

static void note_gap(call_search *search, const char *what, uint64_t address)
{
    if (!search->result.gap)
        search->result.gap = text_format(search->view.memory, "%s at %#" PRIx64, what, address);
}

static bool is_wanted(const call_search *search, const code_reloc *reloc)
{
    return reloc && reloc->symbol &&
           !strcmp(elf_symbol_name(search->view.object, reloc->symbol), search->query.function);
}

static bool holds_wanted(const call_search *search, const code_value *value)
{
    for (size_t i = 0; value && i < value->count; i++)
        if (value->kinds[i] == CODE_IS_LOADED &&
            is_wanted(search, code_view_reloc(&search->view, value->numbers[i])))
            return true;
    return false;
}

static const char *string_in(const code_view *view, const code_value *value)
{
    if (code_value_is(value, CODE_IS_LOADED) && !code_view_is_writable(view, value->numbers[0])) {
        const code_reloc *reloc = code_view_reloc(view, value->numbers[0]);
        return reloc && reloc->kind == CODE_RELOC_ADDRESS ? code_view_string(view, reloc->addend)
                                                          : NULL;
    }
    const bool absolute = view->object->image.fixed_address && code_value_is(value, CODE_IS_NUMBER);
    return absolute || code_value_is(value, CODE_IS_ADDRESS)
               ? code_view_string(view, value->numbers[0])
               : NULL;
}

static void add_site(call_search *search, uint64_t address, const code_operands *operands)
{
    const code_value *integer = operands->watched[0], *string = operands->watched[1];
    calls_site site = {
        .address = address,
        .constant = integer && !integer->has_unknown,
        .null_string = code_value_is(string, CODE_IS_NUMBER) && !string->numbers[0],
    };
    site.string = site.null_string ? NULL : string_in(&search->view, string);
    for (size_t i = 0; integer && i < integer->count; i++) {
        if (integer->kinds[i] == CODE_IS_NUMBER)
            VEC_PUSH(search->view.memory, &site.values, (uint32_t)integer->numbers[i]);
        else
            site.constant = false;
    }
    VEC_PUSH(search->view.memory, &search->result.sites, site);
}

/* A compiler moves unlikely code out of a function, and that may jump back with other values. */
static void find_entries(call_search *search, arena *scratch, const code_listing *listing,
                         code_dataflow_request *request)
{
    map parts = {0};
    VEC_EACH(at, &listing->instructions) {
        unwind_function part;
        if (at->flow == CODE_CALL || !at->target || code_listing_holds(listing, at->target) ||
            code_stub_slot(&search->view, at->target) ||
            !unwind_find(&search->view.unwind, at->target, &part) ||
            !map_add(scratch, &parts, &part.start, sizeof part.start))
            continue;
        const code_listing cold = code_listing_read(scratch, &search->view, part);
        VEC_EACH(back, &cold.instructions)
            if (back->flow != CODE_CALL && code_listing_holds(listing, back->target))
                VEC_PUSH(scratch, &request->entries, back->target);
    }
}

static void read_calls(call_search *search, arena *scratch, const code_listing *listing)
{
    const code_place *arguments = search->view.architecture->arguments;
    code_dataflow_request request = {.watched = {arguments[search->query.integer_argument],
                                                 arguments[search->query.string_argument]}};
    find_entries(search, scratch, listing, &request);
    const code_operands *operands_at = code_dataflow_run(scratch, &search->view, listing, &request);
    const size_t before = search->result.sites.count;
    uint64_t loaded_at = 0;
    for (size_t i = 0; operands_at && i < listing->instructions.count; i++) {
        const code_instruction *at = &listing->instructions.items[i];
        const bool through_slot = holds_wanted(search, operands_at[i].from);
        if (at->flow == CODE_NEXT)
            loaded_at = through_slot ? at->address : loaded_at;
        else if (at->target ? is_wanted(search, code_stub_slot(&search->view, at->target))
                            : through_slot)
            add_site(search, at->address, operands_at + i);
    }
    if (loaded_at && search->result.sites.count == before)
        note_gap(search, "the function's address is taken", loaded_at);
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

static void read_function(call_search *search, uint64_t site)
{
    unwind_function function;
    if (!unwind_find(&search->view.unwind, site, &function) &&
        !exported_around(&search->view, site, &function)) {
        if (code_view_is_code(&search->view, site) || !search->view.unwind.count)
            note_gap(search, "no unwind table covers the code", site);
        return;
    }
    if (!map_add(search->view.memory, &search->decoded, &function.start, sizeof function.start))
        return;
    arena scratch = {.is_brief = true};
    const code_listing listing = code_listing_read(&scratch, &search->view, function);
    if (!listing.failure)
        read_calls(search, &scratch, &listing);
    else if (!search->result.gap)
        search->result.gap = listing.failure;
    search->view.memory->failed |= scratch.failed;
    arena_free(&scratch);
}

static code_sweep sweep_for(call_search *search, code_sought sought, uint64_t low, uint64_t high)
{
    code_sweep sweep = {.sought = sought, .low = low, .high = high, .memory = search->view.memory};
    if (!code_view_sweep(&search->view, &sweep))
        note_gap(search, "too much code refers to the function", low);
    return sweep;
}

/* Reads the callers of the stub that loads the slot at `site`; returns false if `site` is in no
 * stub. A function that only passes its arguments on is a stub too. */
static bool read_stub_callers(call_search *search, const code_reloc *slot, uint64_t site)
{
    const uint64_t stride = search->view.architecture->width ? search->view.architecture->width : 1;
    uint64_t first = 0;
    for (uint64_t back = 0; back <= MOST_STUB_BYTES && back <= site; back += stride)
        if (code_stub_slot(&search->view, site - back) == slot)
            first = site - back;
    if (!first)
        return false;
    const code_sweep callers = sweep_for(search, CODE_SEEK_BRANCHES, first, site + 1);
    VEC_EACH(candidate, &callers.candidates)
        if (code_stub_slot(&search->view, candidate->target) == slot)
            read_function(search, candidate->site);
    return true;
}

/* A tail call through the GOT looks like a stub, but is itself a call. */
static bool is_in_plt(call_search *search, const code_reloc *slot, uint64_t site)
{
    unwind_function function;
    return slot->type == search->view.object->image.arch->plt_relocation ||
           (!exported_around(&search->view, site, &function) &&
            (!unwind_find(&search->view.unwind, site, &function) ||
             code_stub_slot(&search->view, function.start)));
}

static void read_users(call_search *search, const code_reloc *slot)
{
    const code_sweep loads = sweep_for(search, CODE_SEEK_LOADS, slot->address, slot->address + 1);
    VEC_EACH(candidate, &loads.candidates)
        if (code_view_spend(&search->view, 1) &&
            !(read_stub_callers(search, slot, candidate->site) &&
              is_in_plt(search, slot, candidate->site)))
            read_function(search, candidate->site);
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
    call_search search = {.query = query};
    uint64_t work = CODE_MOST_QUESTION_WORK;
    if (!imports(object, query.function) ||
        !code_view_read(memory, object, &work, &search.view, &search.result.gap))
        return search.result;
    code_decoder *decoder = code_decoder_open(memory, search.view.architecture, &search.result.gap);
    if (!decoder)
        return search.result;
    code_view_attach(&search.view, decoder);
    VEC_EACH(reloc, &search.view.relocs) {
        if (!is_wanted(&search, reloc) || !code_view_spend(&search.view, 1))
            continue;
        if (!reloc->slot)
            note_gap(&search, "the function's address is kept", reloc->address);
        read_users(&search, reloc);
    }
    code_decoder_close(decoder);
    if (!work)
        search.result.gap = "there is too much code, or part of the file cannot be read";
    VEC_SORT(&search.result.sites, compare_sites);
    return search.result;
}
