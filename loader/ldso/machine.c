#include "ldso/machine.h"

#include "base/hash.h"

#include <stdlib.h>
#include <unistd.h>

mcaload_status machine_at(arena *memory, const char *root, machine *result, mcaload_error *error)
{
    *result = (machine){0};
    if (!root)
        return MCALOAD_OK;
    struct stat facts = {0};
    if (stat(root, &facts) != 0 && errno != ENOENT)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "%s: %s; give --sysroot a directory that you can reach", root,
                    file_error_text(memory, errno));
    if (!S_ISDIR(facts.st_mode))
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "%s is not a directory; --sysroot takes the root of the other machine's files",
                    root);
    size_t length = strlen(root);
    while (length > 1 && root[length - 1] == '/')
        length--;
    result->root = text_slice(memory, root, length);
    /* /proc/PID/root reads as a link to "/", but leads into that process's own mounts. */
    const char *real = file_real_path(memory, root);
    result->real_root = text_starts(root, "/proc/") || text_equal(real, "/") ? result->root : real;
    /* Relative paths outside the image may start with "." or ".." too, so those cannot mark it. */
    if (text_ends(result->root, "."))
        result->root = result->real_root;
    return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}

static bool starts_with_dots(const char *path)
{
    return path_below(".", path) || path_below("..", path);
}

static const char *below_root(const machine *on, const char *path)
{
    const char *inner = on->root ? path_below(on->root, path) : NULL;
    return inner || !on->root ? inner : path_below(on->real_root, path);
}

const char *machine_path(arena *memory, const machine *on, const char *inner)
{
    if (!on->root || (on->is_overlay && *inner != '/'))
        return inner;
    const char *path = path_join(memory, on->root, inner + (*inner == '/'));
    return on->is_overlay && !machine_has(on, path) ? inner : path;
}

const char *machine_inner_path(const machine *on, const char *path)
{
    const char *inner = below_root(on, path);
    return !inner ? path : *inner ? inner : "/";
}

/* Returns where the container has a file of this machine, or `given` if that is not bound. */
static const char *bound_place(arena *memory, const machine *on, const char *given)
{
    const char *real = on->binds.count ? file_real_path(memory, given) : given;
    for (size_t i = on->binds.count; i-- > 0;) {
        const mount_bind *bind = &on->binds.items[i];
        const char *rest = bind->source ? path_below(bind->source, real) : NULL;
        const char *inner = rest ? TEXT_CONCAT(memory, bind->target, rest) : NULL;
        if (inner && mounts_holding(&on->binds, inner) == bind)
            return machine_path(memory, on, inner);
    }
    return given;
}

const char *machine_operand(arena *memory, const machine *on, const char *given)
{
    if (!on->root || path_below(on->root, given))
        return given;
    /* The path may enter the root under another name. */
    for (const char *rest = given;; rest += strcspn(rest, "/")) {
        rest += strspn(rest, "/");
        const char *start = rest == given ? "." : text_slice(memory, given, (size_t)(rest - given));
        const char *inner = path_below(on->real_root, file_real_path(memory, start));
        if (inner && !starts_with_dots(rest))
            return machine_path(memory, on, *rest ? path_join(memory, inner, rest) : inner);
        if (!*rest)
            return *given == '/' ? machine_path(memory, on, given) : bound_place(memory, on, given);
    }
}

bool machine_find(const machine *on, const char *path, mount_place *place)
{
    const char *inner = below_root(on, path);
    return inner && mounts_resolve(on->real_root, &on->binds, inner, false, place);
}

const mount_bind *machine_bind_of(const machine *on, const char *path)
{
    mount_place place;
    return on->binds.count && machine_find(on, path, &place)
               ? mounts_holding(&on->binds, place.inner)
               : NULL;
}

bool machine_is_out_of_reach(const machine *on, const char *path)
{
    mount_place place;
    if (!on->binds.count || !below_root(on, path))
        return false;
    if (!machine_find(on, path, &place))
        return errno == MOUNTS_OUT_OF_REACH;
    const mount_bind *bind = mounts_holding(&on->binds, place.inner);
    return bind && !bind->source;
}

