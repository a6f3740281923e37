#include "base/replace.h"

#include "config/spelling.h"
#include "ldso/world.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 1 << 20
};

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

const char *store_read_head(arena *memory, const char *path)
{
    elf_source source;
    elf_defect defect;
    if (!elf_source_open(memory, path, &source, &defect))
        return NULL;
    const size_t size = source.size < HEAD_BYTES ? source.size : HEAD_BYTES;
    unsigned char *head = ARENA_ARRAY(memory, unsigned char, size + 1);
    const bool copied = head && elf_source_copy(&source, 0, size, head);
    elf_source_close(&source);
    return copied ? (const char *)head : NULL;
}

/* A script or a note that only mentions the word is of another kind. */
bool store_starts_with(const char *head, const char *magic)
{
    while (*(head = skip_blanks(head)) == '#')
        head += strcspn(head, "\r\n");
    return text_starts(head, magic) && blank_length(head + strlen(magic));
}

static const char *way_out(int failure)
{
    switch (failure) {
    case ENOENT:
    case ENOTDIR:
        return "make its directory";
    case EACCES:
    case EPERM:
    case EROFS:
        return "get permission to write in its directory";
    case EISDIR:
    case ELOOP:
        return "move that away";
    case ENAMETOOLONG:
        return "shorten the path";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "any old one is unchanged, so make room";
    default:
        return "any old one is unchanged, so try again";
    }
}

static mcaload_status refuse(const store_kind *kind, const char *path, int failure,
                             mcaload_error *error)
{
    char buffer[128];
    return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot write the %s %s: %s; %s%s", kind->noun, path,
                strerror_r(failure, buffer, sizeof buffer), way_out(failure),
                kind->fixed_name ? "" : " or choose another place");
}

mcaload_status store_check(arena *memory, const store_kind *kind, const char *path,
                           mcaload_error *error)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT)
        return refuse(kind, path, errno, error);
    if (exists && !S_ISREG(old.st_mode))
        return S_ISDIR(old.st_mode) ? refuse(kind, path, EISDIR, error) : MCALOAD_OK;
    const bool has_content = exists && old.st_size;
    const char *head = has_content ? store_read_head(memory, path) : "";
    const char *directory = path_directory(memory, ldso_real_path(memory, path));
    if (memory->failed)
        return FAIL_MEMORY(error);
    if (has_content && !(head && store_starts_with(head, kind->magic)))
        return FAIL(error, MCALOAD_ERR_SYSTEM, "%s exists and %s %s %s; remove it, or %s", path,
                    head ? "is not" : "cannot be read, so it may not be",
                    strchr("aeiou", *kind->noun) ? "an" : "a", kind->noun,
                    kind->fixed_name ? "move it away" : "choose another name");
    return access(directory, W_OK | X_OK) == 0 ? MCALOAD_OK : refuse(kind, path, errno, error);
}

mcaload_status store_write(arena *memory, const store_kind *kind, const char *path,
                           const text *content, mcaload_error *error)
{
    const char *real = ldso_real_path(memory, path); /* a link stays a link */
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
