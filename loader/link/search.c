#include "link/search.h"

#include "link/system.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct directory {
    const char *path;
    bool exists;
    string_vec variants;
} directory;

typedef VEC(const directory *) directory_list;

typedef struct search {
    const link_space *space;
    link_world *world;
    const link_object *requester;
    const char *name;
    string_vec *story; /* NULL unless it is being explained */
    link_found found;
} search;

#define TELL(walk, ...)                                                                            \
    (void)((walk)->story && VEC_PUSH((walk)->world->memory, (walk)->story,                         \
                                     text_format((walk)->world->memory, __VA_ARGS__)))

static const char *origin_of(const link_space *space, const link_object *owner)
{
    arena *memory = space->world->memory;
    if (!owner)
        return ".";
    return path_directory(memory, owner == space->program ? link_real_path(memory, owner->path)
                                                          : owner->path);
}

/* The length of $TOKEN or ${TOKEN} at `at`, or 0. */
static size_t token_length(const char *at, const char *token)
{
    const bool braced = at[0] == '$' && at[1] == '{';
    if (at[0] != '$' || !text_starts(at + 1 + braced, token))
        return 0;
    const size_t end = 1 + braced + strlen(token);
    if (braced)
        return at[end] == '}' ? end + 1 : 0;
    return isalnum((unsigned char)at[end]) || at[end] == '_' ? 0 : end;
}

static const char *expand(link_world *world, const char *path, const char *origin)
{
    text out = {.memory = world->memory};
    for (const char *at = path; *at && out.length < PATH_MAX && !world->memory->failed;) {
        const char *value = NULL;
        size_t length;
        if ((length = token_length(at, "ORIGIN")))
            value = origin;
        else if ((length = token_length(at, "LIB")))
            value = link_system_of(world) ? world->system->lib : "";
        else if ((length = token_length(at, "PLATFORM")))
            value = link_system_platform(world);
        else
            length = 1 + strcspn(at + 1, "$");
        text_append(&out, value ? value : at, value ? strlen(value) : length);
        at += length;
    }
    return path[0] == '/' ? link_rooted(world, text_string(&out)) : text_string(&out);
}

static const directory *directory_at(link_world *world, const char *path)
{
    directory *known = map_get_string(&world->directories, path);
    if (known || !(known = ARENA_NEW(world->memory, directory)))
        return known;
    known->path = path;
    known->exists = access(path, F_OK) == 0;
    if (known->exists)
        known->variants = link_system_variants(world, path);
    map_put_string(world->memory, &world->directories, path, known);
    return known;
}

static const directory_list *directories_of(const search *walk, const char *list,
                                            const char *separators, const link_object *owner)
{
    link_world *world = walk->world;
    const char *origin = strchr(list, '$') ? origin_of(walk->space, owner) : "";
    const char *key = *origin ? text_format(world->memory, "%s\n%s", origin, list) : list;
    directory_list *known = map_get_string(&world->directory_lists, key);
    if (known || !(known = ARENA_NEW(world->memory, directory_list)))
        return known;
    const string_vec items = text_split(world->memory, list, separators);
    map seen = {0};
    VEC_EACH(item, &items) {
        const directory *one = directory_at(world, **item ? expand(world, *item, origin) : ".");
        if (one && map_add(world->memory, &seen, &one, sizeof one))
            VEC_PUSH(world->memory, known, one);
    }
    map_put_string(world->memory, &world->directory_lists, key, known);
    return known;
}

/* True if the file ends the search, for better or worse. */
static bool try_path(search *walk, const char *source, const char *path)
{
    link_file *file = link_file_open(walk->world, path);
    const elf_fault fault = file->problem.fault;
    if (fault == ELF_DENIED || fault == ELF_FOREIGN)
        TELL(walk, "%s: skips %s, which %s", source, path, file->problem.cause);
    if (fault == ELF_MISSING || fault == ELF_DENIED || fault == ELF_FOREIGN)
        return false;
    walk->found = (link_found){file, text_copy(walk->world->memory, path)};
    return true;
}

static bool try_folder(search *walk, const char *source, const char *folder)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s%s%s", folder,
                                text_ends(folder, "/") ? "" : "/", walk->name);
    return length > 0 && (size_t)length < sizeof path && try_path(walk, source, path);
}

static bool try_directory(search *walk, const char *source, const directory *one)
{
    const size_t told = walk->story ? walk->story->count : 0;
    VEC_EACH(variant, &one->variants)
        if (try_folder(walk, source, *variant))
            return true;
    if (one->exists && try_folder(walk, source, one->path))
        return true;
    if (walk->story && walk->story->count == told)
        TELL(walk, "%s: %s %s", source, one->exists ? "not in" : "no directory", one->path);
    return false;
}

