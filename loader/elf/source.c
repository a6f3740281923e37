#include "elf/source.h"

#include "elf/bounds.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse_errno(arena *memory, elf_problem *problem, int number)
{
    if (number == ENOENT || number == ENOTDIR)
        return elf_refuse(problem, ELF_MISSING, "does not exist, or is a dangling link",
                          "install the file, or remove the link");
    if (number == EACCES)
        return elf_refuse(problem, ELF_DENIED, "cannot be read: permission denied",
                          "make it readable (chmod a+r), or exclude it");
    if (number == ENOMEM)
        return elf_refuse_memory(memory, problem);
    char buffer[128];
    const char *cause =
        text_format(memory, "cannot be read: %s", strerror_r(number, buffer, sizeof buffer));
    if (number == EMFILE || number == ENFILE)
        return elf_refuse(problem, ELF_NO_RESOURCES, cause, "raise the limit (ulimit -n)");
    return elf_refuse(problem, ELF_UNREADABLE, cause,
                      "replace it with the real file, or remove it");
}

bool elf_source_measure(arena *memory, elf_source *source, elf_problem *problem)
{
    struct stat facts;
    if (fstat(source->descriptor, &facts) != 0)
        return refuse_errno(memory, problem, errno);
    if (!S_ISREG(facts.st_mode))
        return elf_refuse(problem, ELF_UNREADABLE,
                          S_ISDIR(facts.st_mode)    ? "is a directory"
                          : S_ISFIFO(facts.st_mode) ? "is a FIFO, on which dlopen would hang"
                                                    : "is not a regular file",
                          "remove or rename it");
    source->size = (uint64_t)facts.st_size;
    source->device = facts.st_dev;
    source->inode = facts.st_ino;
    return source->size <= ELF_MOST_FILE_BYTES ||
           elf_refuse_limit(memory, problem, ELF_MOST_FILE_BYTES >> 30, "GiB in a file");
}

static bool open_path(arena *memory, const char *path, elf_source *source, elf_problem *problem)
{
    *source = (elf_source){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    if (source->descriptor >= 0)
        return true;
    const int number = errno;
    refuse_errno(memory, problem, number);
    problem->open_error = number;
    return false;
}

bool elf_source_open(arena *memory, const char *path, elf_source *source, elf_problem *problem)
{
    if (open_path(memory, path, source, problem) && elf_source_measure(memory, source, problem))
        return true;
    elf_source_close(source);
    return false;
}

bool elf_source_peek(arena *memory, const char *path, unsigned char *buffer, size_t size,
                     elf_source *source, elf_problem *problem)
{
    if (!open_path(memory, path, source, problem))
        return false;
    const ssize_t got = pread(source->descriptor, buffer, size, 0);
    const int number = errno;
    if (got < 0) {
        /* A directory or a FIFO, most likely, which fstat names better. */
        if (elf_source_measure(memory, source, problem))
            refuse_errno(memory, problem, number);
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

bool elf_source_map(arena *memory, elf_source *source, elf_problem *problem)
{
    if (source->size == 0)
        return true;
    const unsigned char *bytes =
        mmap(NULL, source->size, PROT_READ, MAP_PRIVATE, source->descriptor, 0);
    if (bytes == MAP_FAILED)
        return refuse_errno(memory, problem, errno);
    source->bytes = bytes;
    source->held = source->size;
    return true;
}

void elf_source_unmap(elf_source *source)
{
    if (source->held)
        munmap((void *)(uintptr_t)source->bytes, source->held);
    source->held = 0;
}

const unsigned char *elf_source_read(arena *memory, const elf_source *source, uint64_t offset,
                                     uint64_t size)
{
    if (source->bytes && elf_range_fits(offset, size, source->held))
        return source->bytes + offset;
    if (source->descriptor < 0 || !elf_range_fits(offset, size, source->size))
        return NULL;
    unsigned char *bytes = ARENA_ARRAY(memory, unsigned char, size);
    for (uint64_t done = 0; bytes && done < size;) {
        const ssize_t got =
            pread(source->descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (uint64_t)got;
        else if (got == 0 || errno != EINTR)
            return NULL;
    }
    return bytes;
}
