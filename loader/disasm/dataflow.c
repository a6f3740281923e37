#include "disasm/dataflow.h"

#include "disasm/frame.h"
#include "disasm/limits.h"

/* The registers, then the words of the frame. */
typedef const code_value *cell;

/* An instruction, as a place where paths may meet. */
typedef struct junction {
    cell *state; /* all that has arrived; NULL until something does */
    size_t pad;  /* 1 more than the index of where an exception goes from here, or 0 */
    bool is_target, pending, seen;
} junction;

typedef struct tracer {
    const code_view *view;
    const code_listing *listing;
    const code_trace_request *request;
    code_values values;
    code_frame frame;
    size_t cell_count;
    junction *junctions;
    code_moment *moments;
    junction switches; /* what leaves by any computed jump */
    bool pending;
} tracer;

static void arrive(tracer *trace, junction *at, const cell *state)
{
    bool changed = !at->state;
    code_view_spend(trace->view, trace->cell_count / 16);
    if (changed) {
        if (!(at->state = ARENA_ARRAY(trace->values.memory, cell, trace->cell_count)))
            return;
        memcpy(at->state, state, trace->cell_count * sizeof(cell));
    }
    for (size_t i = 0; i < trace->cell_count; i++) {
        if (at->state[i] == state[i])
            continue;
        const cell joined = code_value_join(&trace->values, at->state[i], state[i]);
        code_view_spend(trace->view, 1);
        changed |= joined != at->state[i];
        at->state[i] = joined;
    }
    at->pending |= changed;
    trace->pending |= changed;
}

static cell read_memory(tracer *trace, const cell *state, const code_instruction *at,
                        unsigned which)
{
    const code_access *access = &at->access;
    const size_t word = code_frame_find(&trace->frame, at, which);
    if (word < trace->frame.count)
        return state[CODE_REGISTERS + word];
    const cell base = code_is_register(access->base) ? state[access->base] : NULL;
    const bool fixed = access->base == CODE_PC || code_value_is(base, CODE_IS_PAGE) ||
                       code_value_is(base, CODE_IS_ADDRESS);
    if (!fixed || at->narrow || which || access->index != CODE_NOWHERE)
        return NULL;
    return code_value_of(&trace->values, CODE_IS_LOADED,
                         (base ? base->numbers[0] : 0) + (uint64_t)access->offset);
}

