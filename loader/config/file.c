#include "config/file.h"

#include "config/syntax.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 1 << 20
};

/* Another host would go on without the file, so its check does too. */
static mcaload_status unusable(arena *memory, settings *all, const char *path, const char *cause,
                               mcaload_error *error)
{
    if (!all->origin.foreign_host)
        return FAIL(error, MCALOAD_ERR_SETTING, "%s: %s", path, cause);
    warn(memory, &all->warnings, "%s: %s; %s gets no settings from it", path, cause,
         all->origin.foreign_host);
    return MCALOAD_OK;
}

static const char *cannot_read(arena *memory, int code)
{
    char buffer[128];
    return text_format(memory, "cannot read this parameter file: %s",
                       strerror_r(code, buffer, sizeof buffer));
}

static const char *encoding_problem(const char *bytes, size_t size)
{
    const bool marked = text_starts(bytes, "\xff\xfe") || text_starts(bytes, "\xfe\xff");
    if (marked || (size >= 4 && ((!bytes[0] && bytes[1] && !bytes[2]) ||
                                 (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))))
        return "this file is UTF-16 or UTF-32; save it as UTF-8, or convert it with iconv";
    if (memchr(bytes, '\0', size))
        return "this file holds NUL bytes, so it is not plain text; save it as UTF-8";
    return NULL;
}

static mcaload_status read_open_file(arena *memory, settings *all, const settings_file *file,
                                     int descriptor, mcaload_error *error)
{
    struct stat facts;
    if (fstat(descriptor, &facts) != 0)
        return unusable(memory, all, file->path, cannot_read(memory, errno), error);
    if (S_ISCHR(facts.st_mode) && facts.st_rdev == makedev(1, 3))
        return MCALOAD_OK; /* /dev/null, the usual way to blank a file out */
    if (!S_ISREG(facts.st_mode))
        return unusable(memory, all, file->path,
                        S_ISDIR(facts.st_mode) ? "this is a directory, not a parameter file"
                                               : "a parameter file must be a regular file",
                        error);
    if (facts.st_size > LARGEST_FILE)
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s: this file has %lld bytes, and the limit for a parameter file is 1 MiB",
                    file->path, (long long)facts.st_size);
    const size_t size = (size_t)facts.st_size;
    char *bytes = ARENA_ARRAY(memory, char, size + 1);
    if (!bytes)
        return FAIL_MEMORY(error);
    size_t used = 0;
    while (used < size) {
        const ssize_t got = read(descriptor, bytes + used, size - used);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return unusable(memory, all, file->path, cannot_read(memory, errno), error);
        used += got > 0 ? (size_t)got : 0;
    }
    const char *problem = encoding_problem(bytes, used);
    return problem ? unusable(memory, all, file->path, problem, error)
                   : syntax_parse(memory, all, file, bytes, error);
}

/* A home directory that cannot be entered, as after `sudo -u`, holds no file of this user's. */
static bool is_absent(const settings_file *file, int code)
{
    return code == ENOENT || code == ENOTDIR ||
           (code == EACCES && file->kind == SOURCE_USER_FILE && access(file->path, F_OK) != 0);
}

mcaload_status file_read_settings(arena *memory, settings *all, const char *path, source_kind kind,
                                  mcaload_error *error)
{
    /* O_NOFOLLOW tells a dangling link from no file at all, at no cost in the usual case. */
    const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int descriptor = open(path, flags | O_NOFOLLOW);
    const bool is_link = descriptor < 0 && errno == ELOOP;
    if (is_link)
        descriptor = open(path, flags);
    const int code = errno;
    const settings_file file = {.path = path, .kind = kind, .found = descriptor >= 0};
    VEC_PUSH(memory, &all->files, file);
    if (file.found) {
        const mcaload_status status = read_open_file(memory, all, &file, descriptor, error);
        close(descriptor);
        return status;
    }
    if (kind == SOURCE_NAMED_FILE || !is_absent(&file, code))
        return unusable(memory, all, path, cannot_read(memory, code), error);
    if (is_link)
        warn(memory, &all->warnings, "%s: skipping this parameter file, a link that leads nowhere",
             path);
    return MCALOAD_OK;
}
