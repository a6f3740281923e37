#include "ldso/search.h"

#include "ldso/pins.h"
#include "ldso/refusal.h"
#include "ldso/system.h"

#include <ctype.h>

typedef struct directory {
    const char *path;
    bool exists;
    string_vec variants;
} directory;

typedef VEC(const directory *) directory_list;

typedef struct search {
    const ldso_space *space;
    ldso_world *world;
    const ldso_object *requester;
    const char *name;
    const ldso_object *expected; /* may be NULL */
    ldso_steps *steps;           /* NULL unless they are wanted */
    bool losers;                 /* go on past the winner */
    ldso_route route;            /* the step that is being tried */
    ldso_found found;
} search;

static const char *origin_of(const ldso_space *space, const ldso_object *owner)
{
    arena *memory = space->world->memory;
    if (!owner)
        return ldso_path(space->world, ".");
    return path_directory(
        memory, owner == space->program ? ldso_real_path(space->world, owner->path) : owner->path);
}

/* Returns the length of $TOKEN or ${TOKEN} at `at`, or 0. */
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

bool ldso_search_has_token(const char *name)
{
    for (const char *at = name; (at = strchr(at, '$')); at++)
        if (token_length(at, "ORIGIN") || token_length(at, "LIB") || token_length(at, "PLATFORM"))
            return true;
    return false;
}

static const char *expand(ldso_world *world, const char *path, const char *origin)
{
    text out = {.memory = world->memory};
    for (const char *at = path; *at && out.length < PATH_MAX && !world->memory->failed;) {
        const char *value = NULL;
        size_t length;
        if ((length = token_length(at, "ORIGIN")))
            value = at == path ? origin : machine_inner_path(&world->machine, origin);
        else if ((length = token_length(at, "LIB")))
            value = ldso_system_of(world)->lib;
        else if ((length = token_length(at, "PLATFORM")))
            value = ldso_system_processor(world)->platform;
        else
            length = 1 + strcspn(at + 1, "$");
        text_append(&out, value ? value : at, value ? strlen(value) : length);
        at += length;
    }
    return token_length(path, "ORIGIN") ? text_string(&out) : ldso_path(world, text_string(&out));
}

static const directory *directory_at(ldso_world *world, const char *path)
{
    bool fresh;
    directory *place =
        map_obtain(world->memory, &world->directories, path, strlen(path), sizeof *place, &fresh);
    if (fresh)
        *place = (directory){.path = path, .exists = machine_has(&world->machine, path)};
    if (fresh && place->exists)
        place->variants = ldso_system_variants(world, path);
    return place;
}

static void fill_list(const search *walk, directory_list *filled, const char *list,
                      const char *separators, const ldso_object *owner)
{
    ldso_world *world = walk->world;
    const char *origin = strchr(list, '$') ? origin_of(walk->space, owner) : "";
    const string_vec items = text_split(world->memory, list, separators);
    map listed = {0};
    VEC_EACH(item, &items) {
        const directory *place = directory_at(world, expand(world, **item ? *item : ".", origin));
        if (place && (items.count == 1 || map_add(world->memory, &listed, &place, sizeof place)))
            VEC_PUSH(world->memory, filled, place);
    }
}

/* Returns the directories of a search list. Every dependency of every object asks, so a cached list
 * costs no memory. Its key is its text, then what $ORIGIN depends on. */
static const directory_list *directories_of(const search *walk, const char *list,
                                            const char *separators, const ldso_object *owner)
{
    ldso_world *world = walk->world;
    const char *place = owner && strchr(list, '$') ? owner->path : "";
    const size_t list_size = strlen(list) + 1;
    const size_t place_size =
        owner == walk->space->program ? strlen(place) : (size_t)(path_name(place) - place);
    char room[1024];
    const size_t size = list_size + place_size;
    char *key = size <= sizeof room ? room : arena_alloc_unset(world->memory, size);
    if (!key)
        return NULL;
    (void)mempcpy(mempcpy(key, list, list_size), place, place_size);
    bool fresh;
    directory_list *cached =
        map_obtain(world->memory, &world->directory_lists, key, size, sizeof *cached, &fresh);
    if (fresh)
        fill_list(walk, cached, list, separators, owner);
    return cached;
}

