#include "check/parts.h"

#include "check/content.h"
#include "hosts/preview.h"

enum {
    MOST_OPENED = 24 /* files, to recognise one preset */
};

static const folder_limits judged_limits = {.depth = 32, .count = 200000},
                           counted_limits = {.depth = 4, .count = 1000};

typedef struct division {
    arena *memory;
    const target_request *request;
    const machine *on;
    request_parts *made;
    string_vec *gaps;
    mcaload_error *error;
} division;

void parts_join(arena *memory, target_part *part, const target_part *other)
{
    VEC_EACH(entry, &other->entries)
        VEC_PUSH(memory, &part->entries, *entry);
    VEC_EACH(directory, &other->directories)
        VEC_PUSH(memory, &part->directories, *directory);
    VEC_EACH(path, &other->below)
        VEC_PUSH(memory, &part->below, *path);
}

/* Adds the part, or joins it to an earlier one that has the same host. */
static void add_part(division *state, const target_part *part)
{
    const bool one_host = part->preset != &preset_none || state->request->preset;
    VEC_EACH(earlier, &state->made->parts)
        if (one_host && !part->program && !(*earlier)->program &&
            (*earlier)->preset == part->preset) {
            parts_join(state->memory, *earlier, part);
            return;
        }
    target_part *kept = ARENA_NEW(state->memory, target_part);
    if (kept && VEC_PUSH(state->memory, &state->made->parts, kept))
        *kept = *part;
}

/* Whether the command line excludes the file. Other lists are unknown until the preset is. */
static bool is_excluded_outright(arena *memory, const target_request *request,
                                 const host_preset *preset, const char *name)
{
    const preset_names component =
        preset_names_of(memory, preset->name_prefixes.count ? preset : &preset_none, name);
    for (size_t i = request->setting_count; component.name && i-- > 0;) {
        const assignment *given = &request->settings[i];
        const setting set = {.name = given->name, .value = given->value, .source = ""};
        component_list list;
        if (text_equal(given->name, component.framework))
            return list_parse(memory, &set, &list, NULL) == MCALOAD_OK &&
                   !list_admits(&list, component.name);
    }
    return false;
}

/* Whether the files show the preset. It hides the rest, so half of `objects` must match it. */
static bool fits(ldso_world *world, const target_request *request, const host_preset *preset,
                 const target_entries *entries, size_t objects)
{
    string_vec taken = {0};
    VEC_EACH(entry, entries)
        if (preset_matches(preset, path_name(entry->path)))
            VEC_PUSH(world->memory, &taken, entry->path);
    if (taken.count * 2 < objects || taken.count > TARGET_MOST_PLUGINS)
        return false;
    for (size_t i = 0; i < taken.count; i += taken.count / MOST_OPENED + 1) {
        const char *path = taken.items[i], *name = path_name(path);
        if (!is_excluded_outright(world->memory, request, preset, name) &&
            preset_recognises(world->memory, preset, path, ldso_file_open(world, path)))
            return true;
    }
    return false;
}

const host_preset *parts_recognise(ldso_world *world, const target_request *request,
                                   const preset_list *presets, const target_entries *entries)
{
    size_t objects = 0;
    VEC_EACH(entry, entries)
        objects += entry->given || preset_matches(&preset_none, path_name(entry->path));
    VEC_EACH(preset, presets)
        if (fits(world, request, *preset, entries, objects))
            return *preset;
    return &preset_none;
}

static const host_preset *preset_for(const division *state, const target_entries *entries)
{
    if (state->request->preset)
        return state->made->presets.items[0];
    arena scratch = {0};
    ldso_world world = {.memory = &scratch, .machine = *state->on};
    const host_preset *preset =
        parts_recognise(&world, state->request, &state->made->presets, entries);
    state->memory->failed |= scratch.failed;
    arena_free(&scratch);
    return preset;
}

static bool has_plugins(const division *state, const folder_listing *folder)
{
    VEC_EACH(path, &folder->paths) {
        if (preset_matches(&preset_none, path_name(*path)))
            return true;
        VEC_EACH(preset, &state->made->presets)
            if (preset_matches(*preset, path_name(*path)))
                return true;
    }
    VEC_EACH(path, &folder->paths)
        if (content_is_renamed_plugin(state->memory, state->on, *path))
            return true;
    return false;
}

