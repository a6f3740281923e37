#include "check/prefix/owners.h"

#include "base/map.h"
#include "ldso/folder.h"

enum {
    MOST_LIST_BYTES = 1 << 28
};

/* A package manager that keeps one file for each package, which lists what it installed. */
typedef struct manager {
    const char *directory, *ending;
    char separator; /* a path stands between two of these */
    bool of_root;   /* the directory and the paths start at the root, and not at the prefix */
} manager;

static const manager managers[] = {{"conda-meta", ".json", '"', false},
                                   {"var/lib/dpkg/info", ".list", '\n', true}};

/* Returns the path as it is compared: /bin and /usr/bin are one directory in a merged root. */
static const char *normal(const char *path)
{
    path += strspn(path, "/");
    return text_starts(path, "usr/") ? path + strlen("usr/") : path;
}

static void answer(const map *asked, const char *key, const char *end, const char *package)
{
    const owner_questions *list = map_get(asked, key, (size_t)(end - key));
    for (size_t i = 0; list && i < list->count; i++)
        list->items[i]->package = list->items[i]->package ? list->items[i]->package : package;
}

static void read_list(arena *memory, const machine *on, const manager *kind, const char *path,
                      const map *asked)
{
    arena scratch = {0};
    const char *name = path_name(path);
    const char *package = text_slice(memory, name, strlen(name) - strlen(kind->ending));
    const file_content list = machine_read(&scratch, on, path, MOST_LIST_BYTES);
    for (const char *at = list.bytes, *end; *at; at = end + (*end != '\0')) {
        end = strchrnul(at, kind->separator);
        const char *slash = memrchr(at, '/', (size_t)(end - at));
        if (!slash)
            continue;
        answer(asked, slash + 1, end, package);
        if (normal(at) < slash)
            answer(asked, normal(at), end, package);
    }
    memory->failed |= scratch.failed;
    arena_free(&scratch);
}

static void ask_manager(arena *memory, const machine *on, const manager *kind, const char *top,
                        const owner_questions *questions)
{
    folder_listing lists;
    if (folder_read(memory, on, path_join(memory, top, kind->directory), &lists, NULL))
        return;
    const char *start = path_join(memory, top, "");
    map asked = {0};
    VEC_EACH(question, questions) {
        const char *file = (*question)->file;
        const char *key = !strchr(file, '/')         ? file
                          : text_starts(file, start) ? normal(file + strlen(start))
                                                     : NULL;
        owner_questions *same =
            key && !(*question)->package
                ? map_obtain(memory, &asked, key, strlen(key), sizeof *same, NULL)
                : NULL;
        if (same)
            VEC_PUSH(memory, same, *question);
    }
    VEC_EACH(path, &lists.paths)
        if (asked.entries && text_ends(*path, kind->ending))
            read_list(memory, on, kind, *path, &asked);
}

/* Spack installs a package in NAME-VERSION-HASH, and EasyBuild in NAME/VERSION. A view of Spack's
 * has links into such directories. */
static const char *find_installation(arena *memory, const machine *on, const char *file)
{
    const char *at = machine_real_path(memory, on, file);
    while (strchr(at, '/') && *path_name(at) && !memory->failed) {
        at = path_directory(memory, at);
        if (machine_has(on, path_join(memory, at, ".spack/spec.json")))
            return path_name(at);
        if (machine_has_directory(on, path_join(memory, at, "easybuild/reprod")))
            return path_join(memory, path_name(path_directory(memory, at)), path_name(at));
    }
    return NULL;
}

void owners_find(arena *memory, const machine *on, const char *prefix,
                 const owner_questions *questions)
{
    VEC_EACH(question, questions)
        if (strchr((*question)->file, '/'))
            (*question)->package = find_installation(memory, on, (*question)->file);
    const char *root = text_ends(prefix, "/usr") ? path_directory(memory, prefix) : prefix;
    for (size_t i = 0; questions->count && i < COUNT_OF(managers); i++)
        ask_manager(memory, on, &managers[i], managers[i].of_root ? root : prefix, questions);
}
