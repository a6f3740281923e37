/* The bytes of a file: safe to open whatever the path names, and safe to index. They are copied and
 * never mapped, since touching the mapping of a file that has shrunk raises SIGBUS. */
#ifndef ELF_SOURCE_H
#define ELF_SOURCE_H

#include "elf/defect.h"

#include <sys/types.h>
#include <time.h>

typedef struct elf_source {
    const unsigned char *bytes; /* the first `held` bytes of the file */
    uint64_t held, size;
    const char *path; /* as it was opened; not a copy */
    int descriptor;   /* for the rest; -1 once closed */
    dev_t device;
    ino_t inode;
    struct timespec modified;
    struct elf_store *store; /* see elf_source_keep() */
} elf_source;

static inline bool elf_range_fits(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

static inline elf_source elf_source_of(const unsigned char *bytes, size_t size)
{
    return (elf_source){.bytes = bytes, .held = size, .size = size, .descriptor = -1};
}

/* Opens a regular file, and never blocks on a FIFO. Holds no bytes yet. */
bool elf_source_open(arena *memory, const char *path, elf_source *source, elf_defect *defect);

/* Fails as elf_source_open() does when open() gives that errno. */
bool elf_source_refuse_open(arena *memory, int error, elf_source *source, elf_defect *defect);

/* Opens a file as openat() does, and holds its first `size` bytes in `buffer`, in two system calls.
 * A longer file counts as the largest allowed, until elf_source_seek_size() is called. */
bool elf_source_peek(arena *memory, int directory, const char *path, unsigned char *buffer,
                     size_t size, elf_source *source, elf_defect *defect);

/* Sets the size of a peeked source with lseek(), which takes a third of the time of fstat(). */
bool elf_source_seek_size(arena *memory, elf_source *source, elf_defect *defect);

void elf_source_close(elf_source *source);

/* Returns a range as elf_source_fetch() does, but reads into `memory` if the source is not kept. */
const unsigned char *elf_source_read(arena *memory, const elf_source *source, uint64_t offset,
                                     uint64_t size);

/* Reads from an open source into the caller's buffer. False if it cannot read it all. */
bool elf_source_copy(const elf_source *source, uint64_t offset, uint64_t size,
                     unsigned char *buffer);

/* Keeps in `memory` whatever is read of an open source from now on. Once the source is closed, a
 * read opens `path` again. If that fails, or the file has changed, the read returns NULL and sets
 * `*late_defect`, unless that is set already. */
bool elf_source_keep(arena *memory, elf_source *source, const char *path,
                     const elf_defect **late_defect, elf_defect *defect);

/* Makes a copy of a kept source read into `memory` from now on, so that the two can serve different
 * threads. Both keep what was read so far. False if memory ran out. */
bool elf_source_branch(arena *memory, elf_source *copy, const elf_defect **late_defect);

/* Returns a range that is held or kept, which a kept source reads if need be; else NULL. The bytes
 * are aligned as they are in the file, and last as long as the arena. */
const unsigned char *elf_source_fetch(const elf_source *source, uint64_t offset, uint64_t size);

/* Reads just this range now, for fetches that are about to ask for its parts. */
void elf_source_prefetch(const elf_source *source, uint64_t offset, uint64_t size);

/* Opens a kept source again, as `open`, for elf_source_copy(). Close it afterwards. */
bool elf_source_reopen(const elf_source *source, elf_source *open);

/* Whether both were opened on one file, with the same size and time. */
bool elf_source_is_same(const elf_source *a, const elf_source *b);

/* Fails if an open source's file no longer has the size and time that it had. */
bool elf_source_is_steady(arena *memory, const elf_source *source, elf_defect *defect);

#endif
