#include "ldso/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40 /* in one path, as Linux has it */
};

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

/* Returns the part of `path` after `directory`, from its slash on, or NULL if it is elsewhere. */
static const char *below(const char *directory, const char *path)
{
    const size_t length = text_equal(directory, "/") ? 0 : strlen(directory);
    return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/')
               ? path + length
               : NULL;
}

static bool starts_with_dots(const char *path)
{
    return below(".", path) || below("..", path);
}

static const char *below_root(const machine *on, const char *path)
{
    const char *inner = on->root ? below(on->root, path) : NULL;
    return inner || !on->root ? inner : below(on->real_root, path);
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

const char *machine_operand(arena *memory, const machine *on, const char *given)
{
    if (!on->root || below(on->root, given))
        return given;
    /* The path may enter the root under another name. */
    for (const char *rest = given;; rest += strcspn(rest, "/")) {
        rest += strspn(rest, "/");
        const char *start = rest == given ? "." : text_slice(memory, given, (size_t)(rest - given));
        const char *inner = below(on->real_root, file_real_path(memory, start));
        if (inner && !starts_with_dots(rest))
            return machine_path(memory, on, *rest ? path_join(memory, inner, rest) : inner);
        if (!*rest)
            return *given == '/' ? machine_path(memory, on, given) : given;
    }
}

static const char *failure(int error)
{
    errno = error;
    return NULL;
}

/* Follows `inner` from the root as the kernel would after a chroot, and writes where it leads. */
static const char *resolve(const char *root, const char *inner, char path[PATH_MAX])
{
    char rest[PATH_MAX], link[PATH_MAX];
    const size_t top = text_equal(root, "/") ? 0 : strlen(root);
    if (top + strlen(inner) >= PATH_MAX)
        return failure(ENAMETOOLONG);
    (void)stpcpy(path, top ? root : "");
    (void)stpcpy(rest, inner);
    const char *at = rest;
    for (int links = 0; *at;) {
        at += strspn(at, "/");
        const size_t length = strcspn(at, "/"), end = strlen(path);
        /* For ".", ".." or a final slash, only a slash is added: that fails unless `path` is a
         * directory. */
        const bool is_name = length && !starts_with_dots(at);
        if (snprintf(path + end, PATH_MAX - end, "/%.*s", is_name ? (int)length : 0, at) >=
            (int)(PATH_MAX - end))
            return failure(ENAMETOOLONG);
        const ssize_t size = readlink(path, link, sizeof link);
        if (size < 0 && errno != EINVAL)
            return NULL;
        if (!is_name)
            path[end] = '\0';
        if (below("..", at) && end > top)
            *strrchr(path, '/') = '\0';
        at += length;
        if (size <= 0)
            continue;
        if (++links > MOST_LINKS || (size_t)size + strlen(at) >= sizeof link)
            return failure(links > MOST_LINKS ? ELOOP : ENAMETOOLONG);
        (void)stpcpy(link + size, at);
        at = memcpy(rest, link, strlen(link) + 1);
        path[*link == '/' ? top : end] = '\0';
    }
    return *path ? path : "/";
}

const char *machine_locate(const machine *on, const char *path, char room[PATH_MAX])
{
    const char *inner = below_root(on, path);
    return inner ? resolve(on->real_root, inner, room) : path;
}

const char *machine_real_path(arena *memory, const machine *on, const char *path)
{
    char room[PATH_MAX];
    const char *located = machine_locate(on, path, room);
    return located == path ? file_real_path(memory, path)
           : located       ? text_copy(memory, located)
                           : path;
}

bool machine_stat(const machine *on, const char *path, struct stat *facts)
{
    char room[PATH_MAX];
    const char *located = machine_locate(on, path, room);
    return located && stat(located, facts) == 0;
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
    const char *directory = machine_locate(on, path_directory(memory, path), room);
    return directory && lstat(path_join(memory, directory, path_name(path)), &facts) == 0;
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

const char *machine_variable(const machine *on, const char *name)
{
    const bool is_ldsos = text_equal(name, "LD_LIBRARY_PATH") || text_equal(name, "GLIBC_TUNABLES");
    return is_ldsos || !on->root ? secure_getenv(name) : NULL;
}

const char *machine_find_command(arena *memory, const machine *on, const char *word)
{
    const char *list = strchr(word, '/') ? "" : machine_variable(on, "PATH");
    const string_vec directories = list ? text_split(memory, list, ":") : (string_vec){0};
    VEC_EACH(directory, &directories) {
        const char *path = **directory ? path_join(memory, *directory, word) : word;
        struct stat facts;
        if (machine_stat(on, path, &facts) && S_ISREG(facts.st_mode) && (facts.st_mode & 0111))
            return path;
    }
    return NULL;
}
