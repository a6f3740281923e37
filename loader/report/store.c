#include "report/store.h"

#include "link/world.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_all(int descriptor, const text *content)
{
    for (size_t done = 0; done < content->length;) {
        const ssize_t count = write(descriptor, content->bytes + done, content->length - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

/* These two return 0 or errno. */

static int write_to_device(const char *path, const text *content)
{
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    const int failure =
        fcntl(descriptor, F_SETFL, 0) == 0 && write_all(descriptor, content) ? 0 : errno;
    close(descriptor);
    return failure;
}

static int replace_file(const char *path, const char *draft, const struct stat *old,
                        const text *content)
{
    const int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    const bool written = (!old || fchmod(descriptor, old->st_mode & 0777) == 0) &&
                         write_all(descriptor, content) && fsync(descriptor) == 0;
    int failure = written ? 0 : errno;
    if (close(descriptor) != 0 && !failure)
        failure = errno;
    if (!failure && rename(draft, path) != 0)
        failure = errno;
    if (failure)
        unlink(draft);
    return failure;
}

static bool is_of_kind(arena *memory, const store_kind *kind, const char *path)
{
    elf_source source;
    elf_problem problem;
    if (!elf_source_open(memory, path, &source, &problem))
        return false;
    const size_t size = source.size < 4096 ? source.size : 4096;
    const unsigned char *head = elf_source_read(memory, &source, 0, size);
    elf_source_close(&source);
    return !size ||
           (head && !memchr(head, 0, size) && memmem(head, size, kind->magic, strlen(kind->magic)));
}

static mcaload_status refuse(const store_kind *kind, const char *path, int failure,
                             mcaload_error *error)
{
    char buffer[128];
    return FAIL(error, MCALOAD_ERR_SYSTEM,
                "cannot write the %s %s: %s; any old one is unchanged, so make room or choose "
                "another place",
                kind->noun, path, strerror_r(failure, buffer, sizeof buffer));
}

mcaload_status store_check(arena *memory, const store_kind *kind, const char *path,
                           mcaload_error *error)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return S_ISDIR(old.st_mode) ? refuse(kind, path, EISDIR, error) : MCALOAD_OK;
    const bool foreign = exists && !is_of_kind(memory, kind, path);
    const char *directory = path_directory(memory, link_real_path(memory, path));
    if (memory->failed)
        return FAIL_MEMORY(error);
    if (foreign)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "%s exists and is not a %s; remove it, or choose another name", path,
                    kind->noun);
    return access(directory, W_OK | X_OK) == 0 ? MCALOAD_OK : refuse(kind, path, errno, error);
}

mcaload_status store_write(arena *memory, const store_kind *kind, const char *path,
                           const text *content, mcaload_error *error)
{
    const char *real = link_real_path(memory, path); /* a link stays a link */
    const char *draft = text_format(memory, "%s.%ld.tmp", real, (long)getpid());
    const mcaload_status status =
        memory->failed ? FAIL_MEMORY(error) : store_check(memory, kind, path, error);
    if (status)
        return status;
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    const int failure = exists && !S_ISREG(old.st_mode)
                            ? write_to_device(path, content)
                            : replace_file(real, draft, exists ? &old : NULL, content);
    return failure ? refuse(kind, path, failure, error) : MCALOAD_OK;
}
