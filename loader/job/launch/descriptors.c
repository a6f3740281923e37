#include "job/launch/descriptors.h"

#include "base/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Lists from /proc, since the limit on open files says nothing of their numbers. The list includes
 * the descriptor by which it was read, which is closed by then. */
static procfs_numbers list_own(arena *memory)
{
    procfs_numbers descriptors = {0};
    procfs_list(memory, procfs_self(), "fd", &descriptors);
    return descriptors;
}

bool descriptors_is_open_on(int descriptor, const char *path)
{
    struct stat held, named;
    return stat(path, &named) == 0 && fstat(descriptor, &held) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Puts `path`, opened with `flags`, in the place of `descriptor`. */
static bool reopen(int descriptor, const char *path, int flags)
{
    const int opened = open(path, flags | O_CLOEXEC);
    if (opened < 0 || opened == descriptor)
        return opened >= 0;
    const bool moved = dup3(opened, descriptor, O_CLOEXEC) >= 0;
    close(opened);
    return moved;
}

void descriptors_reserve_standard(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            reopen(descriptor, "/", O_PATH);
}

bool descriptors_is_placeholder(int descriptor)
{
    const int flags = fcntl(descriptor, F_GETFL);
    return flags >= 0 && (flags & O_PATH);
}

int descriptors_find(const char *path)
{
    arena scratch = {0};
    const procfs_numbers descriptors = list_own(&scratch);
    int found = -1;
    VEC_EACH(descriptor, &descriptors)
        if (found < 0 && descriptors_is_open_on((int)*descriptor, path))
            found = (int)*descriptor;
    arena_free(&scratch);
    return found;
}

/* `kind` is FLOCK, OFDLCK or POSIX, or "lock:" for any. */
static bool has_lock(arena *memory, int descriptor, const char *kind)
{
    const char *name = text_format(memory, "fdinfo/%d", descriptor);
    return strstr(procfs_read(memory, procfs_self(), name).bytes, kind) != NULL;
}

static bool leads_to(arena *memory, int descriptor, const string_vec *paths)
{
    VEC_EACH(path, paths)
        if (descriptors_is_open_on(descriptor, *path) ||
            (**path == '/' && descriptors_is_open_on(descriptor, path_directory(memory, *path))))
            return true;
    return false;
}

static void release(arena *memory, int descriptor, const string_vec *written)
{
    /* A child does not inherit such a lock, so mcaload has to hold it for the job. */
    if (has_lock(memory, descriptor, "POSIX"))
        return;
    struct stat facts;
    const bool is_written = leads_to(memory, descriptor, written);
    if (is_written && fstat(descriptor, &facts) == 0 && S_ISFIFO(facts.st_mode))
        return;
    /* O_PATH keeps the name /dev/fd/N valid, and holds no lock. */
    if (!is_written ||
        !reopen(descriptor, text_format(memory, "/proc/self/fd/%d", descriptor), O_PATH))
        close(descriptor);
}

void descriptors_release(const string_vec *written)
{
    arena scratch = {0};
    const procfs_numbers descriptors = list_own(&scratch);
    VEC_EACH(descriptor, &descriptors) {
        /* All of mcaload's own have FD_CLOEXEC, which none that came through exec can have. */
        const bool inherited = fcntl((int)*descriptor, F_GETFD) == 0;
        if (inherited && *descriptor != STDERR_FILENO)
            release(&scratch, (int)*descriptor, written);
    }
    arena_free(&scratch);
    descriptors_reserve_standard();
}

void descriptors_close_above_standard(void)
{
    arena scratch = {0};
    const procfs_numbers descriptors = list_own(&scratch);
    VEC_EACH(descriptor, &descriptors)
        if (*descriptor > STDERR_FILENO)
            close((int)*descriptor);
    arena_free(&scratch);
}

/* Nobody can tell that a plain file is still open, unless it is locked. */
static bool is_stderr_noticeable(arena *memory)
{
    struct stat facts;
    if (descriptors_is_placeholder(STDERR_FILENO) || fstat(STDERR_FILENO, &facts) != 0)
        return false;
    return !S_ISREG(facts.st_mode) ||
           (has_lock(memory, STDERR_FILENO, "lock:") && !has_lock(memory, STDERR_FILENO, "POSIX"));
}

/* A process that is set-uid or not dumpable may show its descriptors and hide their files. */
static bool may_hold_stderr(arena *memory, long pid, int descriptor)
{
    const char *link = text_format(memory, "/proc/%ld/fd/%d", pid, descriptor);
    errno = 0;
    return descriptors_is_open_on(STDERR_FILENO, link) || errno == EACCES;
}

bool descriptors_stderr_is_abandoned(long pid)
{
    arena scratch = {0};
    procfs_numbers descriptors = {0};
    bool abandoned = is_stderr_noticeable(&scratch) &&
                     !may_hold_stderr(&scratch, pid, STDERR_FILENO) &&
                     procfs_list(&scratch, pid, "fd", &descriptors);
    VEC_EACH(descriptor, &descriptors)
        abandoned = abandoned && !may_hold_stderr(&scratch, pid, (int)*descriptor);
    arena_free(&scratch);
    return abandoned;
}

/* An O_PATH descriptor names the pipe or terminal, and does not count as a writer. */
void descriptors_release_stderr(void)
{
    if (!reopen(STDERR_FILENO, "/proc/self/fd/2", O_PATH))
        reopen(STDERR_FILENO, "/", O_PATH);
}

/* Without O_NONBLOCK, opening a FIFO would wait for a reader. */
void descriptors_regain_stderr(void)
{
    if (descriptors_is_placeholder(STDERR_FILENO) &&
        reopen(STDERR_FILENO, "/proc/self/fd/2", O_WRONLY | O_NOCTTY | O_NONBLOCK))
        fcntl(STDERR_FILENO, F_SETFL, O_APPEND);
}
