#include "cli/output_claim.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define ORIGIN_ATTRIBUTE "user.mcaload.origin"

enum {
    MOST_NAMES = 1 << 20,
    MOST_ORIGIN_BYTES = 1024,
    STALE_LOCK_SECONDS = 600 /* far more than the clocks of a cluster differ */
};

static const char *name_at(arena *memory, const output_claim *claim, size_t number)
{
    return number ? text_format(memory, "%s.other%zu", claim->name, number) : claim->name;
}

void output_claim_begin(output_claim *claim, const char *name)
{
    arena scratch = {0};
    claim->name = name;
    struct stat file;
    for (size_t number = 0; number < MOST_NAMES; number++) {
        const bool exists = stat(name_at(&scratch, claim, number), &file) == 0;
        if (!exists && number > 0)
            break;
        VEC_PUSH(claim->memory, &claim->earlier, exists ? file : (struct stat){0});
    }
    arena_free(&scratch);
}

/* Compares size and time too, since an inode's number is soon used again. */
static bool is_unchanged(const struct stat *then, const struct stat *now)
{
    return then->st_ino == now->st_ino && then->st_size == now->st_size &&
           then->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           then->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

static origin origin_of(arena *memory, const char *path)
{
    char lines[MOST_ORIGIN_BYTES] = "";
    getxattr(path, ORIGIN_ATTRIBUTE, lines, sizeof lines - 1);
    return origin_parse(memory, lines);
}

bool output_claim_is_report(const char *path)
{
    return getxattr(path, ORIGIN_ATTRIBUTE, NULL, 0) >= 0;
}

static bool may_take(arena *memory, const output_claim *claim, size_t number, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || (claim->written.st_ino && is_unchanged(&claim->written, &file)))
        return true;
    /* The user gave up NAME itself, and knows nothing of the other names. */
    if (number > 0 && !output_claim_is_report(path))
        return false;
    const origin writer = origin_of(memory, path);
    return number < claim->earlier.count && is_unchanged(&claim->earlier.items[number], &file) &&
           !origin_is_other_member(&claim->own, &writer);
}

/* Creates a lock file; false if another process holds it. Not every shared file system has flock,
 * but each has O_EXCL. If no lock can be made at all, the rename is left to say why. */
static bool lock(const char *path)
{
    struct stat old;
    if (stat(path, &old) == 0 && time(NULL) - old.st_mtime > STALE_LOCK_SECONDS)
        unlink(path);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno != EEXIST;
    close(descriptor);
    return true;
}

/* Returns 0, EEXIST if the name is another's, or some other errno. */
static int try_name(arena *memory, const output_claim *claim, const char *draft)
{
    const char *path = file_real_path(memory, name_at(memory, claim, claim->number));
    const char *lock_path =
        text_format(memory, "%s/.mcaload.%s.lock", path_directory(memory, path), path_name(path));
    if (!may_take(memory, claim, claim->number, path) || !lock(lock_path))
        return EEXIST;
    const int failure = !may_take(memory, claim, claim->number, path) ? EEXIST
                        : memory->failed                              ? ENOMEM
                        : rename(draft, path) != 0                    ? errno
                                                                      : 0;
    unlink(lock_path);
    return failure;
}

const char *output_claim_place(output_claim *claim, const char *draft)
{
    const char *lines = origin_format(claim->memory, &claim->own);
    setxattr(draft, ORIGIN_ATTRIBUTE, lines, strlen(lines), 0);
    struct stat written = {0};
    stat(draft, &written);
    int failure = EEXIST;
    for (; claim->number < MOST_NAMES; claim->number++) {
        arena scratch = {0};
        failure = try_name(&scratch, claim, draft);
        arena_free(&scratch);
        if (failure != EEXIST)
            break;
    }
    if (failure) {
        errno = failure;
        return NULL;
    }
    claim->written = written;
    return name_at(claim->memory, claim, claim->number);
}
