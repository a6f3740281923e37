#include "pin/identity.h"

#include "pin/bytes.h"

enum {
    FEWEST_BUILD_ID_BYTES = 8 /* a shorter one was chosen by hand, and may be anyone's */
};

static bool lies_within(uint64_t offset, uint64_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

bool pin_image_read(const unsigned char *bytes, size_t size, pin_image *image)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes;
    if (size < sizeof *header || !pin_string_after((const char *)bytes, ELFMAG) ||
        bytes[EI_CLASS] != ELFCLASS64 || bytes[EI_DATA] != ELFDATA2LSB ||
        header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phoff % _Alignof(Elf64_Phdr) ||
        !lies_within(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), size))
        return false;
    *image = (pin_image){bytes, (const Elf64_Phdr *)(bytes + header->e_phoff), header->e_phnum};
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if ((segment->p_type == PT_LOAD || segment->p_type == PT_NOTE) && segment->p_filesz &&
            !lies_within(segment->p_offset, segment->p_filesz, size))
            return false;
    }
    return true;
}

static uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static bool find_note(const pin_image *image, const Elf64_Phdr *segment, uint32_t type,
                      pin_note *found)
{
    const uint64_t alignment = segment->p_align == 8 ? 8 : 4;
    for (uint64_t at = 0; lies_within(at, sizeof(Elf64_Nhdr), segment->p_filesz);) {
        const unsigned char *start = image->bytes + segment->p_offset + at;
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)start;
        const uint64_t contents = round_up(sizeof *note + note->n_namesz, alignment);
        if (!lies_within(at + contents, note->n_descsz, segment->p_filesz))
            break;
        if (note->n_type == type && note->n_namesz == sizeof ELF_NOTE_GNU &&
            pin_string_equal((const char *)(note + 1), ELF_NOTE_GNU)) {
            *found = (pin_note){start + contents, note->n_descsz};
            return true;
        }
        at += round_up(contents + note->n_descsz, alignment);
    }
    return false;
}

pin_note pin_image_note(const pin_image *image, uint32_t type)
{
    pin_note found = {0};
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == PT_NOTE && image->segments[i].p_offset % 4 == 0 &&
            find_note(image, &image->segments[i], type, &found))
            break;
    return found;
}

/* Each step can be undone, so files that differ in one word never have the same digest. */
static uint64_t mix(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * 0x9e3779b97f4a7c15U;
    return digest ^ (digest >> 29);
}

static uint64_t mix_bytes(uint64_t digest, const unsigned char *bytes, const unsigned char *end)
{
    for (uint64_t word = 0; end - bytes >= 8; bytes += 8) {
        __builtin_memcpy(&word, bytes, 8);
        digest = mix(digest, word);
    }
    while (bytes < end)
        digest = mix(digest, *bytes++);
    return digest;
}

/* The ELF header is left out, since it says where the section headers are. */
static uint64_t digest_segments(const pin_image *image)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        const uint64_t start = segment->p_offset, end = start + segment->p_filesz;
        if (segment->p_type != PT_LOAD || !segment->p_filesz || end <= sizeof(Elf64_Ehdr))
            continue;
        digest = mix_bytes(mix(digest, segment->p_memsz),
                           image->bytes + (start < sizeof(Elf64_Ehdr) ? sizeof(Elf64_Ehdr) : start),
                           image->bytes + end);
    }
    return digest;
}

static void spell(pin_identity *identity, const char *kind, const unsigned char *bytes, size_t size)
{
    char *out = pin_string_write(identity->text, kind);
    for (size_t i = 0; i < size; i++) {
        *out++ = pin_hex_digit(bytes[i] >> 4U);
        *out++ = pin_hex_digit(bytes[i]);
    }
    *out = '\0';
}

bool pin_identity_of_build(pin_note build_id, pin_identity *identity)
{
    if (build_id.size < FEWEST_BUILD_ID_BYTES || build_id.size > PIN_MOST_BUILD_ID_BYTES)
        return false;
    spell(identity, "build-id:", build_id.bytes, build_id.size);
    return true;
}

void pin_identity_read(const pin_image *image, pin_identity *identity)
{
    if (pin_identity_of_build(pin_image_note(image, NT_GNU_BUILD_ID), identity))
        return;
    const uint64_t digest = digest_segments(image);
    spell(identity, "digest:", (const unsigned char *)&digest, sizeof digest);
}
