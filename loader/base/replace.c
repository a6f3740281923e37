#include "base/replace.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* The name is random, since processes in two containers, or on two hosts, can have one pid. */
static const char *name_draft(arena *memory, const char *directory)
{
    unsigned long long unique = (unsigned long long)(clock_seconds() * 1e9);
    (void)!getrandom(&unique, sizeof unique, GRND_NONBLOCK);
    return text_format(memory, "%s/.mcaload.%llx", directory, unique);
}

/* With `nameless` the draft gets its name only once it is complete, so that even SIGKILL leaves
 * nothing. Network file systems cannot do that. */
static int write_draft(arena *memory, const char *path, const text *content, const char *name,
                       bool nameless)
{
    const int descriptor =
        nameless ? open(path_directory(memory, path), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666)
                 : open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    struct stat old;
    if (stat(path, &old) == 0)
        fchmod(descriptor, old.st_mode & 0777);
    int error = file_write(descriptor, content);
    if (!error && fsync(descriptor) != 0)
        error = errno;
    if (!error && nameless &&
        linkat(AT_FDCWD, text_format(memory, "/proc/self/fd/%d", descriptor), AT_FDCWD, name,
               AT_SYMLINK_FOLLOW) != 0)
        error = errno;
    return close(descriptor) != 0 && !error ? errno : error;
}

int replace_begin(arena *memory, const char *path, const text *content, replace_draft *draft)
{
    sigset_t all_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &draft->old_mask);
    draft->path = name_draft(memory, path_directory(memory, path));
    if (memory->failed)
        return ENOMEM;
    return write_draft(memory, path, content, draft->path, true)
               ? write_draft(memory, path, content, draft->path, false)
               : 0;
}

void replace_end(const replace_draft *draft)
{
    unlink(draft->path);
    pthread_sigmask(SIG_SETMASK, &draft->old_mask, NULL);
}

int replace_file(arena *memory, const char *path, const text *content)
{
    const char *real = file_real_path(memory, path);
    replace_draft draft;
    int error = replace_begin(memory, real, content, &draft);
    if (!error && rename(draft.path, real) != 0)
        error = errno;
    replace_end(&draft);
    return error;
}
