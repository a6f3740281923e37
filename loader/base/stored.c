#include "base/stored.h"

#include "base/replace.h"
#include "base/spelling.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 1 << 20
};

mcaload_status stored_read(arena *memory, const stored_kind *kind, const char *path,
                           file_content *content, mcaload_error *error)
{
    *content = file_read_text(memory, path, kind->most_bytes);
    const char *cause = file_error_text(memory, content->error);
    if (memory->failed)
        return FAIL_MEMORY(error);
    switch (content->error) {
    case 0:
        return MCALOAD_OK;
    case FILE_TOO_LARGE:
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s is past the limit of %zu MiB for a %s; is it the right file?", path,
                    kind->most_bytes >> 20, kind->noun);
    case FILE_NOT_TEXT:
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "the %s %s is not text: %s, or write one under another name with %s",
                    kind->noun, path, cause, kind->option);
    case ENOENT:
    case ENOTDIR:
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "the %s %s does not exist, or is a dangling link; %s makes one", kind->noun,
                    path, kind->option);
    default:
        return FAIL(error, MCALOAD_ERR_SYSTEM, "the %s %s cannot be read: %s; %s", kind->noun, path,
                    cause,
                    content->error == EACCES ? "get permission to read it and its directory"
                    : content->error == EMFILE
                        ? "raise the limit (ulimit -n)"
                        : text_format(memory, "give a file that %s wrote", kind->option));
    }
}

const char *stored_head(arena *memory, const char *path)
{
    const file_content head = file_read(memory, path, HEAD_BYTES);
    return !head.error || head.error == FILE_TOO_LARGE ? head.bytes : NULL;
}

bool stored_has_magic(const char *head, const char *magic)
{
    while (*(head = skip_blanks(head)) == '#')
        head += strcspn(head, "\r\n");
    return text_starts(head, magic) && blank_length(head + strlen(magic));
}

static const char *cure_for(int failure)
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

static mcaload_status refuse(arena *memory, const stored_kind *kind, const char *path, int failure,
                             mcaload_error *error)
{
    return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot write the %s %s: %s; %s%s", kind->noun, path,
                file_error_text(memory, failure), cure_for(failure),
                kind->fixed_name ? "" : " or choose another place");
}

mcaload_status stored_check(arena *memory, const stored_kind *kind, const char *path,
                            mcaload_error *error)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT)
        return refuse(memory, kind, path, errno, error);
    if (exists && !S_ISREG(old.st_mode))
        return S_ISDIR(old.st_mode) ? refuse(memory, kind, path, EISDIR, error) : MCALOAD_OK;
    const bool has_content = exists && old.st_size;
    const char *head = has_content ? stored_head(memory, path) : "";
    const char *directory = path_directory(memory, file_real_path(memory, path));
    if (memory->failed)
        return FAIL_MEMORY(error);
    if (has_content && !(head && stored_has_magic(head, kind->magic)))
        return FAIL(error, MCALOAD_ERR_SYSTEM, "%s exists and %s %s %s; remove it, or %s", path,
                    head ? "is not" : "cannot be read, so it may not be",
                    strchr("aeiou", *kind->noun) ? "an" : "a", kind->noun,
                    kind->fixed_name ? "move it away" : "choose another name");
    return access(directory, W_OK | X_OK) == 0 ? MCALOAD_OK
                                               : refuse(memory, kind, path, errno, error);
}

static int write_to_device(const char *path, const text *content)
{
    /* O_NONBLOCK refuses a FIFO that nobody reads. */
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    const int failure = file_write(descriptor, content);
    close(descriptor);
    return failure;
}

mcaload_status stored_write(arena *memory, const stored_kind *kind, const char *path,
                            const text *content, mcaload_error *error)
{
    const mcaload_status status =
        memory->failed ? FAIL_MEMORY(error) : stored_check(memory, kind, path, error);
    if (status)
        return status;
    struct stat old;
    const int failure = stat(path, &old) == 0 && !S_ISREG(old.st_mode)
                            ? write_to_device(path, content)
                            : replace_file(memory, path, content);
    return failure ? refuse(memory, kind, path, failure, error) : MCALOAD_OK;
}
