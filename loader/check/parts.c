#include "check/parts.h"

#include "hosts/preview.h"
#include "hosts/recognise.h"
#include "ldso/folder.h"

static const folder_limits judged_limits = {.depth = 32, .count = 200000},
                           counted_limits = {.depth = 4, .count = 1000};

typedef struct division {
    arena *memory;
    const check_request *request;
    check_presets presets;
    check_parts *parts;
    string_vec *gaps;
    mcaload_error *error;
} division;

void parts_join(arena *memory, check_part *part, const check_part *other)
{
    VEC_EACH(entry, &other->entries)
        VEC_PUSH(memory, &part->entries, *entry);
    VEC_EACH(directory, &other->directories)
        VEC_PUSH(memory, &part->directories, *directory);
    VEC_EACH(path, &other->below)
        VEC_PUSH(memory, &part->below, *path);
}

static void add_part(division *state, const check_part *part)
{
    const bool one_host = part->preset != &check_no_preset || state->request->preset;
    VEC_EACH(earlier, state->parts)
        if (one_host && !part->program && !(*earlier)->program &&
            (*earlier)->preset == part->preset) {
            parts_join(state->memory, *earlier, part);
            return;
        }
    check_part *kept = ARENA_NEW(state->memory, check_part);
    if (kept && VEC_PUSH(state->memory, state->parts, kept))
        *kept = *part;
}

static const check_preset *preset_for(const division *state, const check_entries *entries)
{
    const check_preset *preset =
        state->request->preset
            ? state->presets.items[0]
            : recognise_preset(state->memory, state->request, &state->presets, entries);
    return preset ? preset : &check_no_preset;
}

static bool is_plugin_name(const division *state, const char *path)
{
    bool taken = check_preset_takes(&check_no_preset, path_name(path));
    for (size_t i = 0; !taken && i < state->presets.count; i++)
        taken = check_preset_takes(state->presets.items[i], path_name(path));
    return taken;
}

static bool has_plugins(const division *state, const check_folder *folder)
{
    VEC_EACH(path, &folder->paths)
        if (is_plugin_name(state, *path))
            return true;
    return false;
}

static check_part part_of_folder(const division *state, const check_folder *folder,
                                 const char *origin)
{
    check_part part = {0};
    VEC_PUSH(state->memory, &part.directories, folder->path);
    VEC_EACH(path, &folder->paths)
        VEC_PUSH(state->memory, &part.entries, (check_entry){.path = *path, .origin = origin});
    return part;
}

/* What cannot be read is left out, so that the rest still gets its report. */
static check_folders walk(division *state, const check_folder *top)
{
    check_folders below = {0};
    mcaload_error gap;
    if (folder_walk(state->memory, &state->request->machine, top, judged_limits, &below, &gap))
        VEC_PUSH(state->memory, state->gaps, text_copy(state->memory, gap.message));
    return below;
}

/* Each folder goes to the preset that it shows. The others are one host's, which is that of a
 * preset that takes subdirectories if there is one. */
static void add_folders(division *state, const check_folders *folders, check_part rest,
                        const char *origin)
{
    const check_preset *whole_tree = NULL;
    VEC_EACH(folder, folders) {
        if (!has_plugins(state, folder))
            continue;
        check_part part = part_of_folder(state, folder, origin);
        part.preset = rest.preset->recursive ? rest.preset : preset_for(state, &part.entries);
        whole_tree = part.preset->recursive ? part.preset : whole_tree;
        if (part.preset == &check_no_preset || part.preset == rest.preset)
            parts_join(state->memory, &rest, &part);
        else
            add_part(state, &part);
    }
    if (whole_tree && rest.preset == &check_no_preset)
        rest.preset = whole_tree;
    if (rest.entries.count)
        add_part(state, &rest);
}

static void add_plugin_directory(division *state, const check_folder *top)
{
    check_part part = part_of_folder(state, top, top->path);
    part.preset = preset_for(state, &part.entries);
    check_folders below = {0};
    if (state->request->recursive || part.preset->recursive) {
        below = walk(state, top);
        add_folders(state, &below, part, top->path);
        return;
    }
    folder_walk(state->memory, &state->request->machine, top, counted_limits, &below, NULL);
    VEC_EACH(folder, &below)
        VEC_EACH(path, &folder->paths)
            if (check_preset_takes(part.preset, path_name(*path)))
                VEC_PUSH(state->memory, &part.below, *path);
    add_part(state, &part);
}

/* Most shared objects of a prefix are libraries, so only what a preset recognises is taken. */
static bool add_prefix(division *state, const char *prefix)
{
    static const char *const names[] = {"lib", "lib64"};
    const char *previous = NULL;
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = path_join(state->memory, prefix, names[i]);
        const char *real = machine_real_path(state->memory, &state->request->machine, path);
        check_folder lib;
        mcaload_error gap;
        if (text_equal(real, previous) || !machine_has_directory(&state->request->machine, path))
            continue;
        if (folder_read(state->memory, &state->request->machine, path, &lib, &gap))
            VEC_PUSH(state->memory, state->gaps, text_copy(state->memory, gap.message));
        previous = real;
        check_folders below = walk(state, &lib);
        VEC_EACH(folder, &below) {
            if (!has_plugins(state, folder))
                continue;
            check_part part = part_of_folder(state, folder, NULL);
            part.preset =
                recognise_preset(state->memory, state->request, &state->presets, &part.entries);
            if (part.preset && part.preset != &check_no_preset) {
                add_part(state, &part);
                any = true;
            }
        }
    }
    return any;
}

