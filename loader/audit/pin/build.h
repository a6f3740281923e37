/* Identifies a build, wherever its file lies: by its build id, or else by a digest of what ld.so
 * maps. Stripping changes neither. Both guard against accidents; they are not signatures. */
#ifndef AUDIT_PIN_BUILD_H
#define AUDIT_PIN_BUILD_H

#include "audit/notes.h"

/* A whole file in memory, whose segments were checked to lie in it. */
typedef struct pin_image {
    const unsigned char *bytes;
    const Elf64_Phdr *segments;
    size_t segment_count;
} pin_image;

/* Returns false unless `bytes`, which is aligned to 8, is a sound 64-bit little-endian ELF file. */
bool pin_image_read(const unsigned char *bytes, size_t size, pin_image *image);

enum {
    PIN_MOST_BUILD_ID_BYTES = 64,
    PIN_PIECE_BYTES = 1 << 16
};

typedef struct pin_identity {
    char text[sizeof "build-id:" + PIN_MOST_BUILD_ID_BYTES + PIN_MOST_BUILD_ID_BYTES];
} pin_identity;

void pin_identity_read(const pin_image *image, pin_identity *identity);

/* Makes the identity from a build id. Returns false if that will not do: read the file then. */
bool pin_identity_of_build(note_contents build_id, pin_identity *identity);

/* `read` returns NULL, or `size` bytes (at most PIN_PIECE_BYTES) that last until its next call. */
typedef struct pin_source {
    const unsigned char *(*read)(struct pin_source *source, uint64_t offset, size_t size);
} pin_source;

/* Makes the identity from a digest of these segments. Returns false if they cannot be read. */
bool pin_identity_of_contents(const Elf64_Phdr *segments, size_t count, pin_source *source,
                              pin_identity *identity);

#endif
