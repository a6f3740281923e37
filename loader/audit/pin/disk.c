#include "audit/pin/disk.h"

#include "audit/kernel.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_SEGMENTS = 64,
    HEAD_BYTES = 1024 /* of a file; they hold its headers, and mostly its build id */
};

/* A file that is read from its start on, since ld.so itself does not seek. */
typedef struct file_source {
    pin_source source;
    const char *path;
    long file; /* or a negated errno */
    uint64_t offset;
} file_source;

static const unsigned char *read_piece(pin_source *source, uint64_t offset, size_t size)
{
    static _Alignas(uint64_t) unsigned char piece[PIN_PIECE_BYTES];
    file_source *from = (file_source *)source;
    if (from->file >= 0 && offset < from->offset) {
        KERNEL(close, from->file);
        from->file = kernel_open(from->path);
        from->offset = 0;
    }
    while (from->file >= 0 && from->offset < offset + size) {
        const uint64_t skipped = offset - from->offset;
        const size_t wanted = !skipped ? size : skipped < sizeof piece ? skipped : sizeof piece;
        if (kernel_read(from->file, piece, wanted) != (long)wanted)
            return NULL;
        from->offset += wanted;
    }
    return from->file >= 0 ? piece : NULL;
}

static file_source open_source(const char *path)
{
    return (file_source){{read_piece}, path, kernel_open(path), 0};
}

static void close_source(const file_source *from)
{
    if (from->file >= 0)
        KERNEL(close, from->file);
}

int pin_disk_digest(const char *path, const Elf64_Phdr *segments, size_t count,
                    pin_identity *identity)
{
    file_source from = open_source(path);
    const bool was_read = pin_identity_of_contents(segments, count, &from.source, identity);
    close_source(&from);
    return was_read ? 0 : from.file < 0 ? (int)-from.file : ENODATA;
}

/* Returns the number of program headers, or 0 if the file is no 64-bit ELF file. */
static size_t read_segments(file_source *from, Elf64_Phdr *segments)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)read_piece(&from->source, 0, sizeof *header);
    if (!header || !string_after((const char *)header->e_ident, ELFMAG) ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_phnum > MOST_SEGMENTS ||
        header->e_phoff > INT64_MAX)
        return 0;
    const size_t count = header->e_phnum;
    const unsigned char *bytes =
        read_piece(&from->source, header->e_phoff, count * sizeof *segments);
    if (bytes)
        memcpy(segments, bytes, count * sizeof *segments);
    return bytes ? count : 0;
}

bool pin_disk_identify(const char *path, pin_identity *identity)
{
    static Elf64_Phdr segments[MOST_SEGMENTS];
    file_source from = open_source(path);
    const size_t count = read_segments(&from, segments);
    note_contents id = {0};
    for (const Elf64_Phdr *note = segments; note < segments + count && !id.bytes; note++) {
        const bool fits = note->p_type == PT_NOTE && note->p_filesz <= PIN_PIECE_BYTES &&
                          note->p_offset <= INT64_MAX;
        const unsigned char *bytes =
            fits ? read_piece(&from.source, note->p_offset, note->p_filesz) : NULL;
        if (bytes)
            id = note_find(bytes, note, NT_GNU_BUILD_ID);
    }
    const bool found = count && (pin_identity_of_build(id, identity) ||
                                 pin_identity_of_contents(segments, count, &from.source, identity));
    close_source(&from);
    return found;
}

static long read_head(const char *path, char *head)
{
    const file_source from = open_source(path);
    const long size = from.file < 0 ? from.file : kernel_read(from.file, head, HEAD_BYTES);
    close_source(&from);
    return size;
}

bool pin_disk_starts_alike(const char *first, const char *second)
{
    static char heads[2][HEAD_BYTES];
    long left = read_head(first, heads[0]);
    if (left <= 0 || read_head(second, heads[1]) != left)
        return false;
    while (left && heads[0][left - 1] == heads[1][left - 1])
        left--;
    return !left;
}
