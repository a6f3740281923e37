#include "elf/source.h"

#include "base/file.h"
#include "base/map.h"
#include "elf/bounds.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 1024, /* enough for the headers and notes of most files */
    PIECE_ALIGNMENT = 8,
    CHUNK_BYTES = 1 << 14,
    MOST_PREFETCHED = 6
};

typedef struct piece {
    const unsigned char *bytes;
    uint64_t offset, size;
} piece;

struct elf_store {
    arena *memory;
    const char *path;
    const elf_defect **late_defect;
    piece prefetched[MOST_PREFETCHED];
    size_t prefetched_count;
    map by_chunk; /* the longest piece that starts at each multiple of CHUNK_BYTES */
    uint64_t total;
};

static bool refuse_errno(arena *memory, elf_defect *defect, int number)
{
    if (number == ENOENT || number == ENOTDIR)
        return elf_refuse(defect, ELF_MISSING, "does not exist, or is a dangling link",
                          "install the file, or remove the link");
    if (number == EACCES)
        return elf_refuse(defect, ELF_DENIED, "cannot be read: permission denied",
                          "make it readable (chmod a+r), or exclude it");
    if (number == ENOMEM)
        return elf_refuse_memory(memory, defect);
    const char *cause = text_format(memory, "cannot be read: %s", file_error_text(memory, number));
    if (number == EMFILE || number == ENFILE)
        return elf_refuse(defect, ELF_NO_RESOURCES, cause, "raise the limit (ulimit -n)");
    return elf_refuse(defect, ELF_UNREADABLE, cause, "replace it with the real file, or remove it");
}

static bool read_metadata(arena *memory, elf_source *source, elf_defect *defect)
{
    struct stat facts;
    if (fstat(source->descriptor, &facts) != 0)
        return refuse_errno(memory, defect, errno);
    if (!S_ISREG(facts.st_mode))
        return elf_refuse(defect, ELF_UNREADABLE,
                          S_ISDIR(facts.st_mode)    ? "is a directory"
                          : S_ISFIFO(facts.st_mode) ? "is a FIFO, on which dlopen would hang"
                                                    : "is not a regular file",
                          "remove or rename it");
    source->size = (uint64_t)facts.st_size;
    source->device = facts.st_dev;
    source->inode = facts.st_ino;
    source->modified = facts.st_mtim;
    return source->size <= ELF_MOST_FILE_BYTES ||
           elf_refuse_limit(memory, defect, ELF_MOST_FILE_BYTES >> 30, "GiB in a file");
}

bool elf_source_seek_size(arena *memory, elf_source *source, elf_defect *defect)
{
    const off_t end = lseek(source->descriptor, 0, SEEK_END);
    if (end <= 0 || (uint64_t)end > ELF_MOST_FILE_BYTES)
        return read_metadata(memory, source, defect);
    source->size = (uint64_t)end;
    return true;
}

bool elf_source_refuse_open(arena *memory, int error, elf_source *source, elf_defect *defect)
{
    *source = (elf_source){.descriptor = -1};
    refuse_errno(memory, defect, error);
    defect->open_error = error;
    return false;
}