/* The root stands in for a directory that is only made for a mount point. */
const char *machine_locate(const machine *on, const char *path, char room[PATH_MAX])
{
    mount_place place;
    if (!below_root(on, path))
        return path;
    if (!machine_find(on, path, &place))
        return NULL;
    return place.is_made ? on->real_root : memcpy(room, place.outer, strlen(place.outer) + 1);
}

const char *machine_real_path(arena *memory, const machine *on, const char *path)
{
    mount_place place;
    if (!below_root(on, path))
        return file_real_path(memory, path);
    if (!machine_find(on, path, &place))
        return path;
    return place.inner[1] ? path_join(memory, on->real_root, place.inner + 1) : on->real_root;
}

bool machine_stat(const machine *on, const char *path, struct stat *facts)
{
    mount_place place;
    if (!below_root(on, path))
        return stat(path, facts) == 0;
    if (!machine_find(on, path, &place))
        return false;
    if (!place.is_made)
        return stat(place.outer, facts) == 0;
    *facts = (struct stat){.st_mode = S_IFDIR | 0755,
                           .st_ino = hash_bytes(place.inner, strlen(place.inner))};
    return true;
}

bool machine_has(const machine *on, const char *path)
{
    char room[PATH_MAX];
    const char *located = machine_locate(on, path, room);
    return located && access(located, F_OK) == 0;
}

bool machine_has_directory(const machine *on, const char *path)
{
    struct stat facts;
    return machine_stat(on, path, &facts) && S_ISDIR(facts.st_mode);
}

bool machine_has_entry(arena *memory, const machine *on, const char *path)
{
    char room[PATH_MAX];
    struct stat facts;
    if (on->binds.count && machine_has(on, path))
        return true;
    const char *directory = machine_locate(on, path_directory(memory, path), room);
    const bool is_made = directory == on->real_root;
    return directory && !is_made &&
           lstat(path_join(memory, directory, path_name(path)), &facts) == 0;
}

file_content machine_read(arena *memory, const machine *on, const char *path, size_t most)
{
    char room[PATH_MAX];
    const char *located = machine_locate(on, path, room);
    return located ? file_read(memory, located, most) : (file_content){.bytes = "", .error = errno};
}

file_content machine_read_text(arena *memory, const machine *on, const char *path, size_t most)
{
    char room[PATH_MAX];
    const char *located = machine_locate(on, path, room);
    return located ? file_read_text(memory, located, most)
                   : (file_content){.bytes = "", .error = errno};
}

bool machine_open(arena *memory, const machine *on, const char *path, elf_source *source,
                  elf_defect *defect)
{
    char room[PATH_MAX];
    const char *located = machine_locate(on, path, room);
    if (!located)
        return elf_source_refuse_open(memory, errno, source, defect);
    const bool opened = elf_source_open(memory, located, source, defect);
    source->path = located == path ? path : text_copy(memory, located);
    return opened;
}

const char *machine_given_variable(const machine *on, const char *name)
{
    VEC_EACH(variable, &on->variables)
        if (text_starts(*variable, name) && (*variable)[strlen(name)] == '=')
            return *variable + strlen(name) + 1;
    return NULL;
}

const char *machine_variable(const machine *on, const char *name)
{
    const char *given = machine_given_variable(on, name);
    const bool is_ldsos = text_equal(name, "LD_LIBRARY_PATH") || text_equal(name, "GLIBC_TUNABLES");
    return !given && (is_ldsos || !on->root) ? secure_getenv(name) : given;
}

const char *machine_find_command(arena *memory, const machine *on, const char *word)
{
    const char *list = strchr(word, '/') ? "" : machine_variable(on, "PATH");
    const string_vec directories = list ? text_split(memory, list, ":") : (string_vec){0};
    VEC_EACH(directory, &directories) {
        const char *path =
            machine_path(memory, on, **directory ? path_join(memory, *directory, word) : word);
        struct stat facts;
        if (machine_stat(on, path, &facts) && S_ISREG(facts.st_mode) && (facts.st_mode & 0111))
            return path;
    }
    return NULL;
}
