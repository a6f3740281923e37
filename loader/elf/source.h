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

static inline bool elf_range_fits(uint64_t offset, uint64_t size, uint64_t whole)
{
    return offset <= whole && size <= whole - offset;
}

static inline elf_source elf_source_of(const unsigned char *bytes, size_t size)
{
    return (elf_source){.bytes = bytes, .held = size, .size = size, .descriptor = -1};
}

/* Opens a regular file, and never blocks on a FIFO. Holds no bytes yet. */
bool elf_source_open(arena *memory, const char *path, elf_source *source, elf_defect *defect);
/* Fails as elf_source_open() does when open() gives that errno. */
bool elf_source_refuse_open(arena *memory, int error, elf_source *source, elf_defect *defect);
/* Opens a file as openat() does, and holds its first `size` bytes, in `buffer`, in two system
 * calls. If there are more, its size counts as the largest allowed until elf_source_measure() asks.
 */
bool elf_source_peek(arena *memory, int directory, const char *path, unsigned char *buffer,
                     size_t size, elf_source *source, elf_defect *defect);
bool elf_source_measure(arena *memory, elf_source *source, elf_defect *defect);
/* Only the size, and in a third of the time. */
bool elf_source_seek_size(arena *memory, elf_source *source, elf_defect *defect);

void elf_source_close(elf_source *source);

/* From what is held or kept, or else read into `memory`. NULL if the range is not in the file. */
const unsigned char *elf_source_read(arena *memory, const elf_source *source, uint64_t offset,
                                     uint64_t size);

/* Reads from an open source into the caller's buffer. False if it cannot read it all. */
bool elf_source_copy(const elf_source *source, uint64_t offset, uint64_t size,
                     unsigned char *buffer);

/* From now on, what is read of an open source is kept in `memory`, and reading goes on after it is
 * closed, by opening `path` again. If that fails, or finds the file changed, the read gives NULL
 * and the reason is left in `*trouble`, unless one is there already. */
bool elf_source_keep(arena *memory, elf_source *source, const char *path,
                     const elf_defect **trouble, elf_defect *defect);

/* From what is held or kept, reading it if need be; NULL if the range cannot be had. The bytes are
 * aligned as they are in the file, and last as long as the arena. */
const unsigned char *elf_source_fetch(const elf_source *source, uint64_t offset, uint64_t size);

/* Reads just this range now, for fetches that are about to ask for its parts. */
void elf_source_prefetch(const elf_source *source, uint64_t offset, uint64_t size);

/* Opens a kept source again, as `open`, for elf_source_copy(). Close it afterwards. */
bool elf_source_reopen(const elf_source *source, elf_source *open);

/* Whether an open source's file still has the size and time that it had; a problem if not. */
bool elf_source_is_steady(arena *memory, const elf_source *source, elf_defect *defect);

#endif
