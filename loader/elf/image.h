/* An object's segments, in a file or loaded in this process, and the one checked way from an
 * address to its bytes. Section headers are never read. */
#ifndef ELF_IMAGE_H
#define ELF_IMAGE_H

#include "elf/arch.h"
#include "elf/source.h"

#include <link.h>

typedef struct elf_image {
    const elf_arch *arch;
    const Elf64_Phdr *segments;
    size_t segment_count;
    bool fixed_address;  /* ET_EXEC */
    bool marked_padding; /* in e_ident, which the kernel allows and ld.so does not */
    bool loaded;
    uintptr_t base;           /* if loaded */
    const elf_source *source; /* if not */
} elf_image;

/* Checks all that dlopen checks before it maps a file, and that no segment is cut short. `machine`
 * is the one wanted, or NULL for any that is supported. `source` must outlive the image. */
bool elf_image_read(arena *memory, const elf_source *source, const elf_arch *arch, elf_image *image,
                    elf_defect *defect);

/* The part of that which depends on the size of the source. */
bool elf_image_check_segments(arena *memory, const elf_image *image, elf_defect *defect);

/* Valid while the object stays loaded. */
elf_image elf_image_loaded(const struct dl_phdr_info *info);

const Elf64_Phdr *elf_image_segment(const elf_image *image, uint32_t type); /* the last, or NULL */
bool elf_image_holds(const elf_image *image, uintptr_t address);            /* of a loaded image */

/* The loadable segment whose bytes in the file hold a link-time address, or NULL. */
const Elf64_Phdr *elf_image_segment_at(const elf_image *image, uint64_t address);

/* Whether a link-time address can be written once the object is relocated. */
bool elf_image_is_writable(const elf_image *image, uint64_t address);

/* For the bytes of a loaded image. AddressSanitizer's memcmp would end the process at the gaps that
 * it keeps between constants. */
bool elf_image_bytes_equal(const unsigned char *a, const unsigned char *b, size_t size);

/* Whether a read-only segment of a loaded image holds these bytes. */
bool elf_image_holds_text(const elf_image *image, const char *words, size_t length);

typedef struct elf_span {
    const unsigned char *bytes;
    uint64_t size;
} elf_span;

/* From a link-time address to the end of its segment; empty if it is in none or is misaligned. */
elf_span elf_image_span(const elf_image *image, uint64_t address, size_t alignment);

/* The same, cut to at most `most` bytes. Prefer it: a file's bytes are read only when asked for. */
elf_span elf_image_part(const elf_image *image, uint64_t address, uint64_t most);

#endif
