#include "elf/notes.h"

#include "elf/bounds.h"

#include <string.h>

static uint64_t padded(uint64_t size, uint64_t grain)
{
    return (size + grain - 1) / grain * grain;
}

static elf_span find_in_segment(elf_span notes, uint64_t grain, uint32_t type)
{
    Elf64_Nhdr header;
    for (uint64_t at = 0; elf_range_fits(at, sizeof header, notes.size);) {
        memcpy(&header, notes.bytes + at, sizeof header);
        const uint64_t name_at = at + sizeof header;
        const uint64_t body_at = padded(name_at + header.n_namesz, grain);
        if (!elf_range_fits(body_at, header.n_descsz, notes.size))
            break;
        if (header.n_type == type && header.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes.bytes + name_at, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            return (elf_span){notes.bytes + body_at, header.n_descsz};
        at = padded(body_at + header.n_descsz, grain);
    }
    return (elf_span){0};
}

/* The body of the first note of this type whose owner is "GNU"; empty if there is none. */
static elf_span find_note(const elf_image *image, uint32_t type)
{
    elf_span body = {0};
    for (size_t i = 0; i < image->segment_count && !body.size; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_NOTE && segment->p_filesz <= ELF_MOST_NOTE_BYTES)
            body = find_in_segment(elf_image_part(image, segment->p_vaddr, segment->p_filesz),
                                   segment->p_align == 8 ? 8 : 4, type);
    }
    return body;
}

elf_span elf_build_id(const elf_image *image)
{
    return find_note(image, NT_GNU_BUILD_ID);
}

bool elf_same_build(const elf_image *a, const elf_image *b)
{
    const elf_span left = elf_build_id(a), right = elf_build_id(b);
    return left.size && left.size == right.size && memcmp(left.bytes, right.bytes, left.size) == 0;
}

elf_abi_tag elf_abi_tag_of(const elf_image *image)
{
    const elf_span body = find_note(image, NT_GNU_ABI_TAG);
    elf_abi_tag tag = {0};
    if (body.size == sizeof tag)
        memcpy(&tag, body.bytes, sizeof tag);
    return tag;
}

unsigned elf_x86_level(const elf_image *image)
{
    const uint32_t property_note = 5, levels_needed = 0xc0008002;
    const elf_span body =
        image->arch->number == EM_X86_64 ? find_note(image, property_note) : (elf_span){0};
    struct {
        uint32_t type, size, bits;
    } property;
    for (uint64_t at = 0; elf_range_fits(at, sizeof property, body.size);
         at += 2 * sizeof(uint32_t) + padded(property.size, 8)) {
        memcpy(&property, body.bytes + at, sizeof property);
        if (property.type == levels_needed && property.size == sizeof property.bits &&
            property.bits)
            return 32 - (unsigned)__builtin_clz(property.bits);
    }
    return 0;
}
