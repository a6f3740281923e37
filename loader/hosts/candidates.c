#include "hosts/candidates.h"

#include "hosts/constants.h"
#include "hosts/preview.h"
#include "ldso/folder.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_FILES = 8000,
    MOST_SUBDIRECTORIES = 32,
    MOST_BYTES_OF_A_FILE = 16 << 20,
    MOST_BYTES = 256 << 20
};

/* True the first time that any path leads to a file which could be run or loaded. */
static bool is_new_object(const ldso_world *world, map *seen, const char *path)
{
    struct stat facts;
    if (!machine_stat(&world->machine, path, &facts) || !S_ISREG(facts.st_mode) ||
        !((facts.st_mode & S_IXUSR) || strstr(path_name(path), ".so")))
        return false;
    const uint64_t identity[] = {facts.st_dev, facts.st_ino};
    return map_add(world->memory, seen, identity, sizeof identity);
}

static bool is_plugin(const check_target *target, const preview *look)
{
    VEC_EACH(plugin, &target->files.model.plugins) {
        const ldso_object *root = (*plugin)->load->root;
        if (root && root->file->source.inode == look->source.inode &&
            root->file->source.device == look->source.device)
            return true;
    }
    return false;
}

static void examine(candidate_search *search, const char *path, bool near)
{
    arena *memory = search->target->memory;
    if (!is_new_object(&search->target->files.world, &search->seen, path))
        return;
    preview look;
    if (preview_begin(&search->target->files.world.machine, path, search->target->files.world.arch,
                      &look)) {
        candidate one = {.path = path,
                         .program = preview_is_program(&look.elf),
                         .opens_files = preview_opener_of(&look.elf) != NULL,
                         .namesake = layout_is_namesake(&search->layout, path_name(path)),
                         .near = near,
                         .versioned = look.elf.soname && strstr(look.elf.soname, ".so."),
                         .supply = needs_measure(&look.scratch, search->needs, &look.elf)};
        if (one.opens_files || one.supply.names) {
            one.plugin = is_plugin(search->target, &look);
            VEC_PUSH(memory, &search->found, one);
        }
    }
    preview_end(memory, &look);
}

/* An excluded plugin is never opened, and the others were already. */
static void examine_own(candidate_search *search, const check_folder *folder)
{
    check_target *target = search->target;
    VEC_EACH(plugin, &target->plugins)
        if ((*plugin)->excluded || !search->needs->wanted.count)
            is_new_object(&target->files.world, &search->seen, (*plugin)->path);
    for (size_t i = 0; i < folder->subdirectories.count && i < MOST_SUBDIRECTORIES; i++) {
        check_folder inner;
        folder_read(target->memory, &target->files.world.machine, folder->subdirectories.items[i],
                    &inner, NULL);
        VEC_EACH(path, &inner.paths)
            VEC_EACH(one, &search->needs->wanted)
                if ((*one)->library && text_equal((*one)->query.name, path_name(*path)))
                    examine(search, *path, true);
    }
}

/* Erlang's emulator is in erlang/erts-13.1.5/bin. */
static void examine_inner_bins(candidate_search *search, const check_folder *folder)
{
    arena *memory = search->target->memory;
    for (size_t i = 0; i < folder->subdirectories.count && i < MOST_SUBDIRECTORIES; i++) {
        check_folder bin;
        folder_read(memory, &search->target->files.world.machine,
                    path_join(memory, folder->subdirectories.items[i], "bin"), &bin, NULL);
        for (size_t j = 0; j < bin.paths.count && j < MOST_FILES / MOST_SUBDIRECTORIES; j++)
            examine(search, bin.paths.items[j], true);
    }
}

/* Of equal candidates the first is taken, and the shortest name is the chief program of a suite. */
static int compare_lengths(const void *a, const void *b)
{
    const size_t left = strlen(*(const char *const *)a), right = strlen(*(const char *const *)b);
    return left == right ? text_compare(a, b) : left < right ? -1 : 1;
}

void candidates_find_near(candidate_search *search)
{
    arena *memory = search->target->memory;
    size_t count = 0;
    VEC_EACH(place, &search->layout.places) {
        check_folder folder;
        folder_read(memory, &search->target->files.world.machine, place->path, &folder, NULL);
        if (place == search->layout.places.items)
            examine_own(search, &folder);
        if (!place->shared && (text_equal(place->path, search->layout.package) ||
                               text_equal(place->path, search->layout.prefix)))
            examine_inner_bins(search, &folder);
        VEC_SORT(&folder.paths, compare_lengths);
        for (size_t i = 0; i < folder.paths.count && count < MOST_FILES; i++) {
            const char *path = folder.paths.items[i];
            const bool distant =
                place->shared && !layout_is_namesake(&search->layout, path_name(path));
            count += !distant;
            if (distant)
                VEC_PUSH(memory, &search->distant, path);
            else
                examine(search, path, !place->shared);
        }
    }
}

void candidates_find_distant(candidate_search *search)
{
    for (size_t i = 0; i < search->distant.count && i < MOST_FILES; i++)
        examine(search, search->distant.items[i], false);
    search->distant.count = 0;
}

static bool holds_path(const preview *look, const char *path, uint64_t *budget)
{
    return constants_hold(&look->elf, (constants_pattern){NULL, path, "/:;"}, budget);
}

int candidates_naming(candidate_search *search, const char *path)
{
    const check_layout *layout = &search->layout;
    /* The prefix is left off, since an installation may have moved, or be in a sysroot. */
    const size_t skipped =
        layout->package && !text_equal(layout->prefix, "/") ? strlen(layout->prefix) : 0;
    const uint64_t allowed = search->bytes_read < MOST_BYTES ? MOST_BYTES_OF_A_FILE : 0;
    uint64_t budget = allowed;
    int degree = 0;
    preview look;
    if (preview_begin(&search->target->files.world.machine, path, search->target->files.world.arch,
                      &look) &&
        (!layout->package || holds_path(&look, layout->package + skipped, &budget)))
        degree =
            (layout->package != NULL) + holds_path(&look, layout->directory + skipped, &budget);
    search->bytes_read += allowed - budget;
    preview_end(search->target->memory, &look);
    return degree;
}

string_vec candidates_of_preset(const check_target *target, const check_layout *layout)
{
    arena *memory = target->memory;
    string_vec paths = {0}, programs = {0};
    map seen = {0};
    VEC_EACH(place, &layout->places) {
        check_folder folder = {0};
        if (text_ends(place->path, "bin"))
            folder_read(memory, &target->files.world.machine, place->path, &folder, NULL);
        VEC_EACH(path, &folder.paths)
            VEC_PUSH(memory, &paths, *path);
    }
    VEC_EACH(pattern, &target->preset->programs)
        VEC_EACH(path, &paths)
            if (fnmatch(*pattern, path_name(*path), 0) == 0 &&
                is_new_object(&target->files.world, &seen, *path))
                VEC_PUSH(memory, &programs, ldso_real_path(&target->files.world, *path));
    return programs;
}