static void add_step(search *walk, ldso_step step)
{
    step.route = walk->route;
    if (walk->steps)
        VEC_PUSH(walk->world->memory, walk->steps, step);
}

static void add_unused_step(search *walk, ldso_route route, ldso_outcome why)
{
    walk->route = route;
    add_step(walk, (ldso_step){.outcome = why});
}

static bool is_over(const search *walk)
{
    return walk->found.file && !walk->losers;
}

static bool is_listed(const search *walk, const ldso_file *file)
{
    VEC_EACH(step, walk->steps)
        if (step->file == file)
            return true;
    return false;
}

/* `last` is whether ld.so tries no other path for this directory: it looks at errno only then. */
static ldso_outcome outcome_of(const search *walk, const elf_defect *defect, bool last)
{
    if (defect->kind == ELF_MISSING)
        return LDSO_ABSENT;
    if (defect->kind == ELF_DENIED || (defect->kind == ELF_FOREIGN && !defect->ends_search))
        return LDSO_SKIPPED;
    if (defect->kind == ELF_UNREADABLE && defect->open_error)
        return last ? LDSO_ENDS_LIST : LDSO_SKIPPED;
    return walk->found.file ? LDSO_SHADOWED : LDSO_CHOSEN;
}

static ldso_outcome try_path(search *walk, const char *folder, const char *path, bool last)
{
    if (walk->expected && ldso_path_holds(walk->world, path, walk->expected->file)) {
        walk->found = (ldso_found){.file = walk->expected->file, .route = walk->route};
        return LDSO_CHOSEN;
    }
    ldso_file *file = ldso_file_open(walk->world, path);
    ldso_refuse_unsuited(walk->world, file);
    const ldso_outcome outcome = ldso_pins_verbs(walk->world, file, path) & PIN_SKIP
                                     ? LDSO_PINNED_OUT
                                     : outcome_of(walk, &file->defect, last);
    if (outcome == LDSO_ABSENT || (outcome != LDSO_CHOSEN && !walk->steps))
        return outcome;
    path = text_equal(path, file->path) ? file->path : text_copy(walk->world->memory, path);
    if (outcome == LDSO_CHOSEN)
        walk->found = (ldso_found){file, path, walk->route};
    if (outcome != LDSO_SHADOWED || !is_listed(walk, file))
        add_step(walk,
                 (ldso_step){.outcome = outcome, .directory = folder, .path = path, .file = file});
    return outcome;
}

static void try_file(search *walk, ldso_step_kind kind, const char *path)
{
    walk->route = (ldso_route){kind, NULL};
    if (!path || try_path(walk, NULL, path, false) == LDSO_ABSENT)
        add_step(walk, (ldso_step){.outcome = LDSO_ABSENT, .path = path});
}

static ldso_outcome try_folder(search *walk, const char *folder, bool last)
{
    char path[PATH_MAX];
    if (strlen(folder) + 1 + strlen(walk->name) >= sizeof path)
        return LDSO_ABSENT;
    (void)stpcpy(stpcpy(stpcpy(path, folder), text_ends(folder, "/") ? "" : "/"), walk->name);
    return try_path(walk, folder, path, last);
}

/* Returns false if ld.so goes no further in the list. */
static bool try_directory(search *walk, const directory *place)
{
    if (!place->exists) {
        add_step(walk, (ldso_step){.outcome = LDSO_NO_DIRECTORY, .directory = place->path});
        return true;
    }
    VEC_EACH(variant, &place->variants) {
        try_folder(walk, *variant, false);
        if (is_over(walk))
            return false;
    }
    const ldso_outcome outcome = try_folder(walk, place->path, true);
    if (outcome == LDSO_ABSENT)
        add_step(walk, (ldso_step){.outcome = LDSO_ABSENT, .directory = place->path});
    return outcome != LDSO_ENDS_LIST && !is_over(walk);
}

static void try_list(search *walk, ldso_route route, const char *list)
{
    if (!*list || is_over(walk))
        return;
    const directory_list *places = route.owner
                                       ? directories_of(walk, list, ":", route.owner)
                                       : directories_of(walk, list, ":;", walk->space->program);
    walk->route = route;
    for (size_t i = 0; places && i < places->count && try_directory(walk, places->items[i]); i++)
        continue;
}

