/* The process as it is before any plugin: the program, its preloads and the host's libraries. */
#include "check/job.h"

#include "check/judge.h"
#include "link/bind.h"
#include "link/search.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_program(const link_file *file)
{
    return !file->problem.fault &&
           (file->elf.program || (file->elf.interpreter && !file->elf.soname));
}

/* A bare name is a file if there is one here, and otherwise a soname or a command. */
static const char *as_given(arena *memory, const char *name)
{
    if (strchr(name, '/') || access(name, F_OK) == 0)
        return path_explicit(memory, name);
    const char *commands = strstr(name, ".so") ? NULL : secure_getenv("PATH");
    const string_vec directories = commands ? text_split(memory, commands, ":") : (string_vec){0};
    VEC_EACH(directory, &directories)
        if (**directory && access(path_join(memory, *directory, name), X_OK) == 0)
            return path_join(memory, *directory, name);
    return name;
}

static const elf_machine *machine_of(arena *memory, const char *path)
{
    elf_source source;
    elf_image image;
    elf_problem problem;
    if (!elf_source_open(memory, path, &source, &problem))
        return NULL;
    const bool read = elf_image_read(memory, &source, NULL, &image, &problem);
    elf_source_close(&source);
    return read ? image.machine : NULL;
}

void check_choose_machine(check_job *job, const check_entries *entries, bool follow_files)
{
    link_world *world = &job->world;
    VEC_EACH(host, &job->request->hosts)
        world->machine = world->machine ? world->machine : machine_of(job->memory, *host);
    for (size_t i = 0; follow_files && !world->machine && i < entries->count; i++)
        world->machine = machine_of(job->memory, entries->items[i].path);
    if (!world->machine)
        world->machine = elf_machine_native();
    if (world->sysroot || world->machine == elf_machine_native() ||
        access(world->machine->interpreter, F_OK) == 0)
        return;
    /* Where Debian's cross compilers keep their C library. */
    world->sysroot = path_join(job->memory, "/usr", world->machine->triplet);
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

static void adopt_interpreter(check_job *job, const link_file *program)
{
    link_world *world = &job->world;
    const char *path = program->elf.interpreter;
    if (!path && !world->sysroot && world->machine == elf_machine_native())
        dl_iterate_phdr(find_own_interpreter, &path);
    path = link_rooted(world, path ? path : world->machine->interpreter);
    link_file *file = link_file_open(world, path);
    if (!file->problem.fault && link_adopt(&job->host, file, path))
        world->loader = file;
}

static mcaload_status commit(check_job *job, link_load *load, bool relocate, mcaload_error *error)
{
    if (!load)
        return FAIL_MEMORY(error);
    VEC_EACH(fault, &load->faults) {
        if (fault->kind == LINK_RIVAL)
            continue;
        const bool named =
            !fault->requester || (!job->program && fault->requester == job->host.program);
        if (fault->kind == LINK_MISSING_LIBRARY && named)
            return FAIL(error, MCALOAD_ERR_SYSTEM,
                        "cannot find %s for %s; give its path, or set LD_LIBRARY_PATH or --sysroot",
                        fault->name, job->world.machine->name);
        if (fault->kind == LINK_BAD_FILE && named)
            return FAIL(error, MCALOAD_ERR_SYSTEM,
                        "%s %s; give the host's ELF program or library, and for a script the "
                        "program that it runs",
                        fault->path, fault->problem.cause);
        return FAIL(error, MCALOAD_ERR_SYSTEM, "the host cannot start: %s%s",
                    check_fault_text(job->memory, fault),
                    fault->kind == LINK_BAD_FILE
                        ? ""
                        : "; set LD_LIBRARY_PATH as it is when the host runs");
    }
    if (relocate)
        link_relocate(load); /* for the unique symbols that it settles */
    link_commit(load, true);
    return MCALOAD_OK;
}

/* The library that the first plugin to need such a soname would find, or NULL. */
static const char *as_plugins_find(check_job *job, const check_entries *entries, const char *prefix)
{
    VEC_EACH(entry, entries) {
        const link_object plugin = {.file = link_file_open(&job->world, entry->path),
                                    .path = entry->path};
        for (size_t i = 0; !plugin.file->problem.fault && i < plugin.file->elf.dependencies.count;
             i++) {
            const char *name = plugin.file->elf.dependencies.items[i].name;
            const char *path =
                text_starts(name, prefix) ? link_search(&job->host, &plugin, name).path : NULL;
            if (path)
                return path;
        }
    }
    return NULL;
}

/* A plugin built with a sanitizer loads only into a program that starts with its runtime. */
static void assume_sanitizer(check_job *job, const check_entries *entries, string_vec *preloads)
{
    static const char *const runtimes[] = {"libasan.so.", "libtsan.so.", "libhwasan.so.",
                                           "liblsan.so."};
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        const char *path = as_plugins_find(job, entries, runtimes[i]);
        if (path && !link_file_open(&job->world, path)->problem.fault)
            VEC_PUSH(job->memory, preloads, path);
    }
}

