#include "rules/evidence/injection.h"

#include "ldso/dlopen.h"
#include "model/from_files.h"
#include "model/runtime.h"
#include "rules/engine/cases.h"

/* Returns an empty process on the machine, which the pass keeps under that key; or NULL. */
static ldso_space *space_on(rules_pass *pass, const char *key, const machine *on)
{
    static const char owner;
    bool fresh;
    files_process *files = rules_memo(pass, &owner, key, strlen(key), sizeof *files, &fresh);
    if (fresh) {
        files_begin(pass->memory, on, files);
        files->world.arch = pass->process->world->arch;
        files_find_loader(files, NULL);
    }
    return files ? &files->host : NULL;
}

static bool meets(const ldso_file *file, const injection_need *need)
{
    return file && !file->defect.kind &&
           (!need->version || elf_find_version(&file->elf, need->version)) &&
           (!need->query || elf_lookup(&file->elf, need->query));
}

bool injection_is_of_glibc(const ldso_file *file)
{
    for (size_t i = 0; i < file->elf.version_count; i++)
        if (text_equal(file->elf.versions[i].name, "GLIBC_PRIVATE"))
            return true;
    return runtime_is_c(&file->elf);
}

/* Returns the object and the bound ones that brought it, at the paths of their sources. */
static const ldso_object *as_on_host(rules_pass *pass, const ldso_space *space,
                                     const ldso_object *object)
{
    const ldso_object *first = NULL, **link = &first;
    for (mount_place place; injection_bind_of(space, object) &&
                            machine_find(&space->world->machine, object->path, &place);
         object = object->loader) {
        ldso_object *copy =
            rules_new_object(pass, object->file, text_copy(pass->memory, place.outer), NULL);
        if (!copy)
            return NULL;
        *link = copy;
        link = &copy->loader;
    }
    return first;
}

/* Returns the file that a link in a bound directory leads to here, but not in the container. */
static ldso_found follow_link(ldso_world *host, const injection_need *need)
{
    const machine *on = &need->space->world->machine;
    const ldso_steps steps = ldso_search_steps(need->space, need->requester, need->name, false);
    VEC_EACH(step, &steps) {
        mount_place place;
        if (!step->directory || !machine_bind_of(on, step->directory) ||
            !machine_find(on, step->directory, &place))
            continue;
        const char *path = path_join(host->memory, place.outer, need->name);
        ldso_file *file = ldso_file_open(host, path);
        if (meets(file, need))
            return (ldso_found){.file = file, .path = path};
    }
    return (ldso_found){0};
}

const char *injection_host_copy(rules_pass *pass, const injection_need *need)
{
    const ldso_object *source = as_on_host(pass, need->space, need->requester);
    const ldso_space *host = space_on(pass, "host", &(machine){0});
    if (!host)
        return NULL;
    ldso_found found = need->provider ? (ldso_found){0} : follow_link(host->world, need);
    if (!found.file && source)
        found = ldso_search(host, source, need->name);
    if (!meets(found.file, need) || injection_is_of_glibc(found.file))
        return NULL;
    const char *directory = ldso_real_path(host->world, path_directory(pass->memory, found.path));
    return path_join(pass->memory, directory, path_name(found.path));
}

ldso_found injection_hidden_copy(rules_pass *pass, const injection_need *need)
{
    machine image = pass->process->world->machine;
    image.binds = (mount_binds){0};
    ldso_space *bare = space_on(pass, "image", &image);
    if (!bare)
        return (ldso_found){0};
    const ldso_space asking = {.world = bare->world, .program = need->space->program};
    const ldso_found found = ldso_search(&asking, need->requester, need->name);
    if (!meets(found.file, need) ||
        (need->provider && ldso_files_alike(found.file, need->provider->file)))
        return (ldso_found){0};
    const ldso_load *load = ldso_dlopen(bare, found.path);
    return load && !load->broken ? found : (ldso_found){0};
}

const char *injection_stray_copy(arena *memory, const injection_need *need)
{
    static const char *const folders[] = {"", "/lib", "/lib64"};
    ldso_world *world = need->space->world;
    VEC_EACH(bind, &world->machine.binds)
        for (size_t i = 0; i < COUNT_OF(folders) && !strchr(need->name, '/'); i++) {
            const char *inner =
                text_equal(path_name(bind->target), need->name)
                    ? bind->target
                    : TEXT_CONCAT(memory, bind->target, folders[i], "/", need->name);
            const ldso_file *file = ldso_file_open(world, ldso_path(world, inner));
            if (meets(file, need) && !injection_is_of_glibc(file))
                return inner;
        }
    return NULL;
}

bool injection_find_older(rules_pass *pass, const ldso_space *space, const ldso_binding *link,
                          injection_need *need)
{
    VEC_EACH(edge, &link->referrer->needs) {
        *need = (injection_need){space,        link->referrer, edge->dependency->name,
                                 edge->object, NULL,           &link->query};
        if (edge->object && !injection_bind_of(space, edge->object) &&
            injection_host_copy(pass, need))
            return true;
    }
    return false;
}
