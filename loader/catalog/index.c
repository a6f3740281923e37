#include "catalog/index.h"

#include "catalog/validate.h"
#include "elf/machine.h"
#include "elf/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char *parse_file(arena *memory, const char *path, index_content *content)
{
    elf_source source;
    elf_problem problem;
    if (!elf_source_open(memory, path, &source, &problem))
        return problem.fault == ELF_UNREADABLE ? "is not a regular file" : problem.cause;
    char *bytes = source.size <= INDEX_MOST_BYTES ? arena_alloc_unset(memory, source.size) : NULL;
    const bool whole = bytes && elf_source_copy(&source, 0, source.size, (unsigned char *)bytes);
    elf_source_close(&source);
    return whole ? index_format_parse(memory, bytes, source.size, content) : "is damaged";
}

/* Any change to a directory's entries changes its time. Inodes catch one after which the time was
 * put back. A copy of the whole directory has other inodes, and from an archive only whole
 * seconds. */
static bool is_current(const index_stamp *then, const index_stamp *now)
{
    const bool is_copy = then->inode != now->inode;
    return then->names == now->names && (is_copy || then->inodes == now->inodes) &&
           then->modified.tv_sec == now->modified.tv_sec &&
           (then->modified.tv_nsec == now->modified.tv_nsec || (is_copy && !now->modified.tv_nsec));
}

const char *index_read(arena *memory, const inventory_directory *directory, index_content *content)
{
    *content = (index_content){0};
    const char *problem =
        parse_file(memory, path_join(memory, directory->path, INDEX_FILE_NAME), content);
    if (!problem && !text_equal(content->machine, elf_machine_native()->name))
        problem = "was written on another kind of machine";
    if (!problem && !is_current(&content->stamp, &directory->stamp))
        problem = "is stale: the directory has changed since it was written";
    if (problem)
        *content = (index_content){0};
    return problem;
}

const char *index_tell_ignored(arena *memory, const char *directory, const char *problem)
{
    return text_format(memory, "ignoring the index %s, which %s; run mcaload --write-index %s",
                       path_join(memory, directory, INDEX_FILE_NAME), problem, directory);
}

const char *index_tell_outdated(arena *memory, const char *path)
{
    return text_format(memory,
                       "%s has changed in place, so its index is stale; run mcaload "
                       "--write-index %s",
                       path, path_directory(memory, path));
}

static bool can_open(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return descriptor >= 0 && close(descriptor) == 0;
}

bool index_describe_file(arena *memory, const char *path, const char *framework, const char *name,
                         index_entry *entry)
{
    const manifest_result result = manifest_read_file(memory, path, framework, name);
    *entry = (index_entry){.described = {.framework = framework, .name = name}};
    if (memory->failed || (result.state == MANIFEST_UNREADABLE && !can_open(path)))
        return false;
    entry->problem = manifest_tell_problem(memory, &result);
    if (!entry->problem)
        entry->described = result.found;
    return true;
}

bool index_confirm(arena *memory, const char *path, const index_entry *entry)
{
    const manifest *then = &entry->described;
    index_entry now;
    /* Lacking permission or a descriptor says nothing against the index. */
    if (!index_describe_file(memory, path, then->framework, then->name, &now))
        return access(path, F_OK) == 0 || errno != ENOENT;
    /* The problems themselves may differ, since releases word them differently. */
    if (now.problem || entry->problem)
        return now.problem && entry->problem;
    return manifest_equal(then, &now.described);
}

index_audit index_audit_directory(arena *memory, const char *directory)
{
    index_audit audit = {0};
    inventory found = {0};
    if (access(path_join(memory, directory, INDEX_FILE_NAME), F_OK) != 0 ||
        inventory_of_directory(memory, directory, &found) != 0)
        return audit;
    index_content content;
    audit.ignored = index_read(memory, found.listed.items, &content);
    VEC_EACH(file, &found.files) {
        const index_entry *entry = index_format_find(&content, file->framework, file->name);
        if (entry && !index_confirm(memory, file->path, entry))
            VEC_PUSH(memory, &audit.outdated, file->path);
    }
    return audit;
}
