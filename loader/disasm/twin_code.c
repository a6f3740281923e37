#include "disasm/twin_code.h"

#include "disasm/disassembly.h"
#include "disasm/routine.h"

#include <inttypes.h>

static const code_routine *routine_of(twin_side *side, unwind_function function)
{
    arena *memory = side->view.memory;
    code_routine *routine = map_get(&side->routines, &function, sizeof function);
    if (routine || !(routine = ARENA_NEW(memory, code_routine)))
        return routine;
    *routine = code_routine_read(memory, &side->view, function);
    if (!code_view_spend(&side->view, 1))
        return NULL;
    map_put(memory, &side->routines, &function, sizeof function, routine);
    return routine;
}

/* Returns the routine around an address. A linker gives all of its stubs one unwind entry, so a
 * call into the middle of an entry starts a routine of its own. */
static const code_routine *routine_at(twin_side *side, uint64_t address, uint64_t size, bool called)
{
    enum {
        LOCAL_ENTRY = 8
    };
    const uint64_t leeway = side->view.toc ? LOCAL_ENTRY : 0;
    unwind_function function;
    if (!unwind_find(&side->view.unwind, address, &function) ||
        (called && address - function.start > leeway))
        function = (unwind_function){.start = address, .end = size ? address + size : 0};
    return routine_of(side, function);
}

static const char *text_at(twin_pairing *pairing, size_t side, uint64_t address)
{
    code_instruction instruction;
    return code_view_decode(&pairing->sides[side]->view, address, &instruction)
               ? text_copy(pairing->scratch, instruction.text)
               : "?";
}

static bool have_same_shape(const twin_pairing *pairing, const code_step *a, const code_step *b)
{
    if (a->shape || b->shape)
        return text_equal(a->shape, b->shape) &&
               (a->use == b->use || a->use == CODE_USES_SLOT || b->use == CODE_USES_SLOT);
    const elf_span first = code_view_bytes(&pairing->sides[0]->view, a->address, a->size);
    const elf_span second = code_view_bytes(&pairing->sides[1]->view, b->address, b->size);
    return a->size == b->size && first.size >= a->size && second.size >= b->size &&
           !memcmp(first.bytes, second.bytes, a->size);
}

static bool holds(const code_routine *routine, uint64_t address)
{
    return address >= routine->function.start && address < routine->function.end;
}

/* Compares the targets of two steps, of which one or both go through a GOT slot. */
static void require_slots(twin_pairing *pairing, const code_step *const steps[2])
{
    code_reloc direct[2];
    const code_reloc *relocs[2];
    for (size_t i = 0; i < 2; i++) {
        direct[i] = (code_reloc){.address = steps[i]->address, .addend = steps[i]->target};
        relocs[i] = steps[i]->use == CODE_USES_SLOT
                        ? code_view_reloc(&pairing->sides[i]->view, steps[i]->target)
                        : &direct[i];
    }
    twin_require_relocs(pairing, relocs[0], relocs[1]);
}

static twin_handling handling_of(const code_routine *routine, const code_step *step)
{
    enum {
        NEARBY = 32
    };
    const code_step *end = routine->steps.items + routine->steps.count;
    for (const code_step *next = step; next < end && next < step + NEARBY; next++)
        if (next->target == step->target && (next->indexed || next->use == CODE_USES_BYTES))
            return next->indexed ? TWIN_INDEXED : TWIN_LOADED;
    return TWIN_PASSED;
}

static void require_targets(twin_pairing *pairing, const code_routine *const routines[2],
                            const code_step *const steps[2])
{
    const code_step *a = steps[0], *b = steps[1];
    twin_pair pair = {.at = {a->target, b->target}};
    if (a->use == CODE_USES_SLOT || b->use == CODE_USES_SLOT) {
        require_slots(pairing, steps);
        return;
    }
    if (!a->use || a->use != b->use)
        return;
    if (a->use != CODE_USES_BYTES && holds(routines[0], a->target) &&
        holds(routines[1], b->target)) {
        if (a->shape &&
            code_routine_rank(routines[0], a->target) != code_routine_rank(routines[1], b->target))
            twin_conclude_at(pairing, TWIN_DIFFERENT, "they branch to different places",
                             (uint64_t[]){a->address, b->address});
        return;
    }
    if (a->use == CODE_USES_CODE)
        pair.reach = a->calls ? TWIN_ENTRY : TWIN_LABEL;
    else if (a->use == CODE_USES_EARLIER)
        pair.reach = TWIN_EARLIER;
    else if (a->use == CODE_USES_BYTES)
        pair = (twin_pair){{a->target, b->target}, {a->width, b->width}, .reach = TWIN_BYTES};
    else
        pair = (twin_pair){{a->target, b->target},
                           .reach = routines[0]->switches ? TWIN_CASES : TWIN_POINTEE,
                           .handling = handling_of(routines[0], a)};
    twin_require(pairing, pair);
}