static mcaload_status start_program(check_job *job, const check_entries *entries, bool relocate,
                                    mcaload_error *error)
{
    arena *memory = job->memory;
    link_file *program = NULL;
    VEC_EACH(host, &job->request->hosts) {
        link_file *file = link_file_open(&job->world, as_given(memory, *host));
        if (is_program(file) && program && program != file)
            return FAIL(error, MCALOAD_ERR_USAGE,
                        "%s and %s are both executables; give --host one, and any libraries",
                        program->path, *host);
        program = is_program(file) ? file : program;
    }
    const bool given = program != NULL;
    if (!given) {
        program = link_file_blank(&job->world, "");
        if (program->problem.fault ||
            !VEC_PUSH(memory, &program->elf.dependencies, (elf_dependency){.name = "libc.so.6"}))
            return FAIL_MEMORY(error);
    }
    adopt_interpreter(job, program);
    string_vec preloads = {0};
    VEC_EACH(preload, &job->request->preloads)
        VEC_PUSH(memory, &preloads, as_given(memory, *preload));
    if (!given)
        assume_sanitizer(job, entries, &preloads);
    link_load *load = link_open_program(&job->host, program, &preloads);
    if (load && given && VEC_PUSH(memory, &job->host_roots, load->root))
        job->program = load->root;
    return commit(job, load, relocate, error);
}

static mcaload_status open_library(check_job *job, const char *name, bool relocate,
                                   mcaload_error *error)
{
    link_load *load = link_open(&job->host, name);
    const mcaload_status status = commit(job, load, relocate, error);
    if (status || link_scope_has(&job->host_roots, load->root))
        return status;
    VEC_PUSH(job->memory, &job->host_roots, load->root);
    /* Reports should name the library, and not some link to it. */
    if (!text_equal(path_name(load->root->path), load->root->file->elf.soname))
        load->root->path = link_real_path(job->memory, load->root->path);
    return MCALOAD_OK;
}

/* Plugins are installed a level or more below their host's library. */
static const char *above_plugins(check_job *job, const char *directory, const char *prefix)
{
    enum {
        LEVELS = 3
    };
    arena *memory = job->memory;
    const char *path = NULL;
    for (int level = 0; !path && level < LEVELS && !strpbrk(directory, "*?[\\"); level++) {
        directory = path_directory(memory, directory);
        glob_t found;
        const int result =
            glob(text_format(memory, "%s/%s[0-9]*", directory, prefix), 0, NULL, &found);
        memory->failed |= result == GLOB_NOSPACE;
        if (result == 0)
            path = text_copy(memory, found.gl_pathv[0]);
        globfree(&found);
    }
    return path;
}

/* A name or path for the preset's library; NULL if it is nowhere. */
static const char *find_preset_library(check_job *job, const check_entries *entries)
{
    const char *usual = job->preset->host;
    const char *prefix = text_slice(job->memory, usual, (size_t)(strrchr(usual, '.') + 1 - usual));
    VEC_EACH(object, &job->host.global) {
        const char *soname = (*object)->file->elf.soname;
        if (soname && text_starts(soname, prefix))
            return soname;
    }
    const char *path = as_plugins_find(job, entries, prefix);
    const char *previous = NULL;
    bool installed = false;
    for (size_t i = 0; !path && i < entries->count; i++) {
        const char *given = path_directory(job->memory, entries->items[i].path);
        if (text_equal(given, previous))
            continue;
        const char *directory = link_real_path(job->memory, previous = given);
        const char *parent = path_name(path_directory(job->memory, directory));
        installed |= text_equal(parent, "lib") || text_equal(parent, "lib64");
        path = above_plugins(job, directory, prefix);
    }
    /* Plugins in <prefix>/lib/<host> belong to that installation, even if its library has another
     * name, as an embedded PMIx has. The system's would be the wrong one. */
    if (path || (installed && !job->request->preset))
        return path;
    return link_search(&job->host, job->host.program, usual).path;
}

static void share_c_runtime(check_job *job)
{
    job->isolated.program = job->host.program;
    VEC_EACH(object, &job->host.global)
        if (check_is_c_runtime((*object)->file) ||
            (!(*object)->file->elf.program && check_is_sanitizer(&(*object)->file->elf))) {
            link_share(&job->isolated, *object);
            VEC_PUSH(job->memory, &job->isolated.beside, *object);
        }
}

mcaload_status check_start_host(check_job *job, const check_entries *entries, bool relocate,
                                mcaload_error *error)
{
    mcaload_status status = start_program(job, entries, relocate, error);
    for (size_t i = 0; !status && i < job->request->hosts.count; i++) {
        const char *name = as_given(job->memory, job->request->hosts.items[i]);
        if (is_program(link_file_open(&job->world, name)))
            continue;
        const bool elsewhere = !strchr(name, '/') && !map_get_string(&job->host.by_name, name);
        const char *path = elsewhere ? as_plugins_find(job, entries, name) : NULL;
        status = open_library(job, path ? path : name, relocate, error);
    }
    const char *library = !status && job->preset->host ? find_preset_library(job, entries) : NULL;
    if (library)
        status = open_library(job, library, relocate, error);
    share_c_runtime(job);
    return status;
}
