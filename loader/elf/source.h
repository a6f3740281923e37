/* The bytes of a file: safe to open whatever the path names, and safe to index. */
#ifndef ELF_SOURCE_H
#define ELF_SOURCE_H

#include "elf/problem.h"

#include <sys/types.h>

typedef struct elf_source {
    const unsigned char *bytes; /* the first `held` bytes of the file */
    uint64_t held, size;
    int descriptor; /* for the rest; -1 once closed */
    dev_t device;
    ino_t inode;
} elf_source;

static inline bool elf_range_fits(uint64_t offset, uint64_t size, uint64_t whole)
{
    return offset <= whole && size <= whole - offset;
}

static inline elf_source elf_source_of(const unsigned char *bytes, size_t size)
{
    return (elf_source){.bytes = bytes, .held = size, .size = size, .descriptor = -1};
}

/* Opens a regular file, and never blocks on a FIFO. Holds no bytes yet. */
bool elf_source_open(arena *memory, const char *path, elf_source *source, elf_problem *problem);
/* Opens a file and holds its first `size` bytes, in `buffer`, in two system calls. If there are
 * more, its size counts as the largest allowed until elf_source_measure() asks. */
bool elf_source_peek(arena *memory, const char *path, unsigned char *buffer, size_t size,
                     elf_source *source, elf_problem *problem);
bool elf_source_measure(arena *memory, elf_source *source, elf_problem *problem);

void elf_source_close(elf_source *source);

/* Holds the whole file, mapped until elf_source_unmap(); it may be closed meanwhile. */
bool elf_source_map(arena *memory, elf_source *source, elf_problem *problem);
void elf_source_unmap(elf_source *source);

/* From what is held, or else read into `memory`. NULL if the range is not in the file. */
const unsigned char *elf_source_read(arena *memory, const elf_source *source, uint64_t offset,
                                     uint64_t size);

#endif