static bool have_same_region(const code_routine *const routines[2], const unwind_region *a,
                             const unwind_region *b)
{
    const uint64_t first[] = {a->start, a->end, a->pad}, second[] = {b->start, b->end, b->pad};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        if (code_routine_rank(routines[0], first[i]) != code_routine_rank(routines[1], second[i]))
            return false;
    return a->action == b->action;
}

/* Compares the exception tables, since the instructions do not say what a function catches. */
static bool catch_alike(twin_pairing *pairing, const code_routine *const routines[2])
{
    unwind_handlers both[2];
    for (size_t i = 0; i < 2; i++)
        if (!unwind_read_handlers(pairing->scratch, &pairing->sides[i]->view.object->image,
                                  &routines[i]->function, &both[i]))
            return false;
    const unwind_handlers *a = both, *b = both + 1;
    code_view_spend(&pairing->sides[0]->view,
                    16 * (a->regions.count + b->regions.count + a->types.count) + a->actions.size);
    if (!routines[0]->function.handlers != !routines[1]->function.handlers ||
        a->regions.count != b->regions.count || a->types.count != b->types.count ||
        a->actions.size != b->actions.size ||
        (a->actions.size && memcmp(a->actions.bytes, b->actions.bytes, a->actions.size) != 0))
        return false;
    for (size_t i = 0; i < a->regions.count; i++)
        if (!have_same_region(routines, &a->regions.items[i], &b->regions.items[i]))
            return false;
    for (size_t i = 0; i < a->types.count; i++) {
        const code_reloc *first = code_view_reloc(&pairing->sides[0]->view, a->types.items[i]);
        const code_reloc *second = code_view_reloc(&pairing->sides[1]->view, b->types.items[i]);
        if (first && second)
            twin_require_relocs(pairing, first, second);
        else if (a->types.items[i] || b->types.items[i])
            return false;
    }
    return true;
}

static void compare_routines(twin_pairing *pairing, const code_routine *const routines[2])
{
    const code_routine *a = routines[0], *b = routines[1];
    const uint64_t starts[2] = {a->function.start, b->function.start};
    const char *failure = a->failure ? a->failure : b->failure;
    for (size_t i = 0; i < a->steps.count && i < b->steps.count; i++) {
        const code_step *const steps[2] = {&a->steps.items[i], &b->steps.items[i]};
        if (!code_view_spend(&pairing->sides[0]->view, 2))
            return;
        if (have_same_shape(pairing, steps[0], steps[1])) {
            require_targets(pairing, routines, steps);
            continue;
        }
        /* An address that was lost on the way looks like a difference. */
        if (!failure || (a->fully_decoded && b->fully_decoded && a->steps.count != b->steps.count))
            twin_conclude(pairing, TWIN_DIFFERENT,
                          "one has \"%s\" at %#" PRIx64 " where the other has \"%s\" at %#" PRIx64,
                          text_at(pairing, 0, steps[0]->address), steps[0]->address,
                          text_at(pairing, 1, steps[1]->address), steps[1]->address);
        break;
    }
    if (failure)
        twin_conclude(pairing, TWIN_UNKNOWN, "%s", failure);
    else if (a->steps.count != b->steps.count)
        twin_conclude_at(pairing, TWIN_DIFFERENT, "one function is longer than the other", starts);
    else if (!catch_alike(pairing, routines))
        twin_conclude_at(pairing, TWIN_DIFFERENT, "they handle exceptions differently", starts);
}

/* A pointer to a function may lead to a PLT entry. */
static bool compare_stubs(twin_pairing *pairing, const twin_pair *pair)
{
    const code_reloc *first = code_stub_slot(&pairing->sides[0]->view, pair->at[0]);
    const code_reloc *second = code_stub_slot(&pairing->sides[1]->view, pair->at[1]);
    if (first && second)
        twin_require_relocs(pairing, first, second);
    return first && second;
}

void twin_compare_code(twin_pairing *pairing, const twin_pair *pair)
{
    if (compare_stubs(pairing, pair))
        return;
    const code_routine *routines[2];
    for (size_t i = 0; i < 2; i++)
        if (!(routines[i] = routine_at(pairing->sides[i], pair->at[i], pair->size[i],
                                       pair->reach == TWIN_ENTRY)))
            return;
    if (map_add(pairing->scratch, &pairing->visited, routines, sizeof routines))
        compare_routines(pairing, routines);
    if (!routines[0]->failure && !routines[1]->failure &&
        code_routine_rank(routines[0], pair->at[0]) != code_routine_rank(routines[1], pair->at[1]))
        twin_conclude_at(pairing, TWIN_DIFFERENT, "they branch to different places", pair->at);
}
