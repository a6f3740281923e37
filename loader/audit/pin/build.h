/* Which build a file is, wherever it lies: its build id, or else a digest of what ld.so maps of it.
 * Stripping changes neither. Both guard against accidents; they are not signatures. */
#ifndef AUDIT_PIN_BUILD_H
#define AUDIT_PIN_BUILD_H

#include "audit/notes.h"

/* A whole file in memory, whose segments were checked to lie in it. */
typedef struct pin_image {
    const unsigned char *bytes;
    const Elf64_Phdr *segments;
    size_t segment_count;
} pin_image;

/* `bytes` is aligned to 8. False unless it is a sound 64-bit little-endian ELF file. */
bool pin_image_read(const unsigned char *bytes, size_t size, pin_image *image);

enum {
    PIN_MOST_BUILD_ID_BYTES = 64,
    PIN_PIECE_BYTES = 1 << 16
};

typedef struct pin_identity {
    char text[sizeof "build-id:" + PIN_MOST_BUILD_ID_BYTES + PIN_MOST_BUILD_ID_BYTES];
} pin_identity;

void pin_identity_read(const pin_image *image, pin_identity *identity);

/* The same from the build id alone. False if that will not do, and the file must be read. */
bool pin_identity_of_build(note_contents build_id, pin_identity *identity);

/* Gives `size` bytes of a file, at most PIN_PIECE_BYTES, until its next call; or NULL. */
typedef struct pin_source {
    const unsigned char *(*read)(struct pin_source *source, uint64_t offset, size_t size);
} pin_source;

/* The digest of a file with these program headers. False if it cannot be read. */
bool pin_identity_of_contents(const Elf64_Phdr *segments, size_t count, pin_source *source,
                              pin_identity *identity);

#endif
