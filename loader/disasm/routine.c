#include "disasm/routine.h"

#include "disasm/dataflow.h"

#include <inttypes.h>

enum {
    NEARBY = 64
};

typedef struct builder {
    arena *memory;
    code_view *view;
    code_routine *routine;
    map completed; /* the upper parts of addresses that some instruction completes */
    arena *scratch;
} builder;

static void fail_at(const builder *build, const char *what, uint64_t address)
{
    if (!build->routine->failure)
        build->routine->failure =
            text_format(build->view->memory, "%s at %#" PRIx64, what, address);
}

static void fail_lost_address(const builder *build, uint64_t address)
{
    fail_at(build, "an address could not be followed,", address);
}

static const char *shape_of(const builder *build, const code_instruction *at, bool takes_address)
{
    /* The linker chooses between the instructions that make an address. */
    if (takes_address)
        return text_format(build->memory, "address %u %d", at->to, at->narrow);
    return text_format(build->memory, "%.*s%s", at->cut_start, at->text, at->text + at->cut_end);
}

static void describe_branch(const builder *build, const code_instruction *at, code_step *step)
{
    const code_reloc *slot = at->target ? code_stub_slot(build->view, at->target)
                                        : code_view_reloc(build->view, (uint64_t)at->access.offset);
    if (!at->target && !(slot && slot->slot))
        return;
    step->use = slot ? CODE_USES_SLOT : CODE_USES_CODE;
    step->target = slot ? slot->address : at->target;
    step->calls = at->flow == CODE_CALL;
    step->shape = at->flow == CODE_BRANCH ? shape_of(build, at, false)
                  : step->calls           ? "call"
                                          : "jump";
}

/* An inlined strcmp loads a whole vector from a shorter string, which is compared anyway. */
static bool overreads_text(const builder *build, const code_instruction *at, const code_value *base)
{
    enum {
        VECTOR_BYTES = 16
    };
    return at->access.width == VECTOR_BYTES && (uint64_t)at->access.offset < NEARBY &&
           code_view_text_size(build->view, base->numbers[0]) > 1;
}

/* Describes an instruction that adds an offset to `base`, to make an address or to use one. */
static void describe_offset(builder *build, const code_instruction *at, const code_value *base,
                            bool takes_address, code_step *step)
{
    if (!base)
        return;
    const uint64_t offset = takes_address ? at->number : (uint64_t)at->access.offset;
    const bool indexed = at->access.index != CODE_NOWHERE || code_value_is(base, CODE_IS_INDEXED);
    if (code_value_is(base, CODE_IS_PAGE) && !indexed) {
        map_add(build->scratch, &build->completed, base->numbers, sizeof *base->numbers);
        step->shape = shape_of(build, at, takes_address);
    } else if (base->has_page) {
        fail_lost_address(build, at->address);
        return;
    } else if ((!code_value_is(base, CODE_IS_ADDRESS) && !code_value_is(base, CODE_IS_INDEXED)) ||
               overreads_text(build, at, base)) {
        return;
    }
    step->indexed = indexed;
    step->target = base->numbers[0] + offset;
    step->width = takes_address || indexed ? 0 : at->access.width;
    step->use = step->width ? CODE_USES_BYTES : CODE_USES_ADDRESS;
}

/* Loading an address from the GOT is like making it, as a linker does if it knows the address. */
static void describe_slot(const builder *build, const code_instruction *at, code_step *step)
{
    if (!step->shape || step->use != CODE_USES_BYTES || step->width != sizeof step->target ||
        at->operation != CODE_COPY || !code_is_register(at->to))
        return;
    const code_reloc *reloc = code_view_reloc(build->view, step->target);
    if (reloc && reloc->type == build->view->object->image.arch->got_relocation) {
        step->use = CODE_USES_SLOT;
        step->shape = shape_of(build, at, true);
    }
}

static bool steps_base(const code_instruction *at)
{
    return at->written & CODE_BIT(at->access.base) && at->to != at->access.base;
}

/* A loop may start its pointer just before a table, and load from further on. If it steps the
 * pointer as it loads, the table is all that the earlier instruction meant. */
static void describe_walk(const builder *build, const code_instruction *at, const code_value *base,
                          code_step *step)
{
    const code_routine *routine = build->routine;
    const int64_t offset = at->access.offset;
    if (!base || !(base->has_unknown || steps_base(at)) || !base->count ||
        base->kinds[0] != CODE_IS_ADDRESS || offset <= 0 ||
        base->numbers[base->count - 1] - base->numbers[0] > NEARBY)
        return;

    step->use = CODE_USES_ADDRESS;
    step->target = base->numbers[0] + (uint64_t)offset;
    if (!steps_base(at) || offset > CODE_MOST_BIAS)
        return;
    for (size_t back = 1; back <= NEARBY && back <= routine->steps.count; back++) {
        code_step *earlier = &routine->steps.items[routine->steps.count - back];
        if (earlier->use == CODE_USES_ADDRESS && !earlier->bias &&
            earlier->target == base->numbers[0]) {
            earlier->target = step->target;
            earlier->bias = (uint8_t)offset;
            return;
        }
    }
}

static void describe_access(builder *build, const code_instruction *at,
                            const code_operands *operands, code_step *step)
{
    const bool swapped = !operands->base && code_value_is(operands->index, CODE_IS_ADDRESS);
    code_instruction plain = *at;
    if (at->access.unscaled && code_value_is(operands->index, CODE_IS_NUMBER) &&
        code_value_is(operands->base, CODE_IS_ADDRESS)) {
        plain.access.index = CODE_NOWHERE;
        plain.access.offset = (int64_t)operands->index->numbers[0];
    }
    describe_offset(build, &plain, swapped ? operands->index : operands->base, false, step);
    describe_walk(build, &plain, operands->base, step);
}