static mcaload_status add_directory(division *state, const char *path)
{
    arena *memory = state->memory;
    check_folder top;
    const mcaload_status status =
        folder_read(memory, &state->request->machine, path, &top, state->error);
    if (status)
        return status;
    if (has_plugins(state, &top)) {
        add_plugin_directory(state, &top);
        return MCALOAD_OK;
    }
    if (machine_has_directory(&state->request->machine, path_join(memory, path, "lib")) ||
        machine_has_directory(&state->request->machine, path_join(memory, path, "lib64")))
        return add_prefix(state, path)
                   ? MCALOAD_OK
                   : FAIL(state->error, MCALOAD_ERR_SYSTEM,
                          "%s has no plugins that a preset recognises, and in a prefix only those "
                          "are taken; give the directory that holds them",
                          path);
    const check_folders below = walk(state, &top);
    bool any = false;
    VEC_EACH(folder, &below)
        any = any || has_plugins(state, folder);
    if (!any)
        return FAIL(state->error, MCALOAD_ERR_SYSTEM,
                    "%s has no plugins: no file in it or below it is named like *.so or *.so.1; "
                    "give plugins with other names as files, or describe them in a --preset",
                    path);
    add_folders(
        state, &below,
        (check_part){.preset = state->request->preset ? state->presets.items[0] : &check_no_preset},
        path);
    return MCALOAD_OK;
}

/* An executable that is named like a plugin is one that was linked wrongly. */
static bool is_program(const division *state, const char *path)
{
    if (check_preset_takes(&check_no_preset, path_name(path)))
        return false;
    preview look;
    const bool program = preview_begin(&state->request->machine, path, NULL, &look)
                             ? preview_is_program(&look.elf)
                             : look.image.arch && look.image.fixed_address;
    preview_end(state->memory, &look);
    return program;
}

static void add_file(arena *memory, check_part *part, const char *path)
{
    const char *explicit = path_explicit(memory, path);
    VEC_PUSH(memory, &part->entries,
             (check_entry){.path = explicit, .given = true, .origin = path});
    if (!part->directories.count)
        VEC_PUSH(memory, &part->directories, path_directory(memory, explicit));
}

/* Files go together, unless they show different presets. */
static void add_files(division *state, check_part *files)
{
    check_part run = {0};
    for (size_t i = 0; i < files->entries.count; i++) {
        const char *path = files->entries.items[i].path;
        add_file(state->memory, &run, files->entries.items[i].origin);
        const char *next = i + 1 < files->entries.count ? files->entries.items[i + 1].path : NULL;
        if (next &&
            text_equal(path_directory(state->memory, path), path_directory(state->memory, next)))
            continue;
        run.preset = preset_for(state, &run.entries);
        add_part(state, &run);
        run = (check_part){0};
    }
}

static mcaload_status add_path(division *state, const char *path, check_part *files)
{
    const machine *on = &state->request->machine;
    if (machine_has_directory(&state->request->machine, path)) {
        add_files(state, files);
        *files = (check_part){0};
        return add_directory(state, path);
    }
    if (!machine_has_entry(state->memory, on, path))
        return FAIL(
            state->error, MCALOAD_ERR_SYSTEM, "%s: %s; %s", path,
            file_error_text(state->memory, errno),
            on->root ? "under --sysroot an absolute path is the image's, so give a file of this "
                       "machine by a relative one"
                     : "give a directory of plugins that you can read, plugin files or a program");
    if (is_program(state, path))
        add_part(state, &(check_part){.preset = &check_no_preset,
                                      .program = path_explicit(state->memory, path)});
    else
        add_file(state->memory, files, path);
    return MCALOAD_OK;
}

mcaload_status parts_divide(arena *memory, const check_request *request, check_parts *parts,
                            string_vec *gaps, mcaload_error *error)
{
    division state = {memory, request, {0}, parts, gaps, error};
    check_part files = {0};
    mcaload_status status = preset_file_gather(memory, request->preset, &state.presets, error);
    for (size_t i = 0; !status && i < request->paths.count; i++)
        status = add_path(&state, request->paths.items[i], &files);
    if (!status)
        add_files(&state, &files);
    return memory->failed ? FAIL_MEMORY(error) : status;
}

mcaload_status parts_of_files(arena *memory, const check_request *request, check_part *part,
                              mcaload_error *error)
{
    division state = {.memory = memory, .request = request};
    const mcaload_status status =
        preset_file_gather(memory, request->preset, &state.presets, error);
    *part = (check_part){.preset = &check_no_preset};
    VEC_EACH(path, &request->paths)
        add_file(memory, part, *path);
    if (!status)
        part->preset = preset_for(&state, &part->entries);
    return status;
}
