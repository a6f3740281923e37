#include "catalog/inventory.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/spelling.h"
#include "catalog/index.h"
#include "catalog/validate.h"
#include "config/places.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_PREFIX "mca_"
#define FILE_SUFFIX ".so"

component_file inventory_parse_name(arena *memory, const char *file)
{
    if (!text_starts(file, FILE_PREFIX) || !text_ends(file, FILE_SUFFIX))
        return (component_file){0};
    const char *framework = file + strlen(FILE_PREFIX), *mark = strchr(framework, '_');
    const char *end = file + strlen(file) - strlen(FILE_SUFFIX);
    if (!mark || mark == framework || mark + 1 == end)
        return (component_file){0};
    return (component_file){.framework = text_slice(memory, framework, (size_t)(mark - framework)),
                            .name = text_slice(memory, mark + 1, (size_t)(end - mark - 1))};
}

static void add_file(arena *memory, inventory *found, const char *directory, component_file added)
{
    const char *slash = text_ends(directory, "/") ? "" : "/";
    added.path = TEXT_CONCAT(memory, directory, slash, FILE_PREFIX, added.framework, "_",
                             added.name, FILE_SUFFIX);
    added.precedence = found->directories.count;
    VEC_PUSH(memory, &found->files, added);
}

static index_stamp stamp_of(DIR *stream)
{
    struct stat facts;
    if (fstat(dirfd(stream), &facts) != 0)
        return (index_stamp){0};
    return (index_stamp){
        .modified = facts.st_mtim, .changed = facts.st_ctim, .inode = facts.st_ino};
}

/* Adds the files that `stream` lists, and their sums to any `stamp`. Returns 0, or errno. */
static int add_listed(arena *memory, inventory *found, const char *directory, DIR *stream,
                      index_stamp *stamp)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            return errno;
        const component_file named = inventory_parse_name(memory, entry->d_name);
        if (!named.name || !is_framework_name(named.framework))
            continue;
        add_file(memory, found, directory, named);
        if (!stamp)
            continue;
        const uint64_t identity[] = {hash_bytes(entry->d_name, strlen(entry->d_name)),
                                     entry->d_ino};
        stamp->names += identity[0];
        stamp->inodes += hash_bytes(identity, sizeof identity);
    }
}

static void add_indexed(arena *memory, inventory *found, const char *directory,
                        const index_content *index)
{
    if (!found->files.count)
        VEC_RESERVE(memory, &found->files, index->entries.count);
    VEC_EACH(entry, &index->entries)
        add_file(memory, found, directory,
                 (component_file){.framework = entry->described.framework,
                                  .name = entry->described.name,
                                  .indexed = entry->unread ? NULL : entry});
}

int inventory_add_directory(arena *memory, inventory *found, const char *directory,
                            const char **ignored)
{
    index_content index;
    const char *defect = NULL;
    const bool has_index = index_read(memory, directory, &index, &defect);
    *ignored = NULL;
    DIR *stream = opendir(directory);
    if (!stream)
        return errno;
    index_stamp now = has_index ? stamp_of(stream) : (index_stamp){0};
    const bool untouched = has_index && !defect && index_is_untouched(&index.stamp, &now);
    const size_t before = found->files.count;
    const int code =
        untouched ? 0 : add_listed(memory, found, directory, stream, has_index ? &now : NULL);
    closedir(stream);
    if (!has_index || code)
        return code;
    *ignored = defect || untouched ? defect : index_find_staleness(&index.stamp, &now);
    if (!*ignored) {
        found->files.count = before;
        add_indexed(memory, found, directory, &index);
    }
    return 0;
}

/* Components are loaded later, when the host may have changed its working directory. */
static const char *absolute_path(arena *memory, const char *directory)
{
    char here[PATH_MAX];
    if (directory[0] == '/' || !getcwd(here, sizeof here))
        return directory;
    while (text_starts(directory, "./") && directory[2] != '/')
        directory += 2;
    return text_equal(directory, ".") ? text_copy(memory, here)
                                      : path_join(memory, here, directory);
}

static void scan_directory(arena *memory, inventory *found, const param *path, const char *given,
                           string_vec *warnings)
{
    if (given[0] != '/' && process_is_privileged()) {
        warn(memory, warnings, "%s: skipping %s in %s: a set-uid program needs an absolute path",
             param_source(path), given, path->name);
        return;
    }
    const char *directory = absolute_path(memory, given);
    if (is_among(directory, &found->directories))
        return;
    VEC_PUSH(memory, &found->directories, directory);
    const char *ignored;
    const int code = inventory_add_directory(memory, found, directory, &ignored);
    if (ignored)
        warn(memory, warnings, "%s", index_ignored_warning(memory, directory, ignored));
    /* A host whose components are all built in need not have the default directory. */
    if (code == ENOMEM)
        memory->failed = true;
    else if (code &&
             (path->set || code != ENOENT || !found->files.count || !found->files.items[0].linked))
        warn(memory, warnings, "%s: skipping %s in %s: %s", param_source(path), directory,
             path->name, file_error_text(memory, code));
}

static int compare_files(const void *left, const void *right)
{
    const component_file *a = left, *b = right;
    int order = strcmp(a->framework, b->framework);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : (a->precedence > b->precedence) - (a->precedence < b->precedence);
}

/* Sorts only if need be, since the files of one index are in order already. */
static void sort_files(inventory *found)
{
    size_t sorted = 1;
    while (sorted < found->files.count &&
           compare_files(&found->files.items[sorted - 1], &found->files.items[sorted]) < 0)
        sorted++;
    if (sorted < found->files.count)
        VEC_SORT(&found->files, compare_files);
}

int inventory_list_directory(arena *memory, const char *directory, inventory *found,
                             index_stamp *stamp)
{
    *found = (inventory){0};
    DIR *stream = opendir(directory);
    if (!stream)
        return errno;
    *stamp = stamp_of(stream);
    const int code = add_listed(memory, found, directory, stream, stamp);
    closedir(stream);
    sort_files(found);
    return code;
}

inventory inventory_scan(arena *memory, const param *component_path, const builtin *builtins,
                         string_vec *warnings)
{
    inventory found = {0};
    for (const builtin *each = builtins; each; each = each->older)
        VEC_PUSH(memory, &found.files,
                 (component_file){.framework = each->described.framework,
                                  .name = each->described.name,
                                  .linked = each});
    const string_vec directories = text_split(memory, component_path->text, ":");
    VEC_EACH(each, &directories) {
        const char *directory = trim_blanks(memory, *each);
        if (*directory)
            scan_directory(memory, &found, component_path, directory, warnings);
    }
    sort_files(&found);
    VEC_EACH(file, &found.files)
        if (file == found.files.items || !text_equal(file->framework, file[-1].framework))
            VEC_PUSH(memory, &found.frameworks, file->framework);
    return found;
}
