#include "model/from_files.h"

#include "ldso/dlopen.h"
#include "model/namespace.h"

#include <stdlib.h>

void files_begin(arena *memory, const char *sysroot, files_process *made)
{
    *made = (files_process){
        .whole = {.memory = memory, .world = &made->world, .host = &made->host, .any_order = true},
        .world = {.memory = memory,
                  .sysroot = sysroot,
                  .heeds_mounts = !sysroot,
                  .library_path = secure_getenv("LD_LIBRARY_PATH"),
                  .tunables = secure_getenv("GLIBC_TUNABLES")},
        .host = {.world = &made->world}};
}

static int find_own_interpreter(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const elf_image image = elf_image_loaded(info);
    const Elf64_Phdr *segment = elf_image_segment(&image, PT_INTERP);
    if (segment)
        *(const char **)data = (const char *)(image.base + segment->p_vaddr);
    return 1;
}

void files_find_loader(files_process *made, const link_file *program)
{
    link_world *world = &made->world;
    const char *path = program ? program->elf.interpreter : NULL;
    if (!path && !world->sysroot && world->machine == elf_machine_native())
        dl_iterate_phdr(find_own_interpreter, &path);
    path = link_rooted(world, path ? path : world->machine->interpreter);
    link_file *file = link_file_open(world, path);
    if (!file->problem.fault && link_adopt(&made->host, file, path))
        world->loader = file;
}

static link_load *commit(const files_process *made, link_load *load)
{
    if (!load || load->broken)
        return load;
    if (made->settles_unique)
        link_relocate(load);
    link_commit(load, true);
    return load;
}

link_load *files_start(files_process *made, link_file *program, const string_vec *preloads)
{
    arena *memory = made->whole.memory;
    const bool known = program != NULL;
    if (!known) {
        program = link_file_blank(&made->world, "");
        if (program->problem.fault ||
            !VEC_PUSH(memory, &program->elf.dependencies, (elf_dependency){.name = "libc.so.6"}))
            return NULL;
    }
    link_load *load = link_open_program(&made->host, program, preloads);
    if (load && known && VEC_PUSH(memory, &made->whole.host_roots, load->root))
        made->whole.program = load->root;
    return commit(made, load);
}

link_load *files_open_library(files_process *made, const char *name)
{
    link_load *load = commit(made, link_open(&made->host, name));
    if (!load || load->broken || link_scope_has(&made->whole.host_roots, load->root))
        return load;
    VEC_PUSH(made->whole.memory, &made->whole.host_roots, load->root);
    /* Reports should name the library, and not some link to it. */
    if (!text_equal(path_name(load->root->path), load->root->file->elf.soname))
        load->root->path = link_real_path(made->whole.memory, load->root->path);
    return load;
}

link_load *files_add_program(files_process *made, link_file *program)
{
    const link_object *first = made->host.program;
    link_load *load = commit(made, link_open_program(&made->host, program, &(string_vec){0}));
    made->host.program = first;
    if (load && !load->broken)
        VEC_PUSH(made->whole.memory, &made->whole.host_roots, load->root);
    return load;
}

process_plugin *files_predict_start(files_process *made, link_file *program,
                                    const string_vec *preloads)
{
    process *whole = &made->whole;
    link_load *load = link_open_program(&made->host, program, preloads);
    if (!load || !VEC_PUSH(whole->memory, &whole->host_roots, load->root))
        return NULL;
    whole->any_order = false;
    whole->program = load->root;
    return process_add_plugin(whole, program->path, load);
}

void files_forget_process(files_process *made)
{
    const process old = made->whole;
    made->whole = (process){.memory = old.memory,
                            .world = old.world,
                            .host = old.host,
                            .mode = old.mode,
                            .habits = old.habits,
                            .any_order = true};
    made->host = (link_space){.world = &made->world};
}

const char *files_variable(const files_process *made, const char *name)
{
    return made->world.sysroot ? NULL : secure_getenv(name);
}

link_load *files_predict(files_process *made, const char *path)
{
    namespace_shares shares;
    if (made->whole.mode == MCALOAD_MODE_NAMESPACE)
        return namespace_predict(&made->whole,
                                 &(namespace_request){.path = path, .own_copies = true}, &shares);
    link_load *load = link_open(&made->host, path);
    if (load)
        load->deepbind = made->whole.habits.deepbind;
    return load;
}

/* A constructor may have opened a library that nothing links. */
static link_object *object_at(files_process *made, process_plugin *plugin, const char *path)
{
    link_object *linked = link_scope_member(&plugin->reach, link_file_open(&made->world, path));
    if (linked)
        return linked;
    const link_load *nested = link_open(plugin->load->space, path);
    if (!nested || !nested->root || !VEC_PUSH(made->whole.memory, &plugin->reach, nested->root))
        return NULL;
    return nested->root;
}

void files_learn(files_process *made)
{
    VEC_EACH(slot, &made->whole.plugins) {
        process_plugin *plugin = *slot;
        VEC_EACH(path, &plugin->probe.made_global) {
            link_object *object = object_at(made, plugin, *path);
            if (object && !link_scope_has(&plugin->exposed, object))
                VEC_PUSH(made->whole.memory, &plugin->exposed, object);
        }
    }
    made->whole.index = NULL;
}
