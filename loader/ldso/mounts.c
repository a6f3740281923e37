#include "ldso/mounts.h"

#include <unistd.h>

enum {
    MOST_LINKS = 40 /* in one path, as Linux has it */
};

const char *path_below(const char *directory, const char *path)
{
    const size_t length = text_equal(directory, "/") ? 0 : strlen(directory);
    return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/')
               ? path + length
               : NULL;
}

void mounts_add(arena *memory, mount_binds *binds, mount_bind added)
{
    VEC_KEEP(earlier, binds, !path_below(added.target, earlier->target));
    VEC_PUSH(memory, binds, added);
}

const mount_bind *mounts_holding(const mount_binds *binds, const char *inner)
{
    for (size_t i = binds->count; i-- > 0;)
        if (path_below(binds->items[i].target, inner))
            return &binds->items[i];
    return NULL;
}

static bool leads_to_a_mount(const mount_binds *binds, const char *inner)
{
    VEC_EACH(bind, binds) {
        const char *rest = path_below(inner, bind->target);
        if (rest && *rest)
            return true;
    }
    return false;
}

static bool fail_with(int error)
{
    errno = error;
    return false;
}

/* Sets the place's outer path from its inner one, and appends `end`. */
static bool spell_outer(const char *root, const mount_binds *binds, const char *end,
                        mount_place *place)
{
    const mount_bind *bind = mounts_holding(binds, place->inner);
    const char *start = bind ? bind->source : root;
    const char *rest = bind ? path_below(bind->target, place->inner) : place->inner;
    if (!start)
        return fail_with(MOUNTS_OUT_OF_REACH);
    if (strlen(start) + strlen(rest) + strlen(end) >= PATH_MAX)
        return fail_with(ENAMETOOLONG);
    (void)stpcpy(stpcpy(stpcpy(place->outer, *rest && text_equal(start, "/") ? "" : start), rest),
                 end);
    return true;
}

bool mounts_resolve(const char *root, const mount_binds *binds, const char *inner, bool makes,
                    mount_place *place)
{
    char rest[PATH_MAX], link[PATH_MAX], *const path = place->inner;
    if (strlen(inner) >= PATH_MAX)
        return fail_with(ENAMETOOLONG);
    *path = '\0';
    place->is_made = false;
    (void)stpcpy(rest, inner);
    const char *at = rest;
    for (int links = 0; *at;) {
        at += strspn(at, "/");
        const size_t length = strcspn(at, "/"), end = strlen(path);
        const bool goes_up = path_below("..", at),
                   is_name = length && !goes_up && !path_below(".", at);
        if (end + 1 + length >= PATH_MAX)
            return fail_with(ENAMETOOLONG);
        if (is_name)
            *(char *)mempcpy(stpcpy(path + end, "/"), at, length) = '\0';
        /* For ".", ".." or a final slash, only a slash is added: that fails unless the path so far
         * is a directory. */
        const ssize_t size = spell_outer(root, binds, is_name ? "" : "/", place)
                                 ? readlink(place->outer, link, sizeof link)
                                 : -1;
        place->is_made = size < 0 && (errno == ENOENT || errno == MOUNTS_OUT_OF_REACH) &&
                         (makes || leads_to_a_mount(binds, path));
        if (size < 0 && errno != EINVAL && !place->is_made)
            return false;
        at += length;
        if (goes_up && end) {
            *strrchr(path, '/') = '\0';
            at = *at ? at : "/";
        }
        if (size <= 0)
            continue;
        if (++links > MOST_LINKS || (size_t)size + strlen(at) >= sizeof link)
            return fail_with(links > MOST_LINKS ? ELOOP : ENAMETOOLONG);
        (void)stpcpy(link + size, at);
        at = memcpy(rest, link, strlen(link) + 1);
        path[*link == '/' ? 0 : end] = '\0';
    }
    const bool is_spelt = spell_outer(root, binds, "", place);
    if (!*path)
        (void)stpcpy(path, "/");
    return is_spelt || place->is_made;
}
