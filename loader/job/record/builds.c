#include "job/record/builds.h"

#include "audit/pin/build.h"
#include "elf/notes.h"

#include <sys/param.h>

enum {
    PLACEHOLDER_BYTES = 255, /* the prefix under which conda builds a package */
    FEWEST_PADDING_BYTES = 8,
    MARGIN = 8192 /* read on both sides of a piece, for strings that cross its ends */
};

typedef struct file_pieces {
    pin_source source;
    elf_source file;
    unsigned char *window;
} file_pieces;

static bool is_text(unsigned char byte)
{
    return byte >= ' ' || byte == '\t' || byte == '\n';
}

/* conda's files have no build id, and it writes the prefix over each placeholder in them and pads
 * the string with NULs. Clearing such strings from their first slash gives the same bytes under
 * every prefix. */
static void clear_prefixes(unsigned char *at, const unsigned char *end)
{
    for (unsigned char *slash; (slash = memchr(at, '/', (size_t)(end - at)));) {
        for (at = slash; at < end && is_text(*at);)
            at++;
        const unsigned char *padding = at;
        while (at < end && !*at)
            at++;
        if (at - padding >= FEWEST_PADDING_BYTES && at - slash >= PLACEHOLDER_BYTES &&
            padding - slash > 1)
            memset(slash, 0, (size_t)(padding - slash));
    }
}

static const unsigned char *read_piece(pin_source *source, uint64_t offset, size_t size)
{
    const file_pieces *pieces = (const file_pieces *)source;
    const uint64_t before = MIN(offset, MARGIN);
    if (!elf_range_fits(offset, size, pieces->file.size))
        return NULL;
    const uint64_t length = before + MIN(size + MARGIN, pieces->file.size - offset);
    if (!elf_source_copy(&pieces->file, offset - before, length, pieces->window))
        return NULL;
    clear_prefixes(pieces->window, pieces->window + length);
    return pieces->window + before;
}

static const char *digest_of(arena *memory, const ldso_file *file)
{
    unsigned char window[MARGIN + PIN_PIECE_BYTES + MARGIN];
    file_pieces pieces = {.source = {read_piece}, .window = window};
    if (!elf_source_reopen(&file->source, &pieces.file))
        return NULL;
    pin_identity identity;
    const bool is_read = pin_identity_of_contents(
        file->elf.image.segments, file->elf.image.segment_count, &pieces.source, &identity);
    elf_source_close(&pieces.file);
    return is_read ? text_copy(memory, identity.text) : NULL;
}

const char *builds_name_id(arena *memory, elf_span id)
{
    pin_identity identity;
    return pin_identity_of_build((note_contents){id.bytes, id.size}, &identity)
               ? text_copy(memory, identity.text)
               : NULL;
}

const char *builds_name(arena *memory, map *known, const ldso_file *file)
{
    if (file->defect.kind || !file->elf.image.segment_count)
        return NULL;
    const uint64_t key[] = {file->source.device, file->source.inode};
    bool fresh;
    const char **name = map_obtain(memory, known, key, sizeof key, sizeof *name, &fresh);
    if (fresh && !(*name = builds_name_id(memory, elf_build_id(&file->elf.image))))
        *name = digest_of(memory, file);
    return name ? *name : NULL;
}
