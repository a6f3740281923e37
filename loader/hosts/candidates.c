#include "hosts/candidates.h"

#include "hosts/constants.h"
#include "hosts/preview.h"

#include <fnmatch.h>

enum {
    MOST_FILES = 8000,
    MOST_SUBDIRECTORIES = 32,
    MOST_BYTES_OF_A_FILE = 16 << 20,
    MOST_BYTES = 256 << 20
};

/* Returns true the first time that any path leads to a file which could be run or loaded. */
static bool mark_examined(candidate_search *search, const char *path)
{
    const process_prefix *prefix = search->target->part->prefix;
    const ldso_file *shelved = prefix ? map_get_string(&prefix->shelf.by_path, path) : NULL;
    if (shelved)
        return map_add(search->target->memory, &search->examined, &shelved, sizeof shelved);
    if (prefix && map_get(&prefix->listings, path, (size_t)(path_name(path) - path) - 1))
        return false;
    struct stat facts;
    if (!machine_stat(&search->target->world->machine, path, &facts) || !S_ISREG(facts.st_mode) ||
        !((facts.st_mode & S_IXUSR) || strstr(path_name(path), ".so")))
        return false;
    const uint64_t identity[] = {facts.st_dev, facts.st_ino};
    return map_add(search->target->memory, &search->examined, identity, sizeof identity);
}

static bool is_plugin(const check_target *target, const preview *file)
{
    VEC_EACH(plugin, &target->files.model.plugins) {
        const ldso_object *root = (*plugin)->load->root;
        if (root && root->file->source.inode == file->source.inode &&
            root->file->source.device == file->source.device)
            return true;
    }
    return false;
}

/* Adds the file to the candidates if it opens files or meets some need. */
static void examine(candidate_search *search, const char *path, bool near)
{
    const check_target *target = search->target;
    if (!mark_examined(search, path))
        return;
    preview file;
    if (preview_begin(target->world, path, &file)) {
        candidate found = {.path = path,
                           .program = process_is_program(&file.elf),
                           .opens_files = preview_opener_of(&file.elf) != NULL,
                           .namesake = installation_is_namesake(&target->install, path),
                           .near = near,
                           .versioned = file.elf.soname && strstr(file.elf.soname, ".so."),
                           .supply = needs_measure(&file.scratch, &search->needs, &file.elf)};
        if (found.opens_files || found.supply.names) {
            found.plugin = is_plugin(target, &file);
            VEC_PUSH(target->memory, &search->found, found);
        }
    }
    preview_end(target->memory, &file);
}

/* Looks for missing libraries below the plugins' directory. Also rules out the excluded plugins,
 * which are never opened, and all plugins if there is no need that one could meet. */
static void examine_plugin_directory(candidate_search *search, const folder_listing *folder)
{
    VEC_EACH(plugin, &search->target->plugins)
        if ((*plugin)->excluded || !search->needs.list.count)
            mark_examined(search, (*plugin)->path);
    for (size_t i = 0; i < folder->subdirectories.count && i < MOST_SUBDIRECTORIES; i++) {
        const folder_listing inner = target_folder(search->target, folder->subdirectories.items[i]);
        VEC_EACH(path, &inner.paths)
            VEC_EACH(need, &search->needs.list)
                if ((*need)->library && text_equal((*need)->query.name, path_name(*path)))
                    examine(search, *path, true);
    }
}

/* Examines the bin of each subdirectory: Erlang's emulator is in erlang/erts-13.1.5/bin. */
static void examine_inner_bins(candidate_search *search, const folder_listing *folder)
{
    for (size_t i = 0; i < folder->subdirectories.count && i < MOST_SUBDIRECTORIES; i++) {
        const char *path =
            path_join(search->target->memory, folder->subdirectories.items[i], "bin");
        const folder_listing bin = target_folder(search->target, path);
        for (size_t j = 0; j < bin.paths.count && j < MOST_FILES / MOST_SUBDIRECTORIES; j++)
            examine(search, bin.paths.items[j], true);
    }
}

