#include "catalog/inventory.h"

#include "catalog/validate.h"
#include "config/places.h"
#include "config/spelling.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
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

/* path_join() without printf, which would be a tenth of a start with an index. */
static const char *path_in(arena *memory, const char *directory, const char *file)
{
    char *path = arena_alloc_unset(memory, strlen(directory) + strlen(file) + 2);
    if (!path)
        return "";
    char *end = stpcpy(path, directory);
    if (end == path || end[-1] != '/')
        *end++ = '/';
    stpcpy(end, file);
    return path;
}

static void add_file(arena *memory, inventory *found, inventory_directory *directory,
                     const struct dirent *entry)
{
    const char *file = entry->d_name;
    component_file added = inventory_parse_name(memory, file);
    directory->has_index |= !added.name && text_equal(file, INDEX_FILE_NAME);
    if (!added.name || !is_framework_name(added.framework))
        return;
    const uint64_t identity[] = {index_hash(file, strlen(file)), entry->d_ino};
    directory->stamp.names += identity[0];
    directory->stamp.inodes += index_hash((const char *)identity, sizeof identity);
    added.path = path_in(memory, directory->path, file);
    added.precedence = found->directories.count;
    VEC_PUSH(memory, &found->files, added);
}

/* Gives an errno value. */
static int add_directory(arena *memory, inventory *found, const char *path)
{
    if (!VEC_PUSH(memory, &found->directories, path) ||
        !VEC_PUSH(memory, &found->listed, (inventory_directory){.path = path}))
        return ENOMEM;
    inventory_directory *directory = &found->listed.items[found->listed.count - 1];
    DIR *stream = opendir(path);
    if (!stream)
        return errno;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            break;
        add_file(memory, found, directory, entry);
    }
    const int code = errno;
    /* After the listing, so that a change meanwhile shows. */
    struct stat facts;
    if (fstat(dirfd(stream), &facts) == 0) {
        directory->stamp.modified = facts.st_mtim;
        directory->stamp.inode = facts.st_ino;
    }
    closedir(stream);
    return code;
}

/* Components are loaded later, when the host may have changed its working directory. */
static const char *made_absolute(arena *memory, const char *directory)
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
    char buffer[128];
    if (given[0] != '/' && process_is_privileged()) {
        warn(memory, warnings, "%s: skipping %s in %s: a set-uid program needs an absolute path",
             param_source(path), given, path->name);
        return;
    }
    const char *directory = made_absolute(memory, given);
    if (is_among(directory, &found->directories))
        return;
    const int code = add_directory(memory, found, directory);
    /* A host whose components are all built in need not have the default directory. */
    if (code == ENOMEM)
        memory->failed = true;
    else if (code &&
             (path->set || code != ENOENT || !found->files.count || !found->files.items[0].linked))
        warn(memory, warnings, "%s: skipping %s in %s: %s", param_source(path), directory,
             path->name, strerror_r(code, buffer, sizeof buffer));
}

static int compare_files(const void *left, const void *right)
{
    const component_file *a = left, *b = right;
    int order = strcmp(a->framework, b->framework);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : (a->precedence > b->precedence) - (a->precedence < b->precedence);
}

int inventory_of_directory(arena *memory, const char *directory, inventory *found)
{
    *found = (inventory){0};
    const int code = add_directory(memory, found, directory);
    VEC_SORT(&found->files, compare_files);
    return code;
}

inventory inventory_scan(arena *memory, const param *component_path, const builtin *builtins,
                         string_vec *warnings)
{
    inventory found = {0};
    for (const builtin *each = builtins; each; each = each->older)
        VEC_PUSH(memory, &found.files,
                 (component_file){each->described.framework, each->described.name, NULL, each, 0});
    const string_vec directories = text_split(memory, component_path->text, ":");
    VEC_EACH(each, &directories) {
        const char *directory = trim_blanks(memory, *each);
        if (*directory)
            scan_directory(memory, &found, component_path, directory, warnings);
    }
    VEC_SORT(&found.files, compare_files);
    VEC_EACH(file, &found.files)
        if (file == found.files.items || !text_equal(file->framework, file[-1].framework))
            VEC_PUSH(memory, &found.frameworks, file->framework);
    return found;
}
