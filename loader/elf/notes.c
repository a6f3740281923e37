#include "elf/notes.h"

#include "elf/bounds.h"

static uint64_t padded(uint64_t size, uint64_t grain)
{
    return (size + grain - 1) / grain * grain;
}

bool elf_note_next(elf_note_walk *walk)
{
    const elf_span segment = walk->segment;
    const size_t owner_size = strlen(walk->owner) + 1;
    Elf64_Nhdr header;
    while (elf_range_fits(walk->offset, sizeof header, segment.size)) {
        memcpy(&header, segment.bytes + walk->offset, sizeof header);
        if (walk->from_compiler && !header.n_namesz &&
            (!header.n_descsz || header.n_descsz == owner_size)) {
            walk->offset += sizeof header.n_namesz;
            continue;
        }
        const uint64_t name_at = walk->offset + sizeof header;
        const bool owned = header.n_namesz == owner_size &&
                           elf_range_fits(name_at, owner_size, segment.size) &&
                           memcmp(segment.bytes + name_at, walk->owner, owner_size) == 0;
        const uint64_t grain = walk->alignment == 8 && !(owned && walk->from_compiler) ? 8 : 4;
        const uint64_t body_at = padded(name_at + header.n_namesz, grain);
        if (!elf_range_fits(body_at, header.n_descsz, segment.size)) {
            walk->damaged = owned;
            return false;
        }
        walk->offset = padded(body_at + header.n_descsz, grain);
        walk->type = header.n_type;
        walk->body = (elf_span){segment.bytes + body_at, header.n_descsz};
        if (owned)
            return true;
    }
    return false;
}

/* Returns the body of the first GNU note of this type, or an empty span. */
static elf_span find_note(const elf_image *image, uint32_t type)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_NOTE || segment->p_filesz > ELF_MOST_NOTE_BYTES)
            continue;
        elf_note_walk walk = {.segment = elf_image_part(image, segment->p_vaddr, segment->p_filesz),
                              .owner = ELF_NOTE_GNU,
                              .alignment = segment->p_align};
        while (elf_note_next(&walk))
            if (walk.type == type && walk.body.size)
                return walk.body;
    }
    return (elf_span){0};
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