static bool try_list(search *walk, const char *source, const char *list, const char *separators,
                     const link_object *owner)
{
    const directory_list *all =
        list && *list ? directories_of(walk, list, separators, owner) : NULL;
    for (size_t i = 0; all && i < all->count; i++)
        if (try_directory(walk, source, all->items[i]))
            return true;
    return false;
}

static const char *label(const search *walk, const char *tag, const link_object *owner)
{
    return walk->story ? text_format(walk->world->memory, "%s of %s", tag, path_name(owner->path))
                       : tag;
}

static bool has_runpath(const search *walk)
{
    return walk->requester && walk->requester->file->elf.runpath;
}

static bool try_rpath(search *walk, const link_object *owner)
{
    const char *rpath = owner->file->elf.rpath;
    if (rpath && has_runpath(walk))
        TELL(walk, "%s: not used, since %s has a RUNPATH", label(walk, "RPATH", owner),
             path_name(walk->requester->path));
    return rpath && !has_runpath(walk) &&
           try_list(walk, label(walk, "RPATH", owner), rpath, ":", owner);
}

static bool try_loaders_rpaths(search *walk)
{
    for (const link_object *owner = walk->requester; owner && owner != walk->space->program;
         owner = owner->loader)
        if (try_rpath(walk, owner))
            return true;
    return false;
}

static bool try_surroundings(search *walk)
{
    const link_object *program = walk->space->program;
    const char *list = walk->world->library_path;
    if (program && try_rpath(walk, program))
        return true;
    if (!list || !*list)
        TELL(walk, "LD_LIBRARY_PATH: not set");
    return try_list(walk, "LD_LIBRARY_PATH", list, ":;", program);
}

static bool try_runpath(search *walk)
{
    const link_object *requester = walk->requester;
    for (const link_object *above = requester ? requester->loader : NULL; above && walk->story;
         above = above->loader)
        if (above->file->elf.runpath)
            TELL(walk, "%s: not used, since a RUNPATH is not inherited",
                 label(walk, "RUNPATH", above));
    return has_runpath(walk) && try_list(walk, label(walk, "RUNPATH", requester),
                                         requester->file->elf.runpath, ":", requester);
}

static bool try_system(search *walk)
{
    link_world *world = walk->world;
    const link_system *system = link_system_of(world);
    if (!system)
        return false;
    const bool barred = walk->requester && walk->requester->file->elf.no_default_libraries;
    const char *cached = link_system_cached(world, walk->name);
    VEC_EACH(path, &system->directories)
        if (barred && cached && text_starts(cached, *path))
            cached = NULL;
    if (cached && try_path(walk, "ld.so.cache", link_rooted(world, cached)))
        return true;
    TELL(walk, "ld.so.cache: %s", cached ? "its entry is of no use" : "no entry");
    if (barred) {
        TELL(walk, "system: not used, since %s is linked with -z nodefaultlib",
             path_name(walk->requester->path));
        return false;
    }
    VEC_EACH(path, &system->directories) {
        const directory *one = directory_at(world, link_rooted(world, *path));
        if (one && try_directory(walk, "system", one))
            return true;
    }
    return false;
}

static link_found run(search walk)
{
    if (strchr(walk.name, '/')) {
        const char *path = expand(walk.world, walk.name, origin_of(walk.space, walk.requester));
        if (!try_path(&walk, "the name is a path", path))
            TELL(&walk, "the name is a path: nothing usable at %s", path);
    } else if (!try_loaders_rpaths(&walk) && !try_surroundings(&walk) && !try_runpath(&walk)) {
        try_system(&walk);
    }
    return walk.found;
}

link_found link_search(const link_space *space, const link_object *requester, const char *name)
{
    return run((search){space, space->world, requester, name, NULL, {0}});
}

link_found link_search_own(const link_space *space, const link_object *requester, const char *name)
{
    search walk = {space, space->world, requester, name, NULL, {0}};
    if (strchr(name, '/') || try_loaders_rpaths(&walk) || !has_runpath(&walk))
        return walk.found;
    if (try_surroundings(&walk))
        return (link_found){0};
    try_runpath(&walk);
    return walk.found;
}

string_vec link_search_explain(const link_space *space, const link_object *requester,
                               const char *name)
{
    string_vec story = {0};
    run((search){space, space->world, requester, name, &story, {0}});
    return story;
}
