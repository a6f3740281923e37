#include "model/from_files.h"

#include "ldso/dlopen.h"
#include "model/namespace.h"

void files_begin(arena *memory, const machine *on, files_process *made)
{
    *made = (files_process){
        .model = {.memory = memory, .world = &made->world, .host = &made->host, .any_order = true},
        .world = {.memory = memory,
                  .machine = *on,
                  .heeds_mounts = !on->root,
                  .library_path = machine_variable(on, "LD_LIBRARY_PATH"),
                  .tunables = machine_variable(on, "GLIBC_TUNABLES")},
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

void files_find_loader(files_process *made, const ldso_file *program)
{
    ldso_world *world = &made->world;
    const char *path = program ? program->elf.interpreter : NULL;
    if (!path && !world->machine.root && world->arch == elf_arch_native())
        dl_iterate_phdr(find_own_interpreter, &path);
    path = ldso_path(world, path ? path : world->arch->interpreter);
    ldso_file *file = ldso_file_open(world, path);
    if (!file->defect.kind && ldso_adopt(&made->host, file, path))
        world->loader = file;
}

static ldso_load *commit(const files_process *made, ldso_load *load)
{
    if (!load || load->broken)
        return load;
    if (made->settles_unique)
        ldso_relocate(load);
    ldso_commit(load, true);
    return load;
}

ldso_load *files_start(files_process *made, ldso_file *program, const string_vec *preloads)
{
    arena *memory = made->model.memory;
    const bool known = program != NULL;
    if (!known) {
        program = ldso_file_blank(&made->world, "");
        if (program->defect.kind ||
            !VEC_PUSH(memory, &program->elf.dependencies, (elf_dependency){.name = "libc.so.6"}))
            return NULL;
    }
    ldso_load *load = ldso_start_program(&made->host, program, preloads);
    if (load && known && VEC_PUSH(memory, &made->model.host_roots, load->root))
        made->model.program = load->root;
    return commit(made, load);
}

ldso_load *files_open_library(files_process *made, const char *name)
{
    ldso_load *load = commit(made, ldso_dlopen(&made->host, name));
    if (!load || load->broken || ldso_scope_has(&made->model.host_roots, load->root))
        return load;
    VEC_PUSH(made->model.memory, &made->model.host_roots, load->root);
    /* Reports should name the library, and not some link to it. */
    if (!text_equal(path_name(load->root->path), load->root->file->elf.soname))
        load->root->path = ldso_real_path(&made->world, load->root->path);
    return load;
}

ldso_load *files_add_program(files_process *made, ldso_file *program)
{
    const ldso_object *first = made->host.program;
    ldso_load *load = commit(made, ldso_start_program(&made->host, program, &(string_vec){0}));
    made->host.program = first;
    if (load && !load->broken)
        VEC_PUSH(made->model.memory, &made->model.host_roots, load->root);
    return load;
}

process_plugin *files_predict_start(files_process *made, ldso_file *program,
                                    const string_vec *preloads)
{
    process *model = &made->model;
    ldso_load *load = ldso_start_program(&made->host, program, preloads);
    if (!load || !VEC_PUSH(model->memory, &model->host_roots, load->root))
        return NULL;
    model->any_order = false;
    model->program = load->root;
    return process_add_plugin(model, program->path, load);
}

void files_forget_process(files_process *made)
{
    const process old = made->model;
    made->model = (process){.memory = old.memory,
                            .world = old.world,
                            .host = old.host,
                            .mode = old.mode,
                            .habits = old.habits,
                            .any_order = true};
    made->host = (ldso_space){.world = &made->world};
}

ldso_load *files_predict(files_process *made, const char *path)
{
    namespace_shares shares;
    if (made->model.mode == MCALOAD_MODE_NAMESPACE)
        return namespace_predict(&made->model,
                                 &(namespace_request){.path = path, .own_copies = true}, &shares);
    ldso_load *load = ldso_dlopen(&made->host, path);
    if (load)
        load->deepbind = made->model.habits.deepbind;
    return load;
}

/* A constructor may have opened a library that nothing links. */
static ldso_object *object_at(files_process *made, process_plugin *plugin, const char *path)
{
    ldso_object *linked = ldso_scope_member(&plugin->reach, ldso_file_open(&made->world, path));
    if (linked)
        return linked;
    const ldso_load *nested = ldso_dlopen(plugin->load->space, path);
    if (!nested || !nested->root || !VEC_PUSH(made->model.memory, &plugin->reach, nested->root))
        return NULL;
    return nested->root;
}

void files_learn(files_process *made)
{
    VEC_EACH(slot, &made->model.plugins) {
        process_plugin *plugin = *slot;
        VEC_EACH(path, &plugin->probe.made_global) {
            ldso_object *object = object_at(made, plugin, *path);
            if (object && !ldso_scope_has(&plugin->exposed, object))
                VEC_PUSH(made->model.memory, &plugin->exposed, object);
        }
    }
    made->model.index = NULL;
}
