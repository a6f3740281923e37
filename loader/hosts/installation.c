#include "hosts/installation.h"

#include "base/spelling.h"
#include "ldso/folder.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

enum {
    SHORTEST_WORD = 3
};

static bool is_lib(const char *name)
{
    return text_equal(name, "lib") || text_equal(name, "lib64") || text_equal(name, "libexec");
}

static size_t count_letters(const char *name)
{
    size_t count = 0;
    while (ascii_lower(name[count]) >= 'a' && ascii_lower(name[count]) <= 'z')
        count++;
    return count;
}

static const char *without_lib(const char *name)
{
    return text_starts(name, "lib") ? name + strlen("lib") : name;
}

static void add_word(arena *memory, check_layout *layout, const char *name)
{
    name = without_lib(name);
    if (count_letters(name) >= SHORTEST_WORD && !text_starts(name, "plugin") &&
        !text_starts(name, "module") && !text_equal(name, "exec"))
        VEC_PUSH(memory, &layout->words, text_slice(memory, name, count_letters(name)));
}

static void add_place(arena *memory, check_layout *layout, const char *path, bool shared)
{
    VEC_EACH(place, &layout->places)
        if (text_equal(place->path, path))
            return;
    VEC_PUSH(memory, &layout->places, (layout_place){path, shared});
}

static void add_tree(arena *memory, check_layout *layout, const elf_arch *arch, const char *top,
                     bool shared)
{
    const char *const folders[] = {"bin", "sbin",  "libexec",
                                   "lib", "lib64", path_join(memory, "lib", arch->triplet)};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        add_place(memory, layout, path_join(memory, top, folders[i]), shared);
}

static bool is_top(const ldso_world *world, const char *directory)
{
    return text_equal(machine_inner_path(&world->machine, directory), "/");
}

/* Outside any prefix the host may be beside the directory, unless that is among everyone's files.
 */
static void add_surroundings(const ldso_world *world, check_layout *layout)
{
    arena *memory = world->memory;
    const char *parent = path_directory(memory, layout->directory);
    struct stat facts;
    add_place(memory, layout, layout->directory, true);
    if (is_top(world, layout->directory) || is_top(world, parent) ||
        !machine_stat(&world->machine, parent, &facts) || (facts.st_mode & S_ISVTX))
        return;
    add_place(memory, layout, parent, true);
    add_tree(memory, layout, world->arch, parent, true);
}

/* Lists the directory and those above it, as far as the outermost lib. */
static string_vec climb(const ldso_world *world, const char *directory)
{
    arena *memory = world->memory;
    string_vec chain = {0};
    size_t kept = 0;
    for (const char *at = directory;
         !is_top(world, at) && *path_name(at) && strchr(at, '/') && !memory->failed;
         at = path_directory(memory, at))
        if (VEC_PUSH(memory, &chain, at) && is_lib(path_name(at)))
            kept = chain.count;
    chain.count = kept;
    return chain;
}

check_layout layout_read(const ldso_world *world, const char *directory)
{
    arena *memory = world->memory;
    const elf_arch *arch = world->arch;
    check_layout layout = {.directory = ldso_real_path(world, directory)};
    const string_vec chain = climb(world, layout.directory);
    const char *package = NULL;
    for (size_t i = 0; i < chain.count; i++) {
        const char *at = chain.items[i], *name = path_name(at);
        const char *parent = path_directory(memory, at);
        const bool outermost = i + 1 == chain.count, multiarch = text_equal(name, arch->triplet);
        add_place(memory, &layout, at, outermost || multiarch);
        if (is_lib(name)) {
            if (!layout.prefix && (i || outermost)) {
                layout.prefix = parent;
                layout.package = package;
            }
            if (outermost && package) {
                const char *own = path_name(package);
                add_place(memory, &layout, text_format(memory, "%s/libexec/%s", parent, own),
                          false);
                add_place(memory, &layout, text_format(memory, "%s/lib/%s", parent, own), false);
            }
            add_tree(memory, &layout, arch, parent, outermost);
        } else if (!multiarch) {
            package = at;
            add_word(memory, &layout, name);
            add_tree(memory, &layout, arch, at, false);
        }
    }
    if (!chain.count)
        add_surroundings(world, &layout);
    return layout;
}

bool layout_is_namesake(const check_layout *layout, const char *file_name)
{
    const char *name = without_lib(file_name);
    const size_t letters = count_letters(name);
    VEC_EACH(word, &layout->words)
        if (letters >= SHORTEST_WORD &&
            strncasecmp(name, *word, letters < strlen(*word) ? letters : strlen(*word)) == 0)
            return true;
    return false;
}

const char *layout_find_above(const ldso_world *world, const char *directory, const char *pattern)
{
    enum {
        LEVELS = 3
    };
    for (int level = 0; level < LEVELS && !is_top(world, directory); level++) {
        check_folder folder;
        directory = path_directory(world->memory, directory);
        folder_read(world->memory, &world->machine, directory, &folder, NULL);
        VEC_EACH(path, &folder.paths)
            if (fnmatch(pattern, path_name(*path), 0) == 0)
                return *path;
    }
    return NULL;
}
