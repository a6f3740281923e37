#include "check/prefix/owners.h"

#include "check/content.h"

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

/* One reading of a manager's lists. */
typedef struct reading {
    arena *memory;
    const machine *on;
    const char *top;        /* at which the paths start */
    map asked;              /* owner_questions, by path or by name */
    process_prefix *prefix; /* if set, it gets its removed libraries, and nothing is asked */
} reading;

static void answer(const owner_questions *list, const char *package)
{
    for (size_t i = 0; list && i < list->count; i++)
        list->items[i]->package = list->items[i]->package ? list->items[i]->package : package;
}

static bool is_gone(const reading *at, const char *path)
{
    arena scratch = {0};
    const bool gone = !machine_has(at->on, path_join(&scratch, at->top, path + (*path == '/')));
    at->memory->failed |= scratch.failed;
    arena_free(&scratch);
    return gone;
}

static void take_path(reading *at, const char *path, const char *package)
{
    const char *name = path_name(path);
    if (at->prefix) {
        if (name == path + strlen("lib/") && text_starts(path, "lib/") && strstr(name, ".so") &&
            is_gone(at, path))
            map_add_string(at->memory, &at->prefix->removed, name);
        return;
    }
    const owner_questions *missing = map_get_string(&at->asked, name);
    if (missing && is_gone(at, path))
        answer(missing, package);
    if (normal(path) < name)
        answer(map_get_string(&at->asked, normal(path)), package);
}

static void read_lists(reading *at, const manager *kind)
{
    folder_listing lists;
    if (folder_read(at->memory, at->on, path_join(at->memory, at->top, kind->directory), &lists,
                    NULL))
        return;
    VEC_EACH(list, &lists.paths) {
        if (!text_ends(*list, kind->ending))
            continue;
        arena scratch = {0};
        const char *name = path_name(*list);
        const char *package = text_slice(at->memory, name, strlen(name) - strlen(kind->ending));
        char path[PATH_MAX];
        for (const char *item = machine_read(&scratch, at->on, *list, MOST_LIST_BYTES).bytes, *end;
             *item; item = end + (*end != '\0')) {
            const size_t length = (size_t)((end = strchrnul(item, kind->separator)) - item);
            if (length < sizeof path && memchr(item, '/', length)) {
                *(char *)mempcpy(path, item, length) = '\0';
                take_path(at, path, package);
            }
        }
        at->memory->failed |= scratch.failed;
        arena_free(&scratch);
    }
}

static void ask_manager(arena *memory, const machine *on, const manager *kind, const char *top,
                        const owner_questions *questions)
{
    const char *start = path_join(memory, top, "");
    reading at = {.memory = memory, .on = on, .top = top};
    VEC_EACH(question, questions) {
        const char *file = (*question)->file;
        const char *key = !strchr(file, '/')         ? file
                          : text_starts(file, start) ? normal(file + strlen(start))
                                                     : NULL;
        owner_questions *same =
            key && !(*question)->package
                ? map_obtain(memory, &at.asked, key, strlen(key), sizeof *same, NULL)
                : NULL;
        if (same)
            VEC_PUSH(memory, same, *question);
    }
    if (at.asked.entries)
        read_lists(&at, kind);
}

void owners_list_removed(arena *memory, const machine *on, process_prefix *prefix)
{
    for (size_t i = 0; i < COUNT_OF(managers); i++)
        if (!managers[i].of_root)
            read_lists(
                &(reading){.memory = memory, .on = on, .top = prefix->path, .prefix = prefix},
                &managers[i]);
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
        if (content_is_easybuilds(memory, on, at))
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
