#include "hosts/constants.h"

#include "elf/pieces.h"

#include <limits.h>
#include <string.h>

static bool piece_holds(const char *piece, size_t size, const char *wanted, constants_match match,
                        bool starts_segment)
{
    const size_t length = strlen(wanted);
    for (const char *at = piece, *end = piece + size;
         (at = memmem(at, (size_t)(end - at), wanted, length)); at++)
        if (at + length < end && strchr(match == MATCH_DIRECTORY ? "/:;" : "", at[length]) &&
            (match != MATCH_WHOLE || (at > piece ? !at[-1] : starts_segment)))
            return true;
    return false;
}

/* Returns the first segment to search. Newer linkers put constants in one after the code. */
static size_t first_with_constants(const elf_image *image)
{
    bool after_code = false;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags == PF_R && after_code)
            return i;
        after_code |= segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
    }
    return 0;
}

bool constants_hold(const elf_object *object, const char *wanted, constants_match match,
                    uint64_t *budget)
{
    const elf_image *image = &object->image;
    const size_t overlap = strlen(wanted) + 1;
    bool found = false;
    if (!*wanted || overlap > PATH_MAX)
        return false;
    for (size_t i = first_with_constants(image); i < image->segment_count && !found; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_W))
            continue;
        elf_pieces walk = {.image = image, .segment = segment, .overlap = overlap};
        while (*budget && !found && elf_pieces_next(&walk)) {
            *budget -= walk.piece.size < *budget ? walk.piece.size : *budget;
            found = piece_holds((const char *)walk.piece.bytes, walk.piece.size, wanted, match,
                                walk.offset == 0);
        }
        elf_pieces_end(&walk);
    }
    return found;
}
