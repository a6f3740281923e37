#include "catalog/index.h"

#include "base/shell.h"
#include "catalog/validate.h"
#include "elf/arch.h"
#include "elf/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char *parse_source(arena *memory, const elf_source *source, index_content *content)
{
    char *bytes = source->size <= INDEX_MOST_BYTES ? arena_alloc_unset(memory, source->size) : NULL;
    if (!bytes || !elf_source_copy(source, 0, source->size, (unsigned char *)bytes))
        return "is damaged";
    const char *defect = index_format_parse(memory, bytes, source->size, content);
    return defect || text_equal(content->arch, elf_arch_native()->name)
               ? defect
               : "was written on another kind of machine";
}

bool index_read(arena *memory, const char *directory, index_content *content, const char **defect)
{
    elf_source source;
    elf_defect trouble;
    *content = (index_content){0};
    if (!elf_source_open(memory, path_join(memory, directory, INDEX_FILE_NAME), &source,
                         &trouble)) {
        *defect = trouble.kind == ELF_UNREADABLE ? "is not a regular file" : trouble.cause;
        return trouble.kind != ELF_MISSING && trouble.kind != ELF_NO_RESOURCES;
    }
    *defect = parse_source(memory, &source, content);
    elf_source_close(&source);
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

const char *index_tell_ignored(arena *memory, const char *directory, const char *defect)
{
    return text_format(memory, "ignoring the index %s, which %s; run mcaload --write-index %s",
                       path_join(memory, directory, INDEX_FILE_NAME), defect,
                       shell_quote(memory, directory));
}

const char *index_tell_outdated(arena *memory, const char *path)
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
    if (!entry.unread && !(entry.defect = manifest_tell_problem(memory, &result)))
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
    /* The problems themselves may differ, since releases word them differently. */
    if (now.defect || entry->defect)
        return now.defect && entry->defect;
    return manifest_equal(then, &now.described);
}