static bool has_runpath(const search *walk)
{
    return walk->requester && walk->requester->file->elf.runpath;
}

static void try_rpath(search *walk, const ldso_object *owner)
{
    const ldso_route route = {LDSO_BY_RPATH, owner};
    if (!owner || !owner->file->elf.rpath || is_over(walk))
        return;
    if (has_runpath(walk))
        add_unused_step(walk, route, LDSO_OVERRULED);
    else
        try_list(walk, route, owner->file->elf.rpath);
}

static void try_loaders_rpaths(search *walk)
{
    for (const ldso_object *owner = walk->requester; owner && owner != walk->space->program;
         owner = owner->loader)
        try_rpath(walk, owner);
}

static void try_program_and_environment(search *walk)
{
    const ldso_route route = {LDSO_BY_LIBRARY_PATH, NULL};
    const char *list = walk->world->library_path;
    try_rpath(walk, walk->space->program);
    if (list && *list)
        try_list(walk, route, list);
    else if (!is_over(walk))
        add_unused_step(walk, route, LDSO_UNSET);
}

static void try_runpath(search *walk)
{
    const ldso_object *requester = walk->requester;
    if (!requester || is_over(walk))
        return;
    for (const ldso_object *above = requester->loader; above && walk->steps; above = above->loader)
        if (above->file->elf.runpath)
            add_unused_step(walk, (ldso_route){LDSO_BY_RUNPATH, above}, LDSO_NOT_INHERITED);
    if (has_runpath(walk))
        try_list(walk, (ldso_route){LDSO_BY_RUNPATH, requester}, requester->file->elf.runpath);
}

static void try_system(search *walk)
{
    ldso_world *world = walk->world;
    if (is_over(walk))
        return;
    const ldso_system *system = ldso_system_of(world);
    const bool barred = walk->requester && walk->requester->file->elf.no_default_libraries;
    const char *cached = ldso_system_cached(world, walk->name);
    VEC_EACH(path, &system->directories)
        if (barred && cached && text_starts(cached, *path))
            cached = NULL;
    try_file(walk, LDSO_BY_CACHE, cached ? ldso_path(world, cached) : NULL);
    if (is_over(walk))
        return;
    walk->route = (ldso_route){LDSO_BY_SYSTEM, NULL};
    if (barred) {
        add_step(walk, (ldso_step){.outcome = LDSO_BARRED});
        return;
    }
    VEC_EACH(path, &system->directories) {
        const directory *place = directory_at(world, ldso_path(world, *path));
        if (place && !try_directory(walk, place))
            return;
    }
}

static search begin(const ldso_space *space, const ldso_object *requester, const char *name)
{
    return (search){.space = space, .world = space->world, .requester = requester, .name = name};
}

static ldso_found run(search walk)
{
    if (strchr(walk.name, '/')) {
        try_file(&walk, LDSO_BY_PATH,
                 expand(walk.world, walk.name, origin_of(walk.space, walk.requester)));
        return walk.found;
    }
    try_loaders_rpaths(&walk);
    try_program_and_environment(&walk);
    try_runpath(&walk);
    try_system(&walk);
    return walk.found;
}

ldso_found ldso_search(const ldso_space *space, const ldso_object *requester, const char *name)
{
    return run(begin(space, requester, name));
}

ldso_found ldso_search_own(const ldso_space *space, const ldso_object *requester, const char *name,
                           const ldso_object *expected)
{
    search walk = begin(space, requester, name);
    walk.expected = expected;
    if (strchr(name, '/'))
        return walk.found;
    try_loaders_rpaths(&walk);
    if (is_over(&walk) || !has_runpath(&walk))
        return walk.found;
    try_program_and_environment(&walk);
    if (is_over(&walk))
        return (ldso_found){0};
    try_runpath(&walk);
    return walk.found;
}

ldso_steps ldso_search_steps(const ldso_space *space, const ldso_object *requester,
                             const char *name, bool losers)
{
    ldso_steps steps = {0};
    search walk = begin(space, requester, name);
    walk.steps = &steps;
    walk.losers = losers;
    run(walk);
    return steps;
}
