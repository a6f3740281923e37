#include "disasm/dataflow.h"

#include "disasm/frame.h"
#include "disasm/limits.h"

/* The value of one register or stack word. A state is an array of cells: the registers, then the
 * words of the frame. */
typedef const code_value *cell;

/* An instruction, as a place where paths may meet. */
typedef struct junction {
    cell *state; /* the join of all states that have arrived; NULL until one does */
    size_t pad;  /* 1 more than the index of where an exception goes from here, or 0 */
    bool is_target, pending, visited;
} junction;

typedef struct dataflow {
    const code_view *view;
    const code_listing *listing;
    const code_dataflow_request *request;
    code_values values;
    code_frame frame;
    size_t cell_count;
    junction *junctions;
    code_operands *operands_at;
    junction switches; /* the join of the states at all computed jumps */
    bool pending;
} dataflow;

static void merge_into(dataflow *analysis, junction *at, const cell *state)
{
    bool changed = !at->state;
    code_view_spend(analysis->view, analysis->cell_count / 16);
    if (changed) {
        if (!(at->state = ARENA_ARRAY(analysis->values.memory, cell, analysis->cell_count)))
            return;
        memcpy(at->state, state, analysis->cell_count * sizeof(cell));
    }
    for (size_t i = 0; i < analysis->cell_count; i++) {
        if (at->state[i] == state[i])
            continue;
        const cell joined = code_value_join(&analysis->values, at->state[i], state[i]);
        code_view_spend(analysis->view, 1);
        changed |= joined != at->state[i];
        at->state[i] = joined;
    }
    at->pending |= changed;
    analysis->pending |= changed;
}

static cell read_memory(dataflow *analysis, const cell *state, const code_instruction *at,
                        unsigned which)
{
    const code_access *access = &at->access;
    const size_t word = code_frame_find(&analysis->frame, at, which);
    if (word < analysis->frame.count)
        return state[CODE_REGISTERS + word];
    const cell base = code_is_register(access->base) ? state[access->base] : NULL;
    const bool fixed = access->base == CODE_PC || code_value_is(base, CODE_IS_PAGE) ||
                       code_value_is(base, CODE_IS_ADDRESS);
    if (!fixed || at->narrow || which || access->index != CODE_NOWHERE)
        return NULL;
    return code_value_of(&analysis->values, CODE_IS_LOADED,
                         (base ? base->numbers[0] : 0) + (uint64_t)access->offset);
}

static cell read_place(dataflow *analysis, const cell *state, const code_instruction *at,
                       code_place place)
{
    if (place == CODE_NUMBER || place == CODE_ZERO)
        return code_value_of(&analysis->values, CODE_IS_NUMBER,
                             place == CODE_ZERO ? 0 : at->number);
    if (place == CODE_MEMORY)
        return read_memory(analysis, state, at, 0);
    return code_is_register(place) ? state[place] : NULL;
}

static bool overlaps(const code_access *store, const code_access *word)
{
    enum {
        WIDEST = 64
    };
    return store->base == word->base &&
           word->offset < store->offset + (store->width ? store->width : WIDEST) &&
           store->offset < word->offset + word->width;
}

static void clobber(const dataflow *analysis, cell *state, const code_instruction *at)
{
    const uint64_t written =
        at->flow == CODE_CALL ? ~analysis->view->architecture->preserved : at->written;
    for (uint64_t left = written & (CODE_BIT(CODE_REGISTERS) - 1); left; left &= left - 1)
        state[__builtin_ctzll(left)] = NULL;
    const bool stores = written & CODE_BIT(CODE_MEMORY);
    if (!stores && !(written & analysis->frame.bases))
        return;
    const bool direct = at->flow != CODE_CALL &&
                        analysis->frame.bases & CODE_BIT(at->access.base) &&
                        at->access.index == CODE_NOWHERE;
    for (size_t i = 0; i < analysis->frame.count; i++) {
        const code_word *word = &analysis->frame.words[i];
        cell *held = &state[CODE_REGISTERS + i];
        /* Only the compiler stores part of an address, and it makes no pointer to one. */
        if (*held && (written & CODE_BIT(word->access.base) ||
                      (stores && (direct ? overlaps(&at->access, &word->access)
                                         : word->exposed && !(*held)->has_page))))
            *held = NULL;
    }
}

/* Writes `value` to the instruction's destination. Returns false if that loses the upper part of an
 * address. */
static bool write_place(const dataflow *analysis, cell *state, const code_instruction *at,
                        unsigned which, cell value)
{
    const code_place place = which && at->to != CODE_MEMORY ? at->second : at->to;
    const size_t word = place == CODE_MEMORY ? code_frame_find(&analysis->frame, at, which) : 0;
    if (code_is_register(place))
        state[place] = value;
    else if (place == CODE_MEMORY && word < analysis->frame.count)
        state[CODE_REGISTERS + word] = value;
    else
        return !code_value_is(value, CODE_IS_PAGE);
    return true;
}

static void execute(dataflow *analysis, cell *state, const code_instruction *at,
                    code_operands *operands)
{
    *operands = (code_operands){
        .from = read_place(analysis, state, at, at->from),
        .other = read_place(analysis, state, at, at->other),
        .base = read_place(analysis, state, at, at->access.base),
        .index = read_place(analysis, state, at, at->access.index),
        .watched = {read_place(analysis, state, at, analysis->request->watched[0]),
                    read_place(analysis, state, at, analysis->request->watched[1])},
    };
    const cell result = code_value_compute(&analysis->values, at, operands->from, operands->other);
    const bool pair = at->second != CODE_NOWHERE;
    const cell second = !pair                   ? NULL
                        : at->to == CODE_MEMORY ? state[at->second]
                                                : read_memory(analysis, state, at, 1);
    clobber(analysis, state, at);
    operands->loses_page = !write_place(analysis, state, at, 0, result);
    operands->loses_page |= pair && !write_place(analysis, state, at, 1, second);
}