static target_part part_of_folder(const division *state, const folder_listing *folder,
                                  const char *origin)
{
    target_part part = {0};
    VEC_PUSH(state->memory, &part.directories, folder->path);
    VEC_EACH(path, &folder->paths)
        VEC_PUSH(
            state->memory, &part.entries,
            (target_entry){.path = *path,
                           .by_content = content_is_renamed_plugin(state->memory, state->on, *path),
                           .origin = origin});
    return part;
}

/* Returns the folders below `top` that have plugins. One that cannot be read is only a gap, so that
 * the rest still get their report. */
static folder_listings walk(division *state, const folder_listing *top)
{
    folder_listings below = {0};
    mcaload_error gap;
    if (folder_walk(state->memory, state->on, top, judged_limits, &below, &gap))
        VEC_PUSH(state->memory, state->gaps, text_copy(state->memory, gap.message));
    VEC_KEEP(folder, &below, has_plugins(state, folder));
    return below;
}

/* Adds each folder under the preset that it shows. Those that show none join `rest`, which gets a
 * recursive preset if some folder showed one. */
static void add_folders(division *state, const folder_listings *folders, target_part rest,
                        const char *origin)
{
    const host_preset *recursive = NULL;
    VEC_EACH(folder, folders) {
        target_part part = part_of_folder(state, folder, origin);
        part.preset = rest.preset->recursive ? rest.preset : preset_for(state, &part.entries);
        recursive = part.preset->recursive ? part.preset : recursive;
        if (part.preset == &preset_none || part.preset == rest.preset)
            parts_join(state->memory, &rest, &part);
        else
            add_part(state, &part);
    }
    if (recursive && rest.preset == &preset_none)
        rest.preset = recursive;
    if (rest.entries.count)
        add_part(state, &rest);
}

static void add_plugin_directory(division *state, const folder_listing *top)
{
    target_part part = part_of_folder(state, top, top->path);
    part.preset = preset_for(state, &part.entries);
    const target_request *request = state->request;
    if (part.preset == &preset_none && !request->preset && !request->hosts.count &&
        !request->mode && !request->probes &&
        content_is_of_libraries(state->memory, state->on, top)) {
        VEC_PUSH(state->memory, &state->made->prefixes, top->path);
        return;
    }
    folder_listings below = {0};
    if (state->request->recursive || part.preset->recursive) {
        below = walk(state, top);
        add_folders(state, &below, part, top->path);
        return;
    }
    folder_walk(state->memory, state->on, top, counted_limits, &below, NULL);
    VEC_EACH(folder, &below)
        VEC_EACH(path, &folder->paths)
            if (preset_matches(part.preset, path_name(*path)))
                VEC_PUSH(state->memory, &part.below, *path);
    add_part(state, &part);
}

/* Whether the directory is a prefix. A package of Python's may have bin and lib beside its plugins,
 * and a prefix may have a stray shared object. */
static bool is_prefix(const division *state, const folder_listing *top, bool with_plugins)
{
    if (content_has_folder(state->memory, state->on, top->path, "conda-meta .spack .pnpm") ||
        content_is_easybuilds(state->memory, state->on, top->path))
        return true;
    const bool has_bin =
                   content_has_folder(state->memory, state->on, top->path, "bin sbin usr/bin"),
               has_lib =
                   content_has_folder(state->memory, state->on, top->path, "lib lib64 usr/lib");
    if (!with_plugins || !has_bin || !has_lib || state->request->hosts.count ||
        state->request->mode)
        return !with_plugins && (has_bin || has_lib);
    const target_part part = part_of_folder(state, top, NULL);
    return preset_for(state, &part.entries) == &preset_none;
}

/* Whether the directory holds installations that Spack or EasyBuild keep side by side. */
static bool has_installations(const division *state, const folder_listing *top)
{
    arena scratch = {0};
    folder_listings below = {0};
    folder_walk(&scratch, state->on, top, counted_limits, &below, NULL);
    bool found = false;
    VEC_EACH(folder, &below)
        VEC_EACH(path, &folder->paths)
            found = found || text_ends(*path, "/.spack") ||
                    (text_ends(*path, "/easybuild") &&
                     content_is_easybuilds(state->memory, state->on, folder->path));
    state->memory->failed |= scratch.failed;
    arena_free(&scratch);
    return found;
}

