#include "disasm/frame.h"

static code_access word_of(const code_instruction *instruction, unsigned which)
{
    code_access access = instruction->access;
    access.width = instruction->narrow ? 4 : 8;
    access.offset += (int64_t)which * access.width;
    return access;
}

static bool is_in_frame(const code_frame *frame, const code_access *access)
{
    return frame->bases & CODE_BIT(access->base) && access->index == CODE_NOWHERE;
}

size_t code_frame_find(const code_frame *frame, const code_instruction *instruction, unsigned which)
{
    const code_access access = word_of(instruction, which);
    for (size_t i = 0; i < frame->count && is_in_frame(frame, &access); i++) {
        const code_access *word = &frame->words[i].access;
        if (word->offset == access.offset && word->base == access.base &&
            word->width == access.width)
            return i;
    }
    return frame->count;
}

/* A pointer into the frame may reach whatever lies above it. */
static void expose(code_frame *frame, code_place base, int64_t offset)
{
    for (size_t i = 0; i < frame->count; i++) {
        const code_access *word = &frame->words[i].access;
        frame->words[i].exposed |= word->base == base && word->offset >= offset;
    }
}

void code_frame_read(const code_architecture *architecture, const code_listing *listing,
                     code_frame *frame)
{
    frame->bases = CODE_BIT(architecture->stack);
    frame->count = 0;
    uint64_t framed = 0; /* before this, the frame pointer is the caller's */
    VEC_EACH(at, &listing->instructions)
        if (!framed && at->operation == CODE_COPY && at->from == architecture->stack &&
            at->to == architecture->frame) {
            frame->bases |= CODE_BIT(at->to);
            framed = at->address;
        }
    VEC_EACH(at, &listing->instructions) {
        if (at->operation != CODE_COPY || at->to != CODE_MEMORY || !is_in_frame(frame, &at->access))
            continue;
        for (unsigned which = 0; which <= (at->second != CODE_NOWHERE); which++)
            if (frame->count < CODE_MOST_WORDS && code_frame_find(frame, at, which) == frame->count)
                frame->words[frame->count++] = (code_word){.access = word_of(at, which)};
    }
    VEC_EACH(at, &listing->instructions) {
        if (at->operation == CODE_PADDING ||
            (at->from == architecture->frame && at->address < framed))
            continue;
        if (frame->bases & CODE_BIT(at->from) && !(frame->bases & CODE_BIT(at->to)))
            expose(frame, at->from, at->other == CODE_NUMBER ? (int64_t)at->number : INT64_MIN);
        if (frame->bases & CODE_BIT(at->access.base) && at->access.index != CODE_NOWHERE)
            expose(frame, at->access.base, at->access.offset);
    }
}
