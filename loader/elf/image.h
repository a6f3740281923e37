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
    bool marked_padding; /* e_ident is not padded with zeroes, which only ld.so refuses */
    bool loaded;
    uintptr_t base;           /* if loaded */
    const elf_source *source; /* if not */
} elf_image;

/* Checks all that dlopen checks before it maps a file, and that no segment is cut short. `arch` is
 * the one wanted, or NULL for any that is supported. `source` must outlive the image. */
bool elf_image_read(arena *memory, const elf_source *source, const elf_arch *arch, elf_image *image,
                    elf_defect *defect);

/* Repeats elf_image_read()'s checks of the segments, for a source whose size is now known. */
bool elf_image_check_segments(arena *memory, const elf_image *image, elf_defect *defect);

/* Returns the image of a loaded object, which is valid while the object stays loaded. */
elf_image elf_image_loaded(const struct dl_phdr_info *info);

const Elf64_Phdr *elf_image_segment(const elf_image *image, uint32_t type); /* the last, or NULL */
bool elf_image_holds(const elf_image *image, uintptr_t address);            /* of a loaded image */

/* Returns the loadable segment whose bytes in the file hold a link-time address, or NULL. */
const Elf64_Phdr *elf_image_segment_at(const elf_image *image, uint64_t address);

/* Returns true if a link-time address can be written once the object is relocated. */
bool elf_image_is_writable(const elf_image *image, uint64_t address);

/* Compares bytes of a loaded image. AddressSanitizer's memcmp would end the process at the gaps
 * that it keeps between constants. */
bool elf_image_bytes_equal(const unsigned char *a, const unsigned char *b, size_t size);

/* Returns true if a read-only segment of a loaded image holds these bytes. */
bool elf_image_holds_text(const elf_image *image, const char *words, size_t length);

typedef struct elf_span {
    const unsigned char *bytes;
    uint64_t size;
} elf_span;

/* Returns the bytes from a link-time address to the end of its segment. The span is empty if the
 * address is in no segment, or is misaligned. */
elf_span elf_image_span(const elf_image *image, uint64_t address, size_t alignment);

/* Returns at most `most` bytes at a link-time address. Prefer this to elf_image_span(), which reads
 * a file's whole segment. */
elf_span elf_image_part(const elf_image *image, uint64_t address, uint64_t most);

#endif
