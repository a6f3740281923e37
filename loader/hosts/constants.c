#include "hosts/constants.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>

static bool piece_holds(const unsigned char *piece, size_t size, constants_pattern pattern,
                        bool starts_segment)
{
    const size_t length = strlen(pattern.text);
    for (const unsigned char *at = piece, *end = piece + size;
         (at = memmem(at, (size_t)(end - at), pattern.text, length)); at++)
        if (at + length < end && strchr(pattern.before, at[length]) &&
            (!pattern.after ||
             (at > piece ? strchr(pattern.after, at[-1]) != NULL : starts_segment)))
            return true;
    return false;
}

/* Newer linkers give constants a segment of their own after the code. */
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

bool constants_hold(const elf_object *object, constants_pattern pattern, uint64_t *budget)
{
    const elf_image *image = &object->image;
    unsigned char piece[8 * PATH_MAX];
    const size_t overlap = strlen(pattern.text) + 1;
    elf_source open;
    bool found = false;
    if (!*pattern.text || overlap > PATH_MAX || !*budget || image->loaded ||
        !elf_source_reopen(image->source, &open))
        return false;
    for (size_t i = first_with_constants(image); i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        const uint64_t whole =
            segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) ? segment->p_filesz : 0;
        for (uint64_t at = 0; at < whole && *budget && !found; at += sizeof piece - overlap) {
            const size_t size = whole - at < sizeof piece ? (size_t)(whole - at) : sizeof piece;
            *budget -= size < *budget ? size : *budget;
            found = elf_source_copy(&open, segment->p_offset + at, size, piece) &&
                    piece_holds(piece, size, pattern, at == 0);
        }
    }
    elf_source_close(&open);
    return found;
}