/* Puts short paths first. The first of equal candidates wins, and is a suite's main program. */
static int compare_lengths(const void *a, const void *b)
{
    const size_t left = strlen(*(const char *const *)a), right = strlen(*(const char *const *)b);
    return left == right ? text_compare(a, b) : left < right ? -1 : 1;
}

void candidates_find_near(candidate_search *search)
{
    const installation *install = &search->target->install;
    size_t count = 0;
    VEC_EACH(place, &install->places) {
        const folder_listing folder = target_folder(search->target, place->path);
        if (place == install->places.items)
            examine_plugin_directory(search, &folder);
        if (!place->shared &&
            (text_equal(place->path, install->package) || text_equal(place->path, install->prefix)))
            examine_inner_bins(search, &folder);
        string_vec near = {0};
        VEC_EACH(path, &folder.paths) {
            const bool distant = place->shared && !installation_is_namesake(install, *path);
            VEC_PUSH(search->target->memory, distant ? &search->distant : &near, *path);
        }
        VEC_SORT(&near, compare_lengths);
        for (size_t i = 0; i < near.count && count < MOST_FILES; i++, count++)
            examine(search, near.items[i], !place->shared);
    }
}

/* A prefix has so many directories and files that a distant one is examined only if it meets one of
 * a few needs. A host meets most. */
void candidates_find_distant(candidate_search *search)
{
    const process_prefix *prefix = search->target->part->prefix;
    const ldso_file *file;
    if (prefix)
        VEC_KEEP(path, &search->distant,
                 !(file = map_get_string(&prefix->shelf.by_path, *path)) ||
                     needs_may_meet(&search->needs, &file->elf));
    VEC_SORT(&search->distant, compare_lengths);
    for (size_t i = 0; i < search->distant.count && i < MOST_FILES; i++)
        examine(search, search->distant.items[i], false);
    search->distant.count = 0;
}

void candidates_find_anywhere(candidate_search *search)
{
    VEC_EACH(file, &search->target->part->prefix->files)
        if ((process_is_program(&(*file)->elf) || (*file)->elf.soname ||
             text_starts(path_name((*file)->path), "lib")) &&
            needs_may_meet(&search->needs, &(*file)->elf))
            examine(search, (*file)->path, false);
}

size_t candidates_count_mentions(candidate_search *search, const char *path)
{
    const installation *install = &search->target->install;
    const char *package = install->package;
    /* The prefix is left off, since an installation may have moved, or be in a sysroot. */
    const size_t skip = package && !text_equal(install->prefix, "/") ? strlen(install->prefix) : 0;
    const uint64_t allowed = search->bytes_read < MOST_BYTES ? MOST_BYTES_OF_A_FILE : 0;
    uint64_t budget = allowed;
    size_t count = 0;
    preview file;
    if (preview_begin(search->target->world, path, &file) &&
        (!package || constants_hold(&file.elf, package + skip, MATCH_DIRECTORY, &budget)))
        count = (package ? 1U : 0U) +
                constants_hold(&file.elf, install->directory + skip, MATCH_DIRECTORY, &budget);
    search->bytes_read += allowed - budget;
    preview_end(search->target->memory, &file);
    return count;
}

string_vec candidates_of_preset(candidate_search *search)
{
    const check_target *target = search->target;
    folder_listings bins = {0};
    string_vec programs = {0};
    VEC_EACH(place, &target->install.places)
        if (text_ends(place->path, "bin"))
            VEC_PUSH(target->memory, &bins, target_folder(target, place->path));
    VEC_EACH(pattern, &target->preset->programs)
        VEC_EACH(bin, &bins)
            VEC_EACH(path, &bin->paths)
                if (fnmatch(*pattern, path_name(*path), 0) == 0 && mark_examined(search, *path))
                    VEC_PUSH(target->memory, &programs, ldso_real_path(target->world, *path));
    return programs;
}