static junction *junction_at(const dataflow *analysis, uint64_t address)
{
    const size_t index = code_listing_index(analysis->listing, address);
    return index < analysis->listing->instructions.count ? &analysis->junctions[index] : NULL;
}

/* Runs from a junction to the next one, or to where the path ends. */
static void run(dataflow *analysis, size_t first)
{
    const size_t count = analysis->listing->instructions.count;
    cell state[CODE_REGISTERS + CODE_MOST_WORDS] = {0};
    memcpy(state, analysis->junctions[first].state, analysis->cell_count * sizeof(cell));
    for (size_t i = first; i < count && code_view_spend(analysis->view, 2); i++) {
        const code_instruction *at = &analysis->listing->instructions.items[i];
        junction *here = &analysis->junctions[i], *target;
        if (i > first && here->is_target) {
            merge_into(analysis, here, state);
            return;
        }
        here->visited = true;
        if (at->operation != CODE_PADDING)
            execute(analysis, state, at, &analysis->operands_at[i]);
        if (at->flow == CODE_CALL && here->pad)
            merge_into(analysis, &analysis->junctions[here->pad - 1], state);
        if (at->flow != CODE_CALL && at->target && (target = junction_at(analysis, at->target)))
            merge_into(analysis, target, state);
        if (code_is_computed_jump(at, &analysis->operands_at[i]))
            merge_into(analysis, &analysis->switches, state);
        if (at->flow == CODE_JUMP || at->flow == CODE_STOP)
            return;
    }
}

static void run_to_fixpoint(dataflow *analysis)
{
    const size_t count = analysis->listing->instructions.count;
    while (analysis->pending && code_view_spend(analysis->view, count / 16 + 1)) {
        analysis->pending = false;
        for (size_t i = 0; i < count; i++)
            if (analysis->junctions[i].pending) {
                const size_t before = analysis->values.memory->total;
                analysis->junctions[i].pending = false;
                run(analysis, i);
                code_view_spend(analysis->view,
                                (analysis->values.memory->total - before) / CODE_BYTES_PER_WORK);
            }
    }
}

static void mark_targets(dataflow *analysis)
{
    const code_listing *listing = analysis->listing;
    const unwind_region *region = listing->handlers.regions.items;
    size_t regions_left = listing->handlers.regions.count;
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const code_instruction *at = &listing->instructions.items[i];
        for (; regions_left && region->end <= at->address; regions_left--)
            region++;
        const bool throws = at->flow == CODE_CALL && regions_left && region->start <= at->address;
        const uint64_t address = throws ? region->pad : at->flow == CODE_CALL ? 0 : at->target;
        junction *target = address ? junction_at(analysis, address) : NULL;
        if (target)
            target->is_target = true;
        if (target && throws)
            analysis->junctions[i].pad = (size_t)(target - analysis->junctions) + 1;
    }
}

static void enter(dataflow *analysis, junction *at, const cell *state)
{
    if (at) {
        at->is_target = true;
        merge_into(analysis, at, state);
    }
}

/* Code that no branch reaches is taken for the cases of a switch. */
static void enter_cases(dataflow *analysis, const cell *blank)
{
    const code_listing *listing = analysis->listing;
    VEC(junction *) cases = {0};
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const code_instruction *at = &listing->instructions.items[i];
        if (analysis->junctions[i].visited || at->operation == CODE_PADDING || !at->cut_end)
            continue;
        VEC_PUSH(analysis->values.memory, &cases, &analysis->junctions[i]);
        enter(analysis, &analysis->junctions[i],
              analysis->switches.state ? analysis->switches.state : blank);
        run_to_fixpoint(analysis);
    }
    while (analysis->switches.pending && code_view_spend(analysis->view, 1)) {
        analysis->switches.pending = false;
        VEC_EACH(each, &cases)
            merge_into(analysis, *each, analysis->switches.state);
        run_to_fixpoint(analysis);
    }
}

const code_operands *code_dataflow_run(arena *scratch, const code_view *view,
                                       const code_listing *listing,
                                       const code_dataflow_request *request)
{
    dataflow analysis = {
        .view = view,
        .listing = listing,
        .request = request,
        .values = {.memory = scratch},
        .junctions = ARENA_ARRAY(scratch, junction, listing->instructions.count),
        .operands_at = ARENA_ARRAY(scratch, code_operands, listing->instructions.count),
    };
    if (analysis.junctions && analysis.operands_at) {
        code_frame_read(view->architecture, listing, &analysis.frame);
        analysis.cell_count = CODE_REGISTERS + analysis.frame.count;
        cell blank[CODE_REGISTERS + CODE_MOST_WORDS] = {0};
        if (code_is_register(view->architecture->toc))
            blank[view->architecture->toc] =
                code_value_of(&analysis.values, CODE_IS_PAGE, view->toc);
        mark_targets(&analysis);
        enter(&analysis, analysis.junctions, blank);
        VEC_EACH(entry, &request->entries)
            enter(&analysis, junction_at(&analysis, *entry), blank);
        run_to_fixpoint(&analysis);
        enter_cases(&analysis, blank);
    }
    view->memory->failed |= scratch->failed;
    return code_view_spend(view, 1) ? analysis.operands_at : NULL;
}