static bool open_path(arena *memory, int directory, const char *path, elf_source *source,
                      elf_defect *defect)
{
    *source = (elf_source){
        .path = path,
        .descriptor = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    return source->descriptor >= 0 || elf_source_refuse_open(memory, errno, source, defect);
}

bool elf_source_open(arena *memory, const char *path, elf_source *source, elf_defect *defect)
{
    if (open_path(memory, AT_FDCWD, path, source, defect) && read_metadata(memory, source, defect))
        return true;
    elf_source_close(source);
    return false;
}

bool elf_source_peek(arena *memory, int directory, const char *path, unsigned char *buffer,
                     size_t size, elf_source *source, elf_defect *defect)
{
    if (!open_path(memory, directory, path, source, defect))
        return false;
    const ssize_t got = pread(source->descriptor, buffer, size, 0);
    const int number = errno;
    if (got < 0) {
        /* A directory or a FIFO, most likely, which fstat names better. */
        if (read_metadata(memory, source, defect))
            refuse_errno(memory, defect, number);
        elf_source_close(source);
        return false;
    }
    source->bytes = buffer;
    source->held = (uint64_t)got;
    source->size = source->held < size ? source->held : ELF_MOST_FILE_BYTES;
    return true;
}

void elf_source_close(elf_source *source)
{
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = -1;
}

bool elf_source_copy(const elf_source *source, uint64_t offset, uint64_t size,
                     unsigned char *buffer)
{
    for (uint64_t done = 0; done < size;) {
        const ssize_t got =
            pread(source->descriptor, buffer + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (uint64_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static bool refuse_changed(elf_defect *defect)
{
    return elf_refuse(defect, ELF_UNREADABLE, "changed while it was being read",
                      "try again once it is fully written");
}

bool elf_source_is_same(const elf_source *a, const elf_source *b)
{
    return a->device == b->device && a->inode == b->inode && a->size == b->size &&
           a->modified.tv_sec == b->modified.tv_sec && a->modified.tv_nsec == b->modified.tv_nsec;
}

bool elf_source_is_steady(arena *memory, const elf_source *source, elf_defect *defect)
{
    elf_source now = *source;
    return read_metadata(memory, &now, defect) &&
           (elf_source_is_same(source, &now) || refuse_changed(defect));
}

/* The caller that reports a late defect does not know the file, so the cause names it. */
static void report_late_defect(const struct elf_store *store, elf_defect defect)
{
    elf_defect *kept = *store->late_defect ? NULL : ARENA_NEW(store->memory, elf_defect);
    if (!kept)
        return;
    *kept = defect;
    kept->cause = text_format(store->memory, "(%s) %s", store->path, defect.cause);
    *store->late_defect = kept;
}

bool elf_source_reopen(const elf_source *source, elf_source *open)
{
    const struct elf_store *store = source->store;
    elf_defect defect = {0};
    *open = (elf_source){.descriptor = -1};
    if (!store)
        return false;
    if (elf_source_open(store->memory, store->path, open, &defect) &&
        elf_source_is_same(source, open))
        return true;
    elf_source_close(open);
    if (defect.kind != ELF_NO_RESOURCES)
        refuse_changed(&defect);
    report_late_defect(store, defect);
    return false;
}

static bool copy_after_closing(const elf_source *source, uint64_t offset, uint64_t size,
                               unsigned char *buffer)
{
    elf_source open;
    elf_defect defect = {0};
    if (!elf_source_reopen(source, &open))
        return false;
    const bool copied = elf_source_copy(&open, offset, size, buffer) ||
                        refuse_errno(source->store->memory, &defect, EIO);
    const bool steady = elf_source_is_steady(source->store->memory, &open, &defect);
    elf_source_close(&open);
    if (!copied || !steady)
        report_late_defect(source->store, defect);
    return copied && steady;
}

static piece read_piece(const elf_source *source, uint64_t offset, uint64_t size)
{
    struct elf_store *store = source->store;
    unsigned char *bytes = arena_alloc_unset(store->memory, size);
    store->total += size;
    if (!bytes || !(source->descriptor >= 0 ? elf_source_copy(source, offset, size, bytes)
                                            : copy_after_closing(source, offset, size, bytes)))
        return (piece){0};
    return (piece){bytes, offset, size};
}

bool elf_source_keep(arena *memory, elf_source *source, const char *path,
                     const elf_defect **late_defect, elf_defect *defect)
{
    if (!(source->store = ARENA_NEW(memory, struct elf_store)))
        return elf_refuse_memory(memory, defect);
    *source->store = (struct elf_store){.memory = memory, .path = path, .late_defect = late_defect};
    const piece head = read_piece(source, 0, source->size < HEAD_BYTES ? source->size : HEAD_BYTES);
    source->bytes = head.bytes;
    source->held = head.size;
    return head.bytes ||
           (memory->failed ? elf_refuse_memory(memory, defect) : refuse_errno(memory, defect, EIO));
}

bool elf_source_branch(arena *memory, elf_source *copy, const elf_defect **late_defect)
{
    struct elf_store *store = ARENA_NEW(memory, struct elf_store);
    if (!store)
        return false;
    *store = *copy->store;
    store->memory = memory;
    store->late_defect = late_defect;
    store->by_chunk = (map){0};
    copy->store = store;
    return true;
}

static const unsigned char *part_of(const piece *outer, uint64_t offset, uint64_t size)
{
    return outer && outer->bytes && offset >= outer->offset &&
                   elf_range_fits(offset - outer->offset, size, outer->size)
               ? outer->bytes + (offset - outer->offset)
               : NULL;
}

static const unsigned char *find_in_memory(const elf_source *source, uint64_t offset, uint64_t size)
{
    const struct elf_store *store = source->store;
    const unsigned char *bytes = part_of(&(piece){source->bytes, 0, source->held}, offset, size);
    for (size_t i = 0; !bytes && store && i < store->prefetched_count; i++)
        bytes = part_of(&store->prefetched[i], offset, size);
    return bytes;
}

static bool can_read(const elf_source *source, uint64_t offset, uint64_t size)
{
    return source->store && size <= ELF_MOST_READ_BYTES &&
           elf_range_fits(offset, size, source->size);
}

void elf_source_prefetch(const elf_source *source, uint64_t offset, uint64_t size)
{
    struct elf_store *store = source->store;
    const uint64_t lead = offset % PIECE_ALIGNMENT;
    if (can_read(source, offset, size) && store->prefetched_count < MOST_PREFETCHED &&
        !find_in_memory(source, offset, size))
        store->prefetched[store->prefetched_count++] =
            read_piece(source, offset - lead, size + lead);
}

static const piece *chunks_at(const elf_source *source, uint64_t start, uint64_t size)
{
    struct elf_store *store = source->store;
    piece *cached =
        map_obtain(store->memory, &store->by_chunk, &start, sizeof start, sizeof *cached, NULL);
    if (!cached || (cached->bytes && cached->size >= size))
        return cached;
    const uint64_t rounded = (size + CHUNK_BYTES - 1) / CHUNK_BYTES * CHUNK_BYTES;
    *cached =
        read_piece(source, start, rounded < source->size - start ? rounded : source->size - start);
    return cached;
}

const unsigned char *elf_source_fetch(const elf_source *source, uint64_t offset, uint64_t size)
{
    const unsigned char *bytes = find_in_memory(source, offset, size);
    if (bytes || !can_read(source, offset, size))
        return bytes;
    /* Pieces may overlap, so once they have cost twice the file, one copy of it all serves. */
    if (source->store->total / 2 > source->size)
        return part_of(chunks_at(source, 0, source->size), offset, size);
    const uint64_t lead = offset % CHUNK_BYTES;
    return part_of(chunks_at(source, offset - lead, size + lead), offset, size);
}

const unsigned char *elf_source_read(arena *memory, const elf_source *source, uint64_t offset,
                                     uint64_t size)
{
    const unsigned char *cached = elf_source_fetch(source, offset, size);
    if (cached || source->store || source->descriptor < 0 ||
        !elf_range_fits(offset, size, source->size))
        return cached;
    unsigned char *bytes = arena_alloc_unset(memory, size);
    return bytes && elf_source_copy(source, offset, size, bytes) ? bytes : NULL;
}
