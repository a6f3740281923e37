#include "cli/output_claim.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define ORIGIN_ATTRIBUTE "user.mcaload.origin"
#define STAMP_ATTRIBUTE "user.mcaload.stamp"

enum {
    MOST_NAMES = 1 << 20,
    MOST_ATTRIBUTE_BYTES = 1024,
    STALE_LOCK_SECONDS = 600 /* far more than the clocks of a cluster differ */
};

static const char *name_at(arena *memory, const output_claim *claim, size_t number)
{
    return number ? text_format(memory, "%s.other%zu", claim->name, number) : claim->name;
}

/* Returns a string that changes when the file is written or replaced, or NULL if there is no file.
 * An inode's number alone is soon used again. */
static const char *stamp_of(arena *memory, const char *path)
{
    struct stat file;
    return stat(path, &file) != 0
               ? NULL
               : text_format(memory, "%ju %jd %jd.%09ld", (uintmax_t)file.st_ino,
                             (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec,
                             file.st_mtim.tv_nsec);
}

static const char *read_attribute(arena *memory, const char *path, const char *name)
{
    char value[MOST_ATTRIBUTE_BYTES] = "";
    getxattr(path, name, value, sizeof value - 1);
    return text_copy(memory, value);
}

void output_claim_begin(output_claim *claim, const char *name)
{
    claim->name = name;
    for (size_t number = 0; number < MOST_NAMES; number++) {
        const char *stamp = stamp_of(claim->memory, name_at(claim->memory, claim, number));
        if ((!stamp && number > 0) || !VEC_PUSH(claim->memory, &claim->earlier, stamp))
            break;
    }
}

/* Attributes outlive the content: cp and a shell's > keep those of the file that they overwrite. */
bool output_claim_is_report(arena *memory, const char *path)
{
    return text_equal(read_attribute(memory, path, STAMP_ATTRIBUTE), stamp_of(memory, path));
}

static bool may_take(arena *memory, const output_claim *claim, const char *path)
{
    const size_t number = claim->number;
    const char *stamp = stamp_of(memory, path);
    if (!stamp || text_equal(stamp, claim->written))
        return true;
    /* The user gave up NAME itself, and knows nothing of the other names. */
    if (number > 0 && !output_claim_is_report(memory, path))
        return false;
    const origin writer = origin_parse(memory, read_attribute(memory, path, ORIGIN_ATTRIBUTE));
    return number < claim->earlier.count && text_equal(stamp, claim->earlier.items[number]) &&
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
    if (!may_take(memory, claim, path) || !lock(lock_path))
        return EEXIST;
    const int failure = !may_take(memory, claim, path) ? EEXIST
                        : memory->failed               ? ENOMEM
                        : rename(draft, path) != 0     ? errno
                                                       : 0;
    unlink(lock_path);
    return failure;
}

int output_claim_place(output_claim *claim, const char *draft)
{
    const char *lines = origin_format(claim->memory, &claim->own);
    const char *stamp = stamp_of(claim->memory, draft);
    if (!stamp || claim->memory->failed)
        return stamp ? ENOMEM : errno;
    setxattr(draft, ORIGIN_ATTRIBUTE, lines, strlen(lines), 0);
    setxattr(draft, STAMP_ATTRIBUTE, stamp, strlen(stamp), 0);
    int failure = EEXIST;
    for (; claim->number < MOST_NAMES; claim->number++) {
        arena scratch = {0};
        failure = try_name(&scratch, claim, draft);
        arena_free(&scratch);
        if (failure != EEXIST)
            break;
    }
    claim->written = failure ? claim->written : stamp;
    return failure;
}