static mcaload_status add_directory(division *state, const char *path)
{
    arena *memory = state->memory;
    folder_listing top;
    const mcaload_status status = folder_read(memory, state->on, path, &top, state->error);
    if (status)
        return status;
    const bool with_plugins = has_plugins(state, &top);
    if (is_prefix(state, &top, with_plugins) || (!with_plugins && has_installations(state, &top))) {
        VEC_PUSH(memory, &state->made->prefixes, path);
        return MCALOAD_OK;
    }
    if (with_plugins) {
        add_plugin_directory(state, &top);
        return MCALOAD_OK;
    }
    const folder_listings below = walk(state, &top);
    if (!below.count)
        return FAIL(state->error, MCALOAD_ERR_SYSTEM,
                    "%s has no plugins: there is no shared object in it or below it; give a "
                    "directory of plugins, a prefix, plugin files or a program",
                    path);
    const host_preset *preset =
        state->request->preset ? state->made->presets.items[0] : &preset_none;
    add_folders(state, &below, (target_part){.preset = preset}, path);
    return MCALOAD_OK;
}

/* An executable that is named like a plugin counts as a plugin that was linked wrongly. */
static bool is_program(const division *state, const char *path)
{
    if (preset_matches(&preset_none, path_name(path)))
        return false;
    preview file;
    const bool program = preview_begin(&(ldso_world){.machine = *state->on}, path, &file)
                             ? process_is_program(&file.elf)
                             : file.image.arch && file.image.fixed_address;
    preview_end(state->memory, &file);
    return program;
}

static void add_file(arena *memory, target_part *part, const char *path)
{
    const char *explicit = path_explicit(memory, path);
    VEC_PUSH(memory, &part->entries,
             (target_entry){.path = explicit, .given = true, .origin = path});
    if (!part->directories.count)
        VEC_PUSH(memory, &part->directories, path_directory(memory, explicit));
}

/* Adds the files that were given by name. Each run from one directory gets the preset it shows. */
static void add_files(division *state, target_part *files)
{
    target_part run = {0};
    for (size_t i = 0; i < files->entries.count; i++) {
        const char *path = files->entries.items[i].path;
        add_file(state->memory, &run, files->entries.items[i].origin);
        const char *next = i + 1 < files->entries.count ? files->entries.items[i + 1].path : NULL;
        if (next &&
            text_equal(path_directory(state->memory, path), path_directory(state->memory, next)))
            continue;
        run.preset = preset_for(state, &run.entries);
        add_part(state, &run);
        run = (target_part){0};
    }
}

static mcaload_status add_path(division *state, const char *path, target_part *files)
{
    if (machine_has_directory(state->on, path)) {
        add_files(state, files);
        *files = (target_part){0};
        return add_directory(state, path);
    }
    if (!machine_has_entry(state->memory, state->on, path))
        return FAIL(
            state->error, MCALOAD_ERR_SYSTEM, "%s: %s; %s", path,
            file_error_text(state->memory, errno),
            state->on->root
                ? "under --sysroot an absolute path is the image's, so give a file of this "
                  "machine by a relative one"
                : "give a directory of plugins that you can read, plugin files or a program");
    if (is_program(state, path))
        add_part(state, &(target_part){.preset = &preset_none,
                                       .program = path_explicit(state->memory, path)});
    else
        add_file(state->memory, files, path);
    return MCALOAD_OK;
}

mcaload_status parts_divide(arena *memory, const target_request *request, request_parts *made,
                            string_vec *gaps, mcaload_error *error)
{
    division state = {memory, request, &request->machine, made, gaps, error};
    target_part files = {0};
    mcaload_status status =
        preset_file_gather(memory, request->preset, &state.made->presets, error);
    for (size_t i = 0; !status && i < request->paths.count; i++)
        status = add_path(&state, request->paths.items[i], &files);
    if (!status)
        add_files(&state, &files);
    return memory->failed ? FAIL_MEMORY(error) : status;
}

mcaload_status parts_of_files(arena *memory, const target_request *request, target_part *part,
                              mcaload_error *error)
{
    division state = {.memory = memory,
                      .request = request,
                      .on = &request->machine,
                      .made = &(request_parts){.presets = {0}}};
    const mcaload_status status =
        preset_file_gather(memory, request->preset, &state.made->presets, error);
    VEC_EACH(path, &request->paths)
        add_file(memory, part, *path);
    if (!status)
        part->preset = preset_for(&state, &part->entries);
    return status;
}
