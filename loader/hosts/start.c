#include "hosts/start.h"

#include "base/words.h"
#include "hosts/preview.h"
#include "ldso/pins.h"
#include "ldso/search.h"
#include "model/known.h"
#include "rules/unloadable.h"

#include <fnmatch.h>

/* Returns the file if it is a program, else NULL. A name with no slash is a soname by now. */
static ldso_file *program_named(const check_target *target, const char *name)
{
    ldso_file *file = strchr(name, '/') ? ldso_file_open(target->world, name) : NULL;
    return file && !file->defect.kind && process_is_program(&file->elf) ? file : NULL;
}

/* Resolves a host or preload that the user named. A bare name is a file if there is one here, and
 * otherwise a soname or a command. */
static const char *resolve_operand(const check_target *target, const char *name)
{
    arena *memory = target->memory;
    const machine *on = &target->request->machine;
    if (strchr(name, '/') || machine_has(on, name))
        return machine_operand(memory, on, path_explicit(memory, name));
    const char *command = strstr(name, ".so") ? NULL : machine_find_command(memory, on, name);
    return command ? command : name;
}

/* Takes the file's arch for the world's, unless that is set. */
static void adopt_arch(ldso_world *world, const char *path)
{
    if (world->arch)
        return;
    preview file;
    preview_begin(world, path, &file);
    world->arch = file.image.arch;
    preview_end(world->memory, &file);
}

void start_choose_arch(check_target *target, bool follow_files)
{
    ldso_world *world = target->world;
    if (target->part->program)
        adopt_arch(world, target->part->program);
    VEC_EACH(host, &target->request->hosts)
        adopt_arch(world, machine_operand(target->memory, &world->machine, *host));
    for (size_t i = 0; follow_files && i < target->part->entries.count; i++)
        adopt_arch(world, target->part->entries.items[i].path);
    if (!world->arch)
        world->arch = elf_arch_native();
    if (world->machine.root || world->arch == elf_arch_native() ||
        machine_has(&world->machine, world->arch->interpreter))
        return;
    /* Use the C library of Debian's cross compiler. */
    const char *root = path_join(target->memory, "/usr", world->arch->triplet);
    world->machine.root = world->machine.real_root = root;
    world->machine.is_overlay = true;
}

/* Returns the first library that a plugin links and finds whose name has that prefix, or NULL. */
static const char *find_plugins_library(check_target *target, const target_entries *entries,
                                        const char *prefix)
{
    VEC_EACH(entry, entries) {
        const ldso_object plugin = {.file = ldso_file_open(target->world, entry->path),
                                    .path = entry->path};
        for (size_t i = 0; !plugin.file->defect.kind && i < plugin.file->elf.dependencies.count;
             i++) {
            const char *name = plugin.file->elf.dependencies.items[i].name;
            const char *path = text_starts(name, prefix)
                                   ? ldso_search(&target->files.host, &plugin, name).path
                                   : NULL;
            if (path)
                return path;
        }
    }
    return NULL;
}

/* Preloads the sanitizer runtimes that plugins link, since those plugins load only into a program
 * that starts with them. */
static void assume_sanitizer(check_target *target, const target_entries *entries,
                             string_vec *preloads)
{
    const string_vec names =
        words_split(target->memory, known_first(KNOWN_EARLY_RUNTIME)->names, " *");
    VEC_EACH(name, &names) {
        const char *path =
            text_starts(*name, "lib") ? find_plugins_library(target, entries, *name) : NULL;
        if (path && !ldso_file_open(target->world, path)->defect.kind)
            VEC_PUSH(target->memory, preloads, path);
    }
}

/* Returns the library's copy in LD_LIBRARY_PATH, which the host would get, or else `path`. */
static const char *prefer_library_path(check_target *target, const char *path)
{
    const ldso_file *file = ldso_file_open(target->world, path);
    const ldso_found found =
        file->defect.kind || !file->elf.soname
            ? (ldso_found){0}
            : ldso_search(&target->files.host, target->files.host.program, file->elf.soname);
    return found.path && found.route.kind == LDSO_BY_LIBRARY_PATH ? found.path : path;
}

/* Returns the first match of the glob in the three directories above `directory`, or NULL. Plugins
 * are installed below their host's library. */
static const char *find_above(check_target *target, const char *directory, const char *pattern)
{
    for (int level = 0; level < 3; level++) {
        if (text_equal(machine_inner_path(&target->world->machine, directory), "/"))
            break;
        directory = path_directory(target->memory, directory);
        const folder_listing folder = target_folder(target, directory);
        VEC_EACH(path, &folder.paths)
            if (fnmatch(pattern, path_name(*path), 0) == 0)
                return prefer_library_path(target, *path);
    }
    return NULL;
}

/* Returns a soname or path for the preset's library, or NULL if it is nowhere. */
static const char *find_preset_library(check_target *target, const target_entries *entries)
{
    const char *usual = target->preset->library, *version = strstr(usual, ".so.");
    const char *prefix =
        version ? text_slice(target->memory, usual, (size_t)(version - usual) + strlen(".so."))
                : usual;
    VEC_EACH(object, &target->files.host.global) {
        const char *soname = (*object)->file->elf.soname;
        if (soname && text_starts(soname, prefix))
            return soname;
    }
    const char *path = find_plugins_library(target, entries, prefix);
    const char *previous = NULL;
    bool installed = false;
    for (size_t i = 0; !path && i < entries->count; i++) {
        const char *given = path_directory(target->memory, entries->items[i].path);
        if (text_equal(given, previous))
            continue;
        const char *directory = ldso_real_path(target->world, previous = given);
        const char *parent = path_name(path_directory(target->memory, directory));
        installed |= text_equal(parent, "lib") || text_equal(parent, "lib64");
        path = find_above(target, directory,
                          TEXT_CONCAT(target->memory, prefix, version ? "[0-9]*" : ""));
    }
    /* Plugins in <prefix>/lib/<host> belong to that installation, even if its library has another
     * name, as an embedded PMIx has. The system's would be the wrong one. */
    if (path || (installed && !target->request->preset))
        return path;
    return ldso_search(&target->files.host, target->files.host.program, usual).path;
}

