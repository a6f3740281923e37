#include "ldso/folder.h"

#include <dirent.h>
#include <fcntl.h>

static mcaload_status refuse(arena *memory, const char *path, mcaload_error *error)
{
    memory->failed |= errno == ENOMEM;
    if (errno == ENOMEM)
        return FAIL_MEMORY(error);
    return FAIL(error, MCALOAD_ERR_SYSTEM, "%s: %s; give a directory that you can read", path,
                file_error_text(memory, errno));
}

static bool is_subdirectory(DIR *directory, const struct dirent *entry)
{
    struct stat facts;
    return entry->d_name[0] != '.' && !text_equal(entry->d_name, "lost+found") &&
           (entry->d_type == DT_DIR ||
            (entry->d_type == DT_UNKNOWN &&
             fstatat(dirfd(directory), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
             S_ISDIR(facts.st_mode)));
}

/* Adds the mount points, and the directories that lead to them, which the image may lack. */
static void add_mounts(arena *memory, const machine *on, const char *inner, folder_listing *folder)
{
    VEC_EACH(bind, &on->binds) {
        const char *rest = path_below(inner, bind->target);
        if (!rest || !*rest || !rest[1])
            continue;
        const char *name = text_slice(memory, rest + 1, strcspn(rest + 1, "/"));
        const char *path = path_join(memory, folder->path, name);
        if (is_among(path, &folder->paths))
            continue;
        VEC_PUSH(memory, &folder->paths, path);
        if (*name != '.' && machine_has_directory(on, path))
            VEC_PUSH(memory, &folder->subdirectories, path);
    }
}

static mcaload_status add_entries(arena *memory, const machine *on, folder_listing *folder,
                                  mcaload_error *error)
{
    const char *path = folder->path;
    char room[PATH_MAX];
    const char *located = machine_locate(on, path, room);
    DIR *directory = located ? opendir(located) : NULL;
    if (!directory)
        return refuse(memory, path, error);
    const struct dirent *entry;
    while ((errno = 0, entry = readdir(directory))) {
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
            continue;
        const char *inner = path_join(memory, path, entry->d_name);
        VEC_PUSH(memory, &folder->paths, inner);
        if (is_subdirectory(directory, entry))
            VEC_PUSH(memory, &folder->subdirectories, inner);
    }
    const mcaload_status status = errno ? refuse(memory, path, error) : MCALOAD_OK;
    closedir(directory);
    return status;
}

mcaload_status folder_read(arena *memory, const machine *on, const char *path,
                           folder_listing *folder, mcaload_error *error)
{
    *folder = (folder_listing){.path = path};
    mount_place place;
    const bool may_have_mounts = on->binds.count && machine_find(on, path, &place);
    const mcaload_status status =
        may_have_mounts && place.is_made ? MCALOAD_OK : add_entries(memory, on, folder, error);
    if (may_have_mounts)
        add_mounts(memory, on, place.inner, folder);
    VEC_SORT(&folder->paths, text_compare);
    VEC_SORT(&folder->subdirectories, text_compare);
    return status;
}

mcaload_status folder_walk(arena *memory, const machine *on, const folder_listing *top,
                           folder_limits limits, folder_listings *below, mcaload_error *error)
{
    mcaload_status failure = MCALOAD_OK;
    const size_t first = below->count;
    size_t next = first;
    for (folder_listing parent = *top;; parent = below->items[next++]) {
        VEC_EACH(path, &parent.subdirectories) {
            if (parent.depth == limits.depth || below->count - first == limits.count)
                return failure
                           ? failure
                           : FAIL(error, MCALOAD_ERR_SYSTEM,
                                  "%s is past mcaload's limit of %zu directories, %u deep; give "
                                  "the directories that hold plugins",
                                  top->path, limits.count, limits.depth);
            folder_listing folder;
            const mcaload_status status =
                folder_read(memory, on, *path, &folder, failure ? NULL : error);
            failure = failure ? failure : status;
            folder.depth = parent.depth + 1;
            VEC_PUSH(memory, below, folder);
        }
        if (next == below->count)
            return failure;
    }
}
