#include "hosts/start.h"

#include "base/words.h"
#include "hosts/flags.h"
#include "hosts/installation.h"
#include "hosts/preview.h"
#include "ldso/search.h"
#include "model/known.h"
#include "rules/unloadable.h"

#include <string.h>

static bool is_program(const ldso_file *file)
{
    return !file->defect.kind && preview_is_program(&file->elf);
}

/* A bare name is a file if there is one here, and otherwise a soname or a command. */
static const char *as_given(const check_target *target, const char *name)
{
    arena *memory = target->memory;
    const machine *on = &target->request->machine;
    if (strchr(name, '/') || machine_has(on, name))
        return machine_operand(memory, on, path_explicit(memory, name));
    const char *command = strstr(name, ".so") ? NULL : machine_find_command(memory, on, name);
    return command ? command : name;
}

static const elf_arch *arch_of(const check_target *target, const char *path)
{
    arena *memory = target->memory;
    elf_source source;
    elf_image image;
    elf_defect defect;
    if (!machine_open(memory, &target->request->machine, path, &source, &defect))
        return NULL;
    const bool read = elf_image_read(memory, &source, NULL, &image, &defect);
    elf_source_close(&source);
    return read ? image.arch : NULL;
}

void check_choose_arch(check_target *target, bool follow_files)
{
    ldso_world *world = &target->files.world;
    const check_entries *entries = &target->part->entries;
    if (target->part->program)
        world->arch = arch_of(target, target->part->program);
    VEC_EACH(host, &target->request->hosts)
        world->arch =
            world->arch ? world->arch
                        : arch_of(target, machine_operand(target->memory, &world->machine, *host));
    for (size_t i = 0; follow_files && !world->arch && i < entries->count; i++)
        world->arch = arch_of(target, entries->items[i].path);
    if (!world->arch)
        world->arch = elf_arch_native();
    if (world->machine.root || world->arch == elf_arch_native() ||
        machine_has(&world->machine, world->arch->interpreter))
        return;
    /* Where Debian's cross compilers keep their C library. */
    const char *root = path_join(target->memory, "/usr", world->arch->triplet);
    world->machine = (machine){.root = root, .real_root = root, .is_overlay = true};
}

