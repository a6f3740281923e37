#include "audit/pin/build.h"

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
    if (size < sizeof *header || !string_after((const char *)bytes, ELFMAG) ||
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

static void spell(pin_identity *identity, const char *kind, const unsigned char *bytes, size_t size)
{
    char *out = string_write(identity->text, kind);
    for (size_t i = 0; i < size; i++) {
        *out++ = hex_digit(bytes[i] >> 4U);
        *out++ = hex_digit(bytes[i]);
    }
    *out = '\0';
}

bool pin_identity_of_build(note_contents build_id, pin_identity *identity)
{
    if (build_id.size < FEWEST_BUILD_ID_BYTES || build_id.size > PIN_MOST_BUILD_ID_BYTES)
        return false;
    spell(identity, "build-id:", build_id.bytes, build_id.size);
    return true;
}

/* The ELF header is left out, since it says where the section headers are. */
bool pin_identity_of_contents(const Elf64_Phdr *segments, size_t count, pin_source *source,
                              pin_identity *identity)
{
    uint64_t digest = 0;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        const uint64_t start = segment->p_offset, end = start + segment->p_filesz;
        if (segment->p_type != PT_LOAD || !segment->p_filesz || end <= sizeof(Elf64_Ehdr))
            continue;
        digest = mix(digest, segment->p_memsz);
        for (uint64_t at = start < sizeof(Elf64_Ehdr) ? sizeof(Elf64_Ehdr) : start; at < end;
             at += PIN_PIECE_BYTES) {
            const size_t size = end - at < PIN_PIECE_BYTES ? end - at : PIN_PIECE_BYTES;
            const unsigned char *piece = source->read(source, at, size);
            if (!piece)
                return false;
            digest = mix_bytes(digest, piece, piece + size);
        }
    }
    spell(identity, "digest:", (const unsigned char *)&digest, sizeof digest);
    return true;
}

typedef struct image_source {
    pin_source source;
    const unsigned char *bytes;
} image_source;

static const unsigned char *read_image(pin_source *source, uint64_t offset, size_t size)
{
    (void)size;
    return ((const image_source *)source)->bytes + offset;
}

void pin_identity_read(const pin_image *image, pin_identity *identity)
{
    note_contents id = {0};
    for (size_t i = 0; i < image->segment_count && !id.bytes; i++)
        if (image->segments[i].p_type == PT_NOTE && image->segments[i].p_filesz)
            id = note_find(image->bytes + image->segments[i].p_offset, &image->segments[i],
                           NT_GNU_BUILD_ID);
    image_source in_memory = {{read_image}, image->bytes};
    if (!pin_identity_of_build(id, identity))
        pin_identity_of_contents(image->segments, image->segment_count, &in_memory.source,
                                 identity);
}