static cell read_place(tracer *trace, const cell *state, const code_instruction *at,
                       code_place place)
{
    if (place == CODE_NUMBER || place == CODE_ZERO)
        return code_value_of(&trace->values, CODE_IS_NUMBER, place == CODE_ZERO ? 0 : at->number);
    if (place == CODE_MEMORY)
        return read_memory(trace, state, at, 0);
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

static void forget(const tracer *trace, cell *state, const code_instruction *at)
{
    const uint64_t written =
        at->flow == CODE_CALL ? ~trace->view->architecture->preserved : at->written;
    for (uint64_t left = written & (CODE_BIT(CODE_REGISTERS) - 1); left; left &= left - 1)
        state[__builtin_ctzll(left)] = NULL;
    const bool stores = written & CODE_BIT(CODE_MEMORY);
    if (!stores && !(written & trace->frame.bases))
        return;
    const bool direct = at->flow != CODE_CALL && trace->frame.bases & CODE_BIT(at->access.base) &&
                        at->access.index == CODE_NOWHERE;
    for (size_t i = 0; i < trace->frame.count; i++) {
        const code_word *word = &trace->frame.words[i];
        cell *held = &state[CODE_REGISTERS + i];
        /* Only the compiler stores part of an address, and it makes no pointer to one. */
        if (*held && (written & CODE_BIT(word->access.base) ||
                      (stores && (direct ? overlaps(&at->access, &word->access)
                                         : word->exposed && !(*held)->paged))))
            *held = NULL;
    }
}

/* False if the upper part of an address goes where it is not followed. */
static bool write_place(const tracer *trace, cell *state, const code_instruction *at,
                        unsigned which, cell value)
{
    const code_place place = which && at->to != CODE_MEMORY ? at->second : at->to;
    const size_t word = place == CODE_MEMORY ? code_frame_find(&trace->frame, at, which) : 0;
    if (code_is_register(place))
        state[place] = value;
    else if (place == CODE_MEMORY && word < trace->frame.count)
        state[CODE_REGISTERS + word] = value;
    else
        return !code_value_is(value, CODE_IS_PAGE);
    return true;
}

static void execute(tracer *trace, cell *state, const code_instruction *at, code_moment *moment)
{
    *moment = (code_moment){
        .from = read_place(trace, state, at, at->from),
        .other = read_place(trace, state, at, at->other),
        .base = read_place(trace, state, at, at->access.base),
        .index = read_place(trace, state, at, at->access.index),
        .watched = {read_place(trace, state, at, trace->request->watched[0]),
                    read_place(trace, state, at, trace->request->watched[1])},
    };
    const cell result = code_value_compute(&trace->values, at, moment->from, moment->other);
    const bool pair = at->second != CODE_NOWHERE;
    const cell second = !pair                   ? NULL
                        : at->to == CODE_MEMORY ? state[at->second]
                                                : read_memory(trace, state, at, 1);
    forget(trace, state, at);
    moment->loses_page = !write_place(trace, state, at, 0, result);
    moment->loses_page |= pair && !write_place(trace, state, at, 1, second);
}

static junction *junction_at(const tracer *trace, uint64_t address)
{
    const size_t index = code_listing_index(trace->listing, address);
    return index < trace->listing->instructions.count ? &trace->junctions[index] : NULL;
}

/* Runs from a junction to the next one, or to where the path ends. */
static void run(tracer *trace, size_t first)
{
    const size_t count = trace->listing->instructions.count;
    cell state[CODE_REGISTERS + CODE_MOST_WORDS] = {0};
    memcpy(state, trace->junctions[first].state, trace->cell_count * sizeof(cell));
    for (size_t i = first; i < count && code_view_spend(trace->view, 2); i++) {
        const code_instruction *at = &trace->listing->instructions.items[i];
        junction *here = &trace->junctions[i], *target;
        if (i > first && here->is_target) {
            arrive(trace, here, state);
            return;
        }
        here->seen = true;
        if (at->operation != CODE_PADDING)
            execute(trace, state, at, &trace->moments[i]);
        if (at->flow == CODE_CALL && here->pad)
            arrive(trace, &trace->junctions[here->pad - 1], state);
        if (at->flow != CODE_CALL && at->target && (target = junction_at(trace, at->target)))
            arrive(trace, target, state);
        if (code_is_computed_jump(at, &trace->moments[i]))
            arrive(trace, &trace->switches, state);
        if (at->flow == CODE_JUMP || at->flow == CODE_STOP)
            return;
    }
}

static void settle(tracer *trace)
{
    const size_t count = trace->listing->instructions.count;
    while (trace->pending && code_view_spend(trace->view, count / 16 + 1)) {
        trace->pending = false;
        for (size_t i = 0; i < count; i++)
            if (trace->junctions[i].pending) {
                const size_t before = trace->values.memory->total;
                trace->junctions[i].pending = false;
                run(trace, i);
                code_view_spend(trace->view,
                                (trace->values.memory->total - before) / CODE_BYTES_PER_WORK);
            }
    }
}

static void mark_targets(tracer *trace)
{
    const code_listing *listing = trace->listing;
    const unwind_region *region = listing->handlers.regions.items;
    size_t regions_left = listing->handlers.regions.count;
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const code_instruction *at = &listing->instructions.items[i];
        for (; regions_left && region->end <= at->address; regions_left--)
            region++;
        const bool throws = at->flow == CODE_CALL && regions_left && region->start <= at->address;
        const uint64_t address = throws ? region->pad : at->flow == CODE_CALL ? 0 : at->target;
        junction *target = address ? junction_at(trace, address) : NULL;
        if (target)
            target->is_target = true;
        if (target && throws)
            trace->junctions[i].pad = (size_t)(target - trace->junctions) + 1;
    }
}

static void enter(tracer *trace, junction *at, const cell *state)
{
    if (at) {
        at->is_target = true;
        arrive(trace, at, state);
    }
}

/* Code that no branch reaches is taken for the cases of a switch. */
static void enter_cases(tracer *trace, const cell *blank)
{
    const code_listing *listing = trace->listing;
    VEC(junction *) cases = {0};
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const code_instruction *at = &listing->instructions.items[i];
        if (trace->junctions[i].seen || at->operation == CODE_PADDING || !at->cut_end)
            continue;
        VEC_PUSH(trace->values.memory, &cases, &trace->junctions[i]);
        enter(trace, &trace->junctions[i], trace->switches.state ? trace->switches.state : blank);
        settle(trace);
    }
    while (trace->switches.pending && code_view_spend(trace->view, 1)) {
        trace->switches.pending = false;
        VEC_EACH(each, &cases)
            arrive(trace, *each, trace->switches.state);
        settle(trace);
    }
}

const code_moment *code_trace(arena *scratch, const code_view *view, const code_listing *listing,
                              const code_trace_request *request)
{
    tracer trace = {
        .view = view,
        .listing = listing,
        .request = request,
        .values = {.memory = scratch},
        .junctions = ARENA_ARRAY(scratch, junction, listing->instructions.count),
        .moments = ARENA_ARRAY(scratch, code_moment, listing->instructions.count),
    };
    if (trace.junctions && trace.moments) {
        code_frame_read(view->architecture, listing, &trace.frame);
        trace.cell_count = CODE_REGISTERS + trace.frame.count;
        cell blank[CODE_REGISTERS + CODE_MOST_WORDS] = {0};
        if (code_is_register(view->architecture->toc))
            blank[view->architecture->toc] = code_value_of(&trace.values, CODE_IS_PAGE, view->toc);
        mark_targets(&trace);
        enter(&trace, trace.junctions, blank);
        VEC_EACH(entry, &request->entries)
            enter(&trace, junction_at(&trace, *entry), blank);
        settle(&trace);
        enter_cases(&trace, blank);
    }
    view->memory->failed |= scratch->failed;
    return code_view_spend(view, 1) ? trace.moments : NULL;
}
