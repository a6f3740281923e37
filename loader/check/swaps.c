#include "check/swaps.h"

#include "hosts/installation.h"
#include "ldso/search.h"

#include <string.h>

typedef struct swap_search {
    check_target *target;
    const char *directory; /* of the plugins, or where a program's libraries would be */
    string_vec listed;     /* in LD_LIBRARY_PATH */
    map seen;
} swap_search;

/* The copy that a RUNPATH leads to, or else the one that is installed with the plugins. */
static const char *own_copy(const swap_search *search, const ldso_object *object, const char *name)
{
    const ldso_steps steps =
        object->loader ? ldso_search_steps(&search->target->files.host, object->loader, name, true)
                       : (ldso_steps){0};
    VEC_EACH(step, &steps)
        if (step->outcome == LDSO_SHADOWED && step->route.kind == LDSO_BY_RUNPATH)
            return step->path;
    return strpbrk(name, "*?[\\")
               ? NULL
               : layout_find_above(&search->target->files.world, search->directory, name);
}

static void examine(swap_search *search, const ldso_object *object)
{
    check_target *target = search->target;
    arena *memory = target->memory;
    const ldso_file *file = object->file;
    if (!file->elf.soname || !map_add(memory, &search->seen, &file, sizeof file))
        return;
    const bool by_path =
        !object->loader && object->resident &&
        is_among(ldso_real_path(&target->files.world, path_directory(memory, file->path)),
                 &search->listed);
    const char *path = by_path || object->route.kind == LDSO_BY_LIBRARY_PATH
                           ? own_copy(search, object, file->elf.soname)
                           : NULL;
    const ldso_file *own = path ? ldso_file_open(&target->files.world, path) : NULL;
    if (own && !own->defect.kind && !ldso_files_alike(own, file))
        VEC_PUSH(memory, &target->swaps, (check_swap){object->path, path});
}

void swaps_find(check_target *target)
{
    arena *memory = target->memory;
    const char *variable = target->files.world.library_path, *program = target->part->program;
    if (!variable || !*variable)
        return;
    swap_search search = {
        .target = target,
        .directory =
            program
                ? path_join(memory,
                            path_directory(
                                memory, path_directory(
                                            memory, ldso_real_path(&target->files.world, program))),
                            "lib/plugins")
                : ldso_real_path(&target->files.world, target->part->directories.items[0]),
        .listed = text_split(memory, variable, ":;")};
    VEC_EACH(directory, &search.listed)
        *directory = ldso_real_path(&target->files.world, **directory ? *directory : ".");
    VEC_EACH(object, &target->files.host.objects)
        examine(&search, *object);
    VEC_EACH(plugin, &target->files.model.plugins)
        VEC_EACH(object, &(*plugin)->load->added)
            examine(&search, *object);
}
