#include "model/from_files.h"

#include "ldso/dlopen.h"
#include "model/namespace.h"

void files_begin(arena *memory, const machine *on, files_process *files)
{
    *files = (files_process){.model = {.memory = memory,
                                       .world = &files->world,
                                       .host = &files->host,
                                       .any_order = true},
                             .world = {.memory = memory,
                                       .machine = *on,
                                       .heeds_mounts = !on->root,
                                       .library_path = machine_variable(on, "LD_LIBRARY_PATH"),
                                       .tunables = machine_variable(on, "GLIBC_TUNABLES")},
                             .host = {.world = &files->world}};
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

void files_find_loader(files_process *files, const ldso_file *program)
{
    ldso_world *world = &files->world;
    const char *path = program ? program->elf.interpreter : NULL;
    if (!path && !world->machine.root && world->arch == elf_arch_native())
        dl_iterate_phdr(find_own_interpreter, &path);
    path = ldso_path(world, path ? path : world->arch->interpreter);
    ldso_file *file = ldso_file_open(world, path);
    if (!file->defect.kind && ldso_adopt(&files->host, file, path))
        world->loader = file;
}

static ldso_load *commit(const files_process *files, ldso_load *load)
{
    if (!load || load->broken)
        return load;
    if (files->settles_unique)
        ldso_relocate(load);
    ldso_commit(load, true);
    return load;
}

ldso_load *files_start(files_process *files, ldso_file *program, const string_vec *preloads)
{
    arena *memory = files->model.memory;
    const bool is_given = program != NULL;
    if (!is_given) {
        program = ldso_file_blank(&files->world, "");
        if (program->defect.kind ||
            !VEC_PUSH(memory, &program->elf.dependencies, (elf_dependency){.name = "libc.so.6"}))
            return NULL;
    }
    ldso_load *load = ldso_start_program(&files->host, program, preloads);
    if (load && is_given && VEC_PUSH(memory, &files->model.host_roots, load->root))
        files->model.program = load->root;
    return commit(files, load);
}

ldso_load *files_open_library(files_process *files, const char *name)
{
    ldso_load *load = commit(files, ldso_dlopen(&files->host, name));
    if (!load || load->broken || ldso_scope_has(&files->model.host_roots, load->root))
        return load;
    VEC_PUSH(files->model.memory, &files->model.host_roots, load->root);
    /* Reports should name the library, and not some link to it. */
    if (!text_equal(path_name(load->root->path), load->root->file->elf.soname))
        load->root->path = ldso_real_path(&files->world, load->root->path);
    return load;
}

ldso_load *files_add_program(files_process *files, ldso_file *program)
{
    const ldso_object *first = files->host.program;
    ldso_load *load = commit(files, ldso_start_program(&files->host, program, &(string_vec){0}));
    files->host.program = first;
    if (load && !load->broken)
        VEC_PUSH(files->model.memory, &files->model.host_roots, load->root);
    return load;
}

/* Adds a fault if the kernel could not run the ld.so that the program names. */
static void check_interpreter(ldso_world *world, ldso_load *load)
{
    const char *name = load->root->file->elf.interpreter, *path = ldso_path(world, name);
    ldso_fault fault = {.kind = LDSO_MISSING_LIBRARY, .requester = load->root, .name = name};
    struct stat facts;
    if (machine_stat(&world->machine, path, &facts)) {
        if (facts.st_mode & 0111)
            return;
        fault.kind = LDSO_BAD_FILE;
        fault.path = path;
        elf_refuse(&fault.defect, ELF_DENIED, "is not executable, and programs start through it",
                   "make it executable (chmod a+x)");
    }
    load->broken |= VEC_PUSH(world->memory, &load->faults, fault);
}

process_plugin *files_predict_start(process *model, ldso_file *program, const string_vec *preloads)
{
    ldso_load *load = ldso_start_program(model->host, program, preloads);
    if (!load || !VEC_PUSH(model->memory, &model->host_roots, load->root))
        return NULL;
    if (process_is_program(&program->elf) && program->elf.interpreter)
        check_interpreter(model->world, load);
    model->any_order = false;
    model->program = load->root;
    return process_add_plugin(model, program->path, load);
}

void files_forget_process(files_process *files)
{
    const process old = files->model;
    files->model = (process){.memory = old.memory,
                             .world = old.world,
                             .host = old.host,
                             .mode = old.mode,
                             .habits = old.habits,
                             .prefix = old.prefix,
                             .externals = old.externals,
                             .any_order = true};
    files->host = (ldso_space){.world = &files->world};
}

ldso_load *files_predict(files_process *files, const char *path)
{
    namespace_shares shares;
    if (files->model.mode == MCALOAD_MODE_NAMESPACE)
        return namespace_predict(&files->model,
                                 &(namespace_request){.path = path, .own_copies = true}, &shares);
    ldso_load *load = ldso_dlopen(&files->host, path);
    if (load)
        load->deepbind = files->model.habits.deepbind;
    return load;
}

/* A constructor may have opened a library that nothing links. */
static ldso_object *object_at(files_process *files, process_plugin *plugin, const char *path)
{
    ldso_object *linked = ldso_scope_member(&plugin->reach, ldso_file_open(&files->world, path));
    if (linked)
        return linked;
    const ldso_load *nested = ldso_dlopen(plugin->load->space, path);
    if (!nested || !nested->root || !VEC_PUSH(files->model.memory, &plugin->reach, nested->root))
        return NULL;
    return nested->root;
}

void files_learn(files_process *files)
{
    VEC_EACH(slot, &files->model.plugins) {
        process_plugin *plugin = *slot;
        VEC_EACH(path, &plugin->probe.made_global) {
            ldso_object *object = object_at(files, plugin, *path);
            if (object && !ldso_scope_has(&plugin->exposed, object))
                VEC_PUSH(files->model.memory, &plugin->exposed, object);
        }
    }
    files->model.index = NULL;
}