/* A loop that steps a pointer down needs no address but that of the table's end. */
static void describe_descent(const code_instruction *at, const code_operands *operands,
                             code_step *step)
{
    const bool adds = at->operation == CODE_ADD && at->other == CODE_NUMBER;
    const code_value *pointer = adds ? operands->from : operands->base;
    const bool descends = adds ? (int64_t)at->number < 0 : at->access.offset < 0 && steps_base(at);
    if (descends && (!step->use || !adds) && pointer && pointer->count &&
        pointer->kinds[pointer->count - 1] == CODE_IS_ADDRESS) {
        step->use = CODE_USES_EARLIER;
        step->target = pointer->numbers[pointer->count - 1];
    }
}

static code_step describe(builder *build, const code_instruction *at, const code_operands *operands)
{
    code_step step = {.address = at->address, .size = at->size};
    if (at->target || (at->flow != CODE_NEXT && at->access.base == CODE_PC))
        describe_branch(build, at, &step);
    if (step.use)
        return step;
    if (at->operation == CODE_ADDRESS || at->access.base == CODE_PC) {
        const bool takes_address = at->operation == CODE_ADDRESS;
        step.target = takes_address ? at->number : (uint64_t)at->access.offset;
        step.width = at->access.width;
        step.use = step.width ? CODE_USES_BYTES : CODE_USES_ADDRESS;
        step.shape = shape_of(build, at, takes_address);
    } else if (at->access.base != CODE_NOWHERE) {
        describe_access(build, at, operands, &step);
    } else if (at->operation == CODE_ADD && at->other == CODE_NUMBER && !at->narrow) {
        describe_offset(build, at, operands->from, true, &step);
    }
    describe_descent(at, operands, &step);
    describe_slot(build, at, &step);
    return step;
}

/* Returns true if the instruction makes the upper part of an address. That part differs between
 * twins, and a linker may drop it, so the instruction that adds the lower part stands for both. */
static bool makes_page(const code_instruction *at, const code_operands *operands, uint64_t *page)
{
    const bool from_toc =
        at->upper && at->operation == CODE_ADD && code_value_is(operands->from, CODE_IS_PAGE);
    *page = at->number + (from_toc ? operands->from->numbers[0] : 0);
    return from_toc || at->operation == CODE_PAGE;
}

static void add_steps(builder *build, const code_listing *listing, const code_operands *operands_at)
{
    code_routine *routine = build->routine;
    const code_instruction *items = listing->instructions.items;
    const size_t count = listing->instructions.count;
    uint64_t page;
    if (!(routine->steps.items = ARENA_ARRAY(build->memory, code_step, count)))
        return;
    for (size_t i = 0; i < count; i++) {
        if (items[i].operation == CODE_PADDING || makes_page(items + i, operands_at + i, &page))
            continue;
        const code_step step = describe(build, items + i, operands_at + i);
        routine->steps.items[routine->steps.count++] = step;
        routine->switches |= code_is_computed_jump(items + i, operands_at + i);
        if (operands_at[i].loses_page)
            fail_lost_address(build, items[i].address);
    }
    for (size_t i = 0; i < count; i++)
        if (makes_page(items + i, operands_at + i, &page) &&
            !map_get(&build->completed, &page, sizeof page))
            fail_lost_address(build, items[i].address);
}

static bool may_have_jump_table(const code_view *view, const code_routine *routine)
{
    VEC_EACH(step, &routine->steps) {
        const code_reloc *reloc = step->use ? code_view_reloc(view, step->target) : NULL;
        if (step->use == CODE_USES_ADDRESS || (reloc && reloc->kind == CODE_RELOC_ADDRESS))
            return true;
    }
    return false;
}

/* Handwritten code may run on into the next function. */
static bool falls_through(const code_listing *listing)
{
    for (size_t i = listing->instructions.count; i-- > 0;) {
        const code_instruction *at = &listing->instructions.items[i];
        if (at->flow == CODE_CALL || at->flow == CODE_JUMP || at->flow == CODE_STOP)
            return false;
        if (at->operation != CODE_PADDING)
            break;
    }
    return true;
}

code_routine code_routine_read(arena *memory, code_view *view, unwind_function function)
{
    static const code_dataflow_request plain = {.watched = {CODE_NOWHERE, CODE_NOWHERE}};
    arena scratch = {0};
    const code_listing listing = code_listing_read(&scratch, view, function);
    code_routine routine = {.function = listing.function, .failure = listing.failure};
    routine.fully_decoded = !listing.failure;
    builder build = {.memory = memory, .view = view, .routine = &routine, .scratch = &scratch};
    const code_operands *operands_at =
        listing.instructions.count ? code_dataflow_run(&scratch, view, &listing, &plain) : NULL;
    if (operands_at)
        add_steps(&build, &listing, operands_at);
    if (!view->toc && falls_through(&listing)) /* with a TOC, a traceback table comes last */
        fail_at(&build, "code runs past the end of the function", function.start);
    const code_reloc *reloc = code_view_next_reloc(view, function.start);
    if (reloc && reloc->address < routine.function.end)
        fail_at(&build, "code is changed by a relocation", reloc->address);
    if (routine.switches && !function.end && may_have_jump_table(view, &routine))
        fail_at(&build, "no unwind table gives the end of the function", function.start);
    view->memory->failed |= scratch.failed || memory->failed;
    arena_free(&scratch);
    return routine;
}

size_t code_routine_rank(const code_routine *routine, uint64_t address)
{
    size_t low = 0, high = routine->steps.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (routine->steps.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
