#include "baseline/names.h"

/* Returns the directory as an absolute path with no links, ending with a slash. */
static const char *real_directory(arena *memory, baseline_names *names, const char *directory)
{
    const char *cached = map_get_string(&names->real_directories, directory);
    if (cached)
        return cached;
    const char *path = machine_real_path(memory, &names->machine, directory);
    text real = {.memory = memory};
    text_add(&real, "%s%s", path, text_ends(path, "/") ? "" : "/");
    map_put_string(memory, &names->real_directories, directory, real.bytes);
    return text_string(&real);
}

/* The last part stays unresolved: a soname lasts through upgrades, and its file does not. */
static const char *full_path(arena *memory, baseline_names *names, const char *path)
{
    return text_format(memory, "%s%s", real_directory(memory, names, path_directory(memory, path)),
                       path_name(path));
}

/* Returns the length of the directories that both paths start with. */
static size_t shared_length(const char *a, const char *b)
{
    size_t length = 0;
    for (size_t at = 0; a[at] && a[at] == b[at]; at++)
        length = a[at] == '/' ? at + 1 : length;
    return length;
}

void baseline_names_add_root(arena *memory, baseline_names *names, const char *path)
{
    const bool is_directory = machine_has_directory(&names->machine, path);
    const char *root =
        real_directory(memory, names, is_directory ? path : path_directory(memory, path));
    VEC_PUSH(memory, &names->roots, root);
    names->common =
        names->common ? text_slice(memory, root, shared_length(root, names->common)) : root;
}

void baseline_names_add_file(arena *memory, baseline_names *names, const char *path)
{
    if (!map_add(memory, &names->files, path, strlen(path) + 1))
        return;
    /* As given, a path is in the set with its NUL; resolved, without. */
    const char *full = full_path(memory, names, path);
    if (!map_add_string(memory, &names->files, full))
        return;
    for (const char *slash = strchr(full, '/'); slash; slash = strchr(slash + 1, '/')) {
        size_t *count =
            map_obtain(memory, &names->sharers, slash + 1, strlen(slash + 1), sizeof *count, NULL);
        if (count)
            ++*count;
    }
}

void baseline_names_add_process(arena *memory, baseline_names *names, const process *model)
{
    VEC_EACH(object, &model->host->objects)
        baseline_names_add_file(memory, names, (*object)->path);
    VEC_EACH(plugin, &model->plugins) {
        baseline_names_add_file(memory, names, (*plugin)->path);
        VEC_EACH(object, &(*plugin)->load->added)
            baseline_names_add_file(memory, names, (*object)->path);
        VEC_EACH(fault, &(*plugin)->load->faults)
            if (fault->path)
                baseline_names_add_file(memory, names, fault->path);
    }
}

/* Returns the unshared endings of `full` that start no later than `latest`, shortest first. */
static string_vec own_endings(arena *memory, const baseline_names *names, const char *full,
                              size_t latest)
{
    const size_t itself = map_get(&names->files, full, strlen(full)) ? 1 : 0;
    string_vec endings = {0};
    for (size_t at = latest; at > 0; at--) {
        if (full[at - 1] != '/')
            continue;
        const size_t *count = map_get_string(&names->sharers, full + at);
        if (!count || *count == itself)
            VEC_PUSH(memory, &endings, full + at);
    }
    return endings;
}

/* Returns "./a.so" or "../lib/a.so", from the common directory. */
static const char *relative_name(arena *memory, const char *common, const char *full)
{
    const size_t shared = shared_length(common, full);
    text name = {.memory = memory};
    for (const char *at = common + shared; (at = strchr(at, '/')); at++)
        text_add(&name, "../");
    text_add(&name, "%s%s", name.length ? "" : "./", full + shared);
    return text_string(&name);
}

/* A job's findings may be about a soname, which is in no directory. */
static bool is_bare(const baseline_names *names, const char *path)
{
    return !names->common && !strchr(path, '/');
}

const char *baseline_name_of(arena *memory, baseline_names *names, const char *path)
{
    if (is_bare(names, path))
        return path;
    const char *full = full_path(memory, names, path);
    const size_t shared = names->common ? shared_length(names->common, full) : 0;
    const bool near = shared > strlen("/"), inside = near && !names->common[shared];
    const string_vec endings = own_endings(memory, names, full, inside ? shared : strlen(full));
    /* An ending that reaches into the shared directories may hold the name of the prefix. */
    if (near && (!endings.count || endings.items[0] < full + shared))
        return relative_name(memory, names->common, full);
    return endings.count ? endings.items[0] : full;
}

string_vec baseline_names_of(arena *memory, baseline_names *names, const char *path)
{
    string_vec spellings = {0};
    if (is_bare(names, path)) {
        VEC_PUSH(memory, &spellings, path);
        return spellings;
    }
    const char *full = full_path(memory, names, path);
    /* Subdirectories of what was checked do not change when the prefix moves, so they count. */
    size_t below = 0;
    VEC_EACH(root, &names->roots)
        if (text_starts(full, *root) && strlen(*root) > below)
            below = strlen(*root);
    const bool counts = below > strlen("/") && strlen(names->common) > strlen("/");
    spellings = own_endings(memory, names, full, counts ? below : strlen(full));
    VEC_PUSH(memory, &spellings, full);
    if (names->common)
        VEC_PUSH(memory, &spellings, relative_name(memory, names->common, full));
    return spellings;
}
