#include "catalog/index.h"

#include "base/file.h"
#include "base/shell.h"
#include "catalog/validate.h"
#include "elf/arch.h"

#include <fcntl.h>
#include <unistd.h>

bool index_read(arena *memory, const char *directory, index_content *content, const char **defect)
{
    const file_content file =
        file_read(memory, path_join(memory, directory, INDEX_FILE_NAME), INDEX_MOST_BYTES);
    const int code = file.error;
    *content = (index_content){0};
    if (code == ENOENT || code == ENOTDIR || code == EMFILE || code == ENFILE)
        return false;
    /* The bytes are a copy in the arena, so the parser may write to them. */
    *defect = !code ? index_format_parse(memory, (char *)(uintptr_t)file.bytes, file.size, content)
              : code == EACCES                        ? "cannot be read: permission denied"
              : code == FILE_TOO_LARGE || code == EIO ? "is damaged"
                                                      : "is not a regular file";
    if (!*defect && !text_equal(content->arch, elf_arch_native()->name))
        *defect = "was written on another kind of machine";
    return !memory->failed;
}

static bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* Any change to a directory's entries changes both times, and nobody can put back the second. */
bool index_is_untouched(const index_stamp *then, const index_stamp *now)
{
    return then->inode == now->inode && is_same_time(then->modified, now->modified) &&
           is_same_time(then->changed, now->changed);
}

/* Names and inodes catch a change after which the time was put back. A copy of the whole directory
 * has other inodes, and from an archive only whole seconds. */
const char *index_find_staleness(const index_stamp *then, const index_stamp *now)
{
    const bool is_copy = then->inode != now->inode;
    const struct timespec archived = {.tv_sec = then->modified.tv_sec};
    const bool current = then->names == now->names && (is_copy || then->inodes == now->inodes) &&
                         (is_same_time(then->modified, now->modified) ||
                          (is_copy && is_same_time(archived, now->modified)));
    return current ? NULL : "is stale: the directory has changed since it was written";
}

const char *index_ignored_warning(arena *memory, const char *directory, const char *defect)
{
    return text_format(memory, "ignoring the index %s, which %s; run mcaload --write-index %s",
                       path_join(memory, directory, INDEX_FILE_NAME), defect,
                       shell_quote(memory, directory));
}

const char *index_outdated_warning(arena *memory, const char *path)
{
    return text_format(memory,
                       "%s has changed in place, so its index is stale; run mcaload "
                       "--write-index %s",
                       path, shell_quote(memory, path_directory(memory, path)));
}

static bool can_open(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return descriptor >= 0 && close(descriptor) == 0;
}

index_entry index_describe_file(arena *memory, const char *path, const char *framework,
                                const char *name)
{
    const manifest_result result = manifest_read_file(memory, path, framework, name);
    index_entry entry = {.described = {.framework = framework, .name = name}};
    entry.unread = memory->failed || (result.state == MANIFEST_UNREADABLE && !can_open(path));
    if (!entry.unread && !(entry.defect = manifest_defect_text(memory, &result)))
        entry.described = result.found;
    return entry;
}

bool index_confirm(arena *memory, const char *path, const index_entry *entry)
{
    const manifest *then = &entry->described;
    const index_entry now = index_describe_file(memory, path, then->framework, then->name);
    /* Lacking permission or a descriptor says nothing against the index. */
    if (now.unread)
        return access(path, F_OK) == 0 || errno != ENOENT;
    /* The two defects are not compared, since releases word them differently. */
    if (now.defect || entry->defect)
        return now.defect && entry->defect;
    return manifest_equal(then, &now.described);
}