/* Fails with the first fault that would stop a load of the host. */
static mcaload_status refuse_faults(check_target *target, const ldso_load *load,
                                    mcaload_error *error)
{
    const files_process *files = &target->files;
    if (!load)
        return FAIL_MEMORY(error);
    VEC_EACH(fault, &load->faults) {
        if (fault->kind == LDSO_RIVAL)
            continue;
        const bool named =
            !fault->requester || (!files->model.program && fault->requester == files->host.program);
        if (fault->kind == LDSO_MISSING_LIBRARY && named)
            return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot find %s for %s; give its path%s",
                        fault->name, files->world.arch->name,
                        target->request->machine.root ? " in the image, which has no PATH"
                                                      : ", or set LD_LIBRARY_PATH or --sysroot");
        if (fault->kind == LDSO_BAD_FILE && named)
            return FAIL(error, MCALOAD_ERR_SYSTEM,
                        "%s %s; give the host's ELF program or library, and for a script the "
                        "program that it runs",
                        fault->path, fault->defect.cause);
        target->broken_host = load->root && *load->root->path ? load->root->path : NULL;
        return FAIL(error, MCALOAD_ERR_SYSTEM, "the host cannot start: %s%s",
                    unloadable_text(target->memory, fault),
                    fault->kind == LDSO_BAD_FILE || files->world.machine.binds.count
                        ? ""
                        : "; set LD_LIBRARY_PATH as it is when the host runs");
    }
    return MCALOAD_OK;
}

string_vec start_list_preloads(const check_target *target)
{
    string_vec preloads = {0};
    VEC_EACH(preload, &target->request->preloads)
        VEC_PUSH(target->memory, &preloads, resolve_operand(target, *preload));
    VEC_KEEP(path, &preloads,
             !strchr(*path, '/') ||
                 !(ldso_pins_verbs(target->world, ldso_file_open(target->world, *path), *path) &
                   PIN_SKIP));
    return preloads;
}

/* Starts the first program among `hosts`, or a bare one. The user named the first `given`. */
static mcaload_status start_program(check_target *target, const target_entries *entries,
                                    const string_vec *hosts, size_t given, mcaload_error *error)
{
    ldso_file *program = NULL;
    for (size_t i = 0; i < hosts->count; i++) {
        ldso_file *file = program_named(target, hosts->items[i]);
        if (file && program && program != file && i < given &&
            !target->preset->habits.several_programs)
            return FAIL(error, MCALOAD_ERR_USAGE,
                        "%s and %s are both executables; give --host one, and any libraries",
                        program->path, hosts->items[i]);
        program = program ? program : file;
    }
    files_find_loader(&target->files, program);
    string_vec preloads = start_list_preloads(target);
    if (!program)
        assume_sanitizer(target, entries, &preloads);
    return refuse_faults(target, files_start(&target->files, program, &preloads), error);
}

static mcaload_status add_host(check_target *target, const target_entries *entries,
                               const char *name, mcaload_error *error)
{
    files_process *files = &target->files;
    ldso_file *file = program_named(target, name);
    if (file) {
        if (ldso_scope_member(&files->model.host_roots, file))
            return MCALOAD_OK;
        files->model.habits.several_programs = true;
        return refuse_faults(target, files_add_program(files, file), error);
    }
    const bool elsewhere = !strchr(name, '/') && !map_get_string(&files->host.by_name, name);
    const char *path = elsewhere ? find_plugins_library(target, entries, name) : NULL;
    return refuse_faults(target, files_open_library(files, path ? path : name), error);
}

mcaload_status start_host(check_target *target, const target_entries *entries,
                          const string_vec *deduced, mcaload_error *error)
{
    string_vec hosts = {0};
    VEC_EACH(host, &target->request->hosts)
        if (strcmp(*host, "none") != 0 || machine_has(&target->request->machine, *host))
            VEC_PUSH(target->memory, &hosts, resolve_operand(target, *host));
    const size_t given = hosts.count;
    VEC_EACH(host, deduced)
        VEC_PUSH(target->memory, &hosts, *host);
    mcaload_status status = start_program(target, entries, &hosts, given, error);
    for (size_t i = 0; !status && i < hosts.count; i++)
        status = add_host(target, entries, hosts.items[i], error);
    const char *library =
        !status && target->preset->library ? find_preset_library(target, entries) : NULL;
    return library ? refuse_faults(target, files_open_library(&target->files, library), error)
                   : status;
}

mcaload_status start_program_alone(check_target *target, mcaload_error *error)
{
    const char *path = target->part->program;
    ldso_file *program = ldso_file_open(target->world, path);
    if (program->defect.kind)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "%s %s; give a program that is dynamically linked",
                    path, program->defect.cause);
    files_find_loader(&target->files, program);
    const string_vec preloads = start_list_preloads(target);
    return files_predict_start(&target->files.model, program, &preloads) ? MCALOAD_OK
                                                                         : FAIL_MEMORY(error);
}
