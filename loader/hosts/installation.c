#include "hosts/installation.h"

#include "base/spelling.h"

#include <strings.h>

enum {
    SHORTEST_NAME = 3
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

static void add_name(arena *memory, installation *install, const char *name)
{
    name = without_lib(name);
    if (count_letters(name) >= SHORTEST_NAME && !text_starts(name, "plugin") &&
        !text_starts(name, "module") && !text_equal(name, "exec"))
        VEC_PUSH(memory, &install->names, text_slice(memory, name, count_letters(name)));
}

static void add_place(arena *memory, installation *install, const char *path, bool shared)
{
    VEC_EACH(place, &install->places)
        if (text_equal(place->path, path))
            return;
    VEC_PUSH(memory, &install->places, (installation_place){path, shared});
}

static void add_standard_places(arena *memory, installation *install, const elf_arch *arch,
                                const char *top, bool shared)
{
    const char *const folders[] = {"bin", "sbin",  "libexec",
                                   "lib", "lib64", path_join(memory, "lib", arch->triplet)};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        add_place(memory, install, path_join(memory, top, folders[i]), shared);
}

static bool is_root(const ldso_world *world, const char *directory)
{
    return text_equal(machine_inner_path(&world->machine, directory), "/");
}

/* Adds the places beside a directory that is in no prefix, unless its parent is / or like /tmp. */
static void add_surroundings(const ldso_world *world, installation *install)
{
    arena *memory = world->memory;
    const char *parent = path_directory(memory, install->directory);
    struct stat facts;
    add_place(memory, install, install->directory, true);
    if (is_root(world, install->directory) || is_root(world, parent) ||
        !machine_stat(&world->machine, parent, &facts) || (facts.st_mode & S_ISVTX))
        return;
    add_place(memory, install, parent, true);
    add_standard_places(memory, install, world->arch, parent, true);
}

/* Lists the directory and those above it, as far as the outermost lib. */
static string_vec directories_up_to_lib(const ldso_world *world, const char *directory)
{
    arena *memory = world->memory;
    string_vec chain = {0};
    size_t kept = 0;
    for (const char *at = directory;
         !is_root(world, at) && *path_name(at) && strchr(at, '/') && !memory->failed;
         at = path_directory(memory, at))
        if (VEC_PUSH(memory, &chain, at) && is_lib(path_name(at)))
            kept = chain.count;
    chain.count = kept;
    return chain;
}

installation installation_of(const ldso_world *world, const char *directory)
{
    arena *memory = world->memory;
    const elf_arch *arch = world->arch;
    installation install = {.directory = ldso_real_path(world, directory)};
    const string_vec chain = directories_up_to_lib(world, install.directory);
    const char *package = NULL;
    for (size_t i = 0; i < chain.count; i++) {
        const char *at = chain.items[i], *name = path_name(at);
        const char *parent = path_directory(memory, at);
        const bool outermost = i + 1 == chain.count, multiarch = text_equal(name, arch->triplet);
        add_place(memory, &install, at, outermost || multiarch);
        if (is_lib(name)) {
            if (!install.prefix && (i || outermost)) {
                install.prefix = parent;
                install.package = package;
            }
            if (outermost && package) {
                const char *own = path_name(package);
                add_place(memory, &install, text_format(memory, "%s/libexec/%s", parent, own),
                          false);
                add_place(memory, &install, text_format(memory, "%s/lib/%s", parent, own), false);
            }
            add_standard_places(memory, &install, arch, parent, outermost);
        } else if (!multiarch) {
            package = at;
            add_name(memory, &install, name);
            add_standard_places(memory, &install, arch, at, false);
        }
    }
    if (!chain.count)
        add_surroundings(world, &install);
    return install;
}

bool installation_is_namesake(const installation *install, const char *path)
{
    const char *name = without_lib(path_name(path));
    const size_t letters = count_letters(name);
    VEC_EACH(word, &install->names)
        if (letters >= SHORTEST_NAME &&
            strncasecmp(name, *word, letters < strlen(*word) ? letters : strlen(*word)) == 0)
            return true;
    return false;
}

bool installation_owns(const ldso_world *world, const installation *install, const char *path)
{
    if (!install->package || installation_is_namesake(install, path))
        return install->package != NULL;
    const char *real = ldso_real_path(world, path),
               *directory = path_directory(world->memory, real);
    VEC_EACH(place, &install->places)
        if (!place->shared && text_equal(place->path, directory))
            return true;
    return text_starts(real, path_join(world->memory, install->package, ""));
}
