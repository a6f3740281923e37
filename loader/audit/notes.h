/* The notes of an ELF segment, in a file or in memory. */
#ifndef AUDIT_NOTES_H
#define AUDIT_NOTES_H

#include "audit/strings.h"

#include <elf.h>

typedef struct note_contents {
    const unsigned char *bytes;
    size_t size;
} note_contents;

/* Returns the GNU note of this type, or an empty one. `notes` has the segment's p_filesz bytes. */
static inline note_contents note_find(const unsigned char *notes, const Elf64_Phdr *segment,
                                      uint32_t type)
{
    const uint64_t mask = segment->p_align == 8 ? 7 : 3;
    if (!notes || segment->p_offset % 4)
        return (note_contents){0};
    for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_filesz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        const uint64_t contents = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        if (contents + note->n_descsz > segment->p_filesz)
            break;
        if (note->n_type == type && note->n_namesz == sizeof ELF_NOTE_GNU &&
            string_equal((const char *)(note + 1), ELF_NOTE_GNU))
            return (note_contents){notes + contents, note->n_descsz};
        at = (contents + note->n_descsz + mask) & ~mask;
    }
    return (note_contents){0};
}

#endif
