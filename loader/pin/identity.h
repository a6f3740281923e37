/* Which build a file is, wherever it lies: its build id, or else a digest of what ld.so maps of it.
 * Stripping changes neither. Both guard against accidents; they are not signatures. */
#ifndef PIN_IDENTITY_H
#define PIN_IDENTITY_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

/* A whole file in memory, whose segments were checked to lie in it. */
typedef struct pin_image {
    const unsigned char *bytes;
    const Elf64_Phdr *segments;
    size_t segment_count;
} pin_image;

/* `bytes` is aligned to 8. False unless it is a sound 64-bit little-endian ELF file. */
bool pin_image_read(const unsigned char *bytes, size_t size, pin_image *image);

typedef struct pin_note {
    const unsigned char *bytes;
    size_t size;
} pin_note;

/* The contents of the GNU note of this type; empty if there is none. */
pin_note pin_image_note(const pin_image *image, uint32_t type);

enum {
    PIN_MOST_BUILD_ID_BYTES = 64
};

typedef struct pin_identity {
    char text[sizeof "build-id:" + PIN_MOST_BUILD_ID_BYTES + PIN_MOST_BUILD_ID_BYTES];
} pin_identity;

void pin_identity_read(const pin_image *image, pin_identity *identity);

/* The same from the build id alone. False if that will not do, and the file must be read. */
bool pin_identity_of_build(pin_note build_id, pin_identity *identity);

#endif