/* The library that the first plugin to need such a soname would find, or NULL. */
static const char *as_plugins_find(check_target *target, const check_entries *entries,
                                   const char *prefix)
{
    VEC_EACH(entry, entries) {
        const ldso_object plugin = {.file = ldso_file_open(&target->files.world, entry->path),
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

/* A plugin built with a sanitizer loads only into a program that starts with its runtime. */
static void assume_sanitizer(check_target *target, const check_entries *entries,
                             string_vec *preloads)
{
    const string_vec names =
        words_split(target->memory, known_first(KNOWN_EARLY_RUNTIME)->names, " *");
    VEC_EACH(name, &names) {
        const char *path =
            text_starts(*name, "lib") ? as_plugins_find(target, entries, *name) : NULL;
        if (path && !ldso_file_open(&target->files.world, path)->defect.kind)
            VEC_PUSH(target->memory, preloads, path);
    }
}

/* The copy that LD_LIBRARY_PATH puts first is the one that the host would get. */
static const char *as_host_finds(check_target *target, const char *path)
{
    const ldso_file *file = ldso_file_open(&target->files.world, path);
    const ldso_found found =
        file->defect.kind || !file->elf.soname
            ? (ldso_found){0}
            : ldso_search(&target->files.host, target->files.host.program, file->elf.soname);
    return found.path && found.route.kind == LDSO_BY_LIBRARY_PATH ? found.path : path;
}

/* A name or path for the preset's library; NULL if it is nowhere. */
static const char *find_preset_library(check_target *target, const check_entries *entries)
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
    const char *path = as_plugins_find(target, entries, prefix);
    const char *previous = NULL;
    bool installed = false;
    for (size_t i = 0; !path && i < entries->count; i++) {
        const char *given = path_directory(target->memory, entries->items[i].path);
        if (text_equal(given, previous))
            continue;
        const char *directory = ldso_real_path(&target->files.world, previous = given);
        const char *parent = path_name(path_directory(target->memory, directory));
        installed |= text_equal(parent, "lib") || text_equal(parent, "lib64");
        path =
            layout_find_above(&target->files.world, directory,
                              text_format(target->memory, "%s%s", prefix, version ? "[0-9]*" : ""));
        path = path ? as_host_finds(target, path) : NULL;
    }
    /* Plugins in <prefix>/lib/<host> belong to that installation, even if its library has another
     * name, as an embedded PMIx has. The system's would be the wrong one. */
    if (path || (installed && !target->request->preset))
        return path;
    return ldso_search(&target->files.host, target->files.host.program, usual).path;
}

static mcaload_status explain_start(const check_target *target, const ldso_load *load,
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
            return FAIL(error, MCALOAD_ERR_SYSTEM,
                        "cannot find %s for %s; give its path, or set LD_LIBRARY_PATH or --sysroot",
                        fault->name, files->world.arch->name);
        if (fault->kind == LDSO_BAD_FILE && named)
            return FAIL(error, MCALOAD_ERR_SYSTEM,
                        "%s %s; give the host's ELF program or library, and for a script the "
                        "program that it runs",
                        fault->path, fault->defect.cause);
        return FAIL(error, MCALOAD_ERR_SYSTEM, "the host cannot start: %s%s",
                    unloadable_tell(target->memory, fault),
                    fault->kind == LDSO_BAD_FILE
                        ? ""
                        : "; set LD_LIBRARY_PATH as it is when the host runs");
    }
    return MCALOAD_OK;
}

static string_vec preloads_of(const check_target *target)
{
    string_vec preloads = {0};
    VEC_EACH(preload, &target->request->preloads)
        VEC_PUSH(target->memory, &preloads, as_given(target, *preload));
    return preloads;
}

static mcaload_status start_program(check_target *target, const check_entries *entries,
                                    const string_vec *hosts, size_t given, mcaload_error *error)
{
    ldso_file *program = NULL;
    for (size_t i = 0; i < hosts->count; i++) {
        ldso_file *file = ldso_file_open(&target->files.world, hosts->items[i]);
        if (is_program(file) && program && program != file && i < given &&
            !target->preset->habits.several_programs)
            return FAIL(error, MCALOAD_ERR_USAGE,
                        "%s and %s are both executables; give --host one, and any libraries",
                        program->path, hosts->items[i]);
        program = !program && is_program(file) ? file : program;
    }
    files_find_loader(&target->files, program);
    string_vec preloads = preloads_of(target);
    if (!program)
        assume_sanitizer(target, entries, &preloads);
    return explain_start(target, files_start(&target->files, program, &preloads), error);
}

static mcaload_status add_host(check_target *target, const check_entries *entries, const char *name,
                               mcaload_error *error)
{
    files_process *files = &target->files;
    ldso_file *file = ldso_file_open(&files->world, name);
    if (is_program(file)) {
        if (ldso_scope_member(&files->model.host_roots, file))
            return MCALOAD_OK;
        files->model.habits.several_programs = true;
        return explain_start(target, files_add_program(files, file), error);
    }
    const bool elsewhere = !strchr(name, '/') && !map_get_string(&files->host.by_name, name);
    const char *path = elsewhere ? as_plugins_find(target, entries, name) : NULL;
    return explain_start(target, files_open_library(files, path ? path : name), error);
}

mcaload_status check_start_host(check_target *target, const check_entries *entries,
                                const string_vec *deduced, mcaload_error *error)
{
    string_vec hosts = {0};
    VEC_EACH(host, &target->request->hosts)
        if (!text_equal(*host, "none") || machine_has(&target->request->machine, *host))
            VEC_PUSH(target->memory, &hosts, as_given(target, *host));
    const size_t given = hosts.count;
    VEC_EACH(host, deduced)
        VEC_PUSH(target->memory, &hosts, *host);
    mcaload_status status = start_program(target, entries, &hosts, given, error);
    for (size_t i = 0; !status && i < hosts.count; i++)
        status = add_host(target, entries, hosts.items[i], error);
    const char *library =
        !status && target->preset->library ? find_preset_library(target, entries) : NULL;
    return library ? explain_start(target, files_open_library(&target->files, library), error)
                   : status;
}

void check_read_flags(check_target *target)
{
    process *model = &target->files.model;
    if (target->request->mode || target->preset->mode || !model->host_roots.count)
        return;
    flags_seen seen = flags_read(model);
    /* A host that is itself a guess is no ground for guessing at its libraries. */
    if (seen.indirect && model->host_assumed && target->clue != CLUE_DEFINES)
        seen = (flags_seen){0};
    const bool local = seen.local && !seen.global && !seen.unread;
    target->opener = seen.opener && (local || seen.global) ? seen.opener->path : NULL;
    model->mode = local ? MCALOAD_MODE_LOCAL : MCALOAD_MODE_GLOBAL;
    /* A host that was named is held to the worst case, unless its code rules that out. */
    model->habits.mode_unknown = model->host_assumed && !local && (seen.local || !seen.global);
    model->habits.lazy |= seen.lazy && !seen.now && !seen.unread;
    model->habits.deepbind |= seen.deep && !seen.shallow && !seen.unread;
}

mcaload_status check_start_alone(check_target *target, mcaload_error *error)
{
    const char *path = target->part->program;
    ldso_file *program = ldso_file_open(&target->files.world, path);
    if (program->defect.kind)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "%s %s; give a program that is dynamically linked",
                    path, program->defect.cause);
    files_find_loader(&target->files, program);
    const string_vec preloads = preloads_of(target);
    return files_predict_start(&target->files, program, &preloads) ? MCALOAD_OK
                                                                   : FAIL_MEMORY(error);
}
