#include "../target.h"

#include "job/trace/events.h"

FUZZ_TARGET(record)
{
    arena memory = {0};
    unsigned char *aligned = ARENA_ARRAY(&memory, unsigned char, size);
    const elf_span part = {aligned && size ? memcpy(aligned, bytes, size) : NULL,
                           aligned ? size : 0};
    const trace *traced = events_trace(&memory, 1, &part, 1, (watch_gap)(size % 2));
    const bool accepted = traced && traced->objects.count;
    arena_free(&memory);
    return accepted;
}
