#include "check/prefix/directories.h"

#include "check/orders.h"
#include "check/prepare.h"

typedef struct finder {
    arena *memory;
    const target_request *request;
    const preset_list *presets;
    const survey *files;
    ldso_world world;
    directory_groups groups;
    map by_package;
} finder;

/* A plugin is a shared object that nothing links, and that is not named as a library is. */
static bool may_be_plugin(const survey_folder *folder, const survey_file *entry)
{
    const char *name = path_name(entry->path), *soname = entry->file->elf.soname;
    return !entry->file->defect.kind && !survey_is_program(entry) && !entry->is_linked &&
           (folder->is_public ? !text_starts(name, "lib") && !text_starts(name, "ld-")
                              : !soname || !strstr(soname, ".so.") || !text_starts(name, "lib"));
}

static void add_part(finder *state, const survey_folder *folder, const host_preset *preset,
                     target_entries entries)
{
    arena *memory = state->memory;
    const char *path = folder->listing->path;
    const char *package = installation_of(&state->world, path).package;
    /* A host that does not descend into subdirectories may be installed twice in one package. */
    const bool joins = preset == &preset_none ? package != NULL : preset->recursive;
    const char *key = text_format(memory, "%s %s", preset->name,
                                  !joins    ? path
                                  : package ? package
                                            : "");
    bool fresh;
    directory_group *group =
        map_obtain(memory, &state->by_package, key, strlen(key), sizeof *group, &fresh);
    target_part *part = ARENA_NEW(memory, target_part);
    if (!group || !part || (fresh && !VEC_PUSH(memory, &state->groups, group)))
        return;
    *part = (target_part){.preset = preset,
                          .entries = entries,
                          .prefix = &state->files->shared,
                          .is_shared = folder->is_public,
                          .shares_settings = true};
    VEC_PUSH(memory, &part->directories, path);
    group->files += entries.count;
    if (preset != &preset_none && group->parts.count)
        parts_join(memory, group->parts.items[0], part);
    else
        VEC_PUSH(memory, &group->parts, part);
}

/* Returns the folder's files that a recursive preset takes. Packages keep libraries beside them. */
static target_entries taken_by(finder *state, const survey_folder *folder,
                               const host_preset *preset)
{
    target_entries entries = {0};
    bool recognised = false;
    VEC_EACH(entry, &folder->files) {
        const char *path = (*entry)->path;
        if (!preset_matches(preset, path_name(path)))
            continue;
        recognised = recognised || preset_recognises(state->memory, preset, path, (*entry)->file);
        VEC_PUSH(state->memory, &entries, (target_entry){.path = path});
    }
    return recognised ? entries : (target_entries){0};
}

static void add_folder(finder *state, const survey_folder *folder)
{
    arena *memory = state->memory;
    VEC_EACH(preset, state->presets) {
        const target_entries taken =
            (*preset)->recursive ? taken_by(state, folder, *preset) : (target_entries){0};
        if (taken.count) {
            add_part(state, folder, *preset, taken);
            return;
        }
    }
    target_entries all = {0}, plugins = {0};
    bool has_objects = false;
    VEC_EACH(entry, &folder->files) {
        has_objects |= !survey_is_program(*entry);
        if (may_be_plugin(folder, *entry))
            VEC_PUSH(memory, &plugins, (target_entry){.path = (*entry)->path, .by_content = true});
    }
    for (size_t i = 0; has_objects && !folder->is_public && i < folder->listing->paths.count; i++)
        VEC_PUSH(memory, &all, (target_entry){.path = folder->listing->paths.items[i]});
    const host_preset *preset =
        parts_recognise(&state->world, state->request, state->presets, &all);
    if (preset != &preset_none || plugins.count)
        add_part(state, folder, preset, preset != &preset_none ? all : plugins);
}

static int compare_sizes(const void *a, const void *b)
{
    const directory_group *left = *(directory_group *const *)a,
                          *right = *(directory_group *const *)b;
    return left->files != right->files ? (left->files < right->files) - (left->files > right->files)
                                       : strcmp(left->parts.items[0]->entries.items[0].path,
                                                right->parts.items[0]->entries.items[0].path);
}

directory_groups directories_find(arena *memory, const target_request *request,
                                  const preset_list *presets, const survey *files)
{
    finder *state = ARENA_NEW(memory, finder);
    if (!state)
        return (directory_groups){0};
    *state = (finder){memory, request, presets, files,
                      .world = {.memory = memory,
                                .arch = files->shared.arch,
                                .machine = request->machine,
                                .shelf = &files->shared.shelf}};
    VEC_EACH(folder, &files->folders)
        add_folder(state, *folder);
    if (memory->failed)
        return (directory_groups){0};
    VEC_SORT(&state->groups, compare_sizes);
    return state->groups;
}

static const ldso_file *shelved(const target_part *part, const char *path)
{
    return map_get_string(&part->prefix->shelf.by_path, path);
}

static bool uses(const ldso_file *plugin, const ldso_file *host)
{
    VEC_EACH(dependency, &plugin->elf.dependencies)
        if (text_equal(dependency->name,
                       host->elf.soname ? host->elf.soname : path_name(host->path)))
            return true;
    VEC_EACH(reference, &plugin->references)
        if (reference->symbol->st_shndx == SHN_UNDEF && !elf_was_linked(reference) &&
            !elf_symbol_is_weak(reference->symbol) && elf_lookup(&host->elf, &reference->query))
            return true;
    return false;
}

/* Whether a directory's plugins use the host of an earlier one of their package, as each of Perl's
 * hundred do. A package with a directory for each release has its hosts in those, or else plugins
 * of the same names. */
static bool joins(arena *memory, const target_part *part, const target_part *earlier)
{
    const char *path = earlier->found.paths.items[0], *directory = part->directories.items[0];
    const ldso_file *host = shelved(part, path);
    const char *home = path_directory(memory, path_directory(memory, path));
    if (!host || !text_starts(directory, path_join(memory, home, "")))
        return false;
    const bool is_beside = text_equal(path_directory(memory, directory),
                                      path_directory(memory, earlier->directories.items[0]));
    bool used = false;
    VEC_EACH(entry, &part->entries) {
        for (size_t i = 0; is_beside && i < earlier->entries.count; i++)
            if (text_equal(path_name(entry->path), path_name(earlier->entries.items[i].path)))
                return false;
        used = used || uses(shelved(part, entry->path), host);
    }
    return used;
}

static bool uses_any(const target_part *part, const char *path)
{
    VEC_EACH(host, &part->found.paths)
        if (shelved(part, *host) && uses(shelved(part, path), shelved(part, *host)))
            return true;
    return false;
}

/* Returns a part for each host that the directories show. */
static target_parts group_by_host(arena *memory, const target_request *bare,
                                  const target_parts *parts)
{
    target_parts hosted = {0};
    VEC_EACH(part, parts) {
        size_t i = 0;
        while (i < hosted.count && !joins(memory, *part, hosted.items[i]))
            i++;
        if (i < hosted.count) {
            parts_join(memory, hosted.items[i], *part);
            continue;
        }
        (*part)->found = prepare_find_hosts(memory, bare, *part);
        /* Any package may put a module into a lib directory, and a library beside its plugins. */
        VEC_KEEP(entry, &(*part)->entries,
                 (!(*part)->is_shared && !text_starts(path_name(entry->path), "lib")) ||
                     uses_any(*part, entry->path));
        if ((*part)->found.paths.count && (*part)->entries.count)
            VEC_PUSH(memory, &hosted, *part);
    }
    return hosted;
}

void directories_judge(arena *memory, const target_request *request, const target_request *bare,
                       directory_group *group)
{
    const bool has_preset = group->parts.items[0]->preset != &preset_none;
    const target_parts parts =
        has_preset ? group->parts : group_by_host(memory, bare, &group->parts);
    VEC_EACH(part, &parts) {
        check_target *target = ARENA_NEW(memory, check_target);
        mcaload_error error;
        if (!target)
            return;
        const mcaload_status status =
            prepare_target(memory, has_preset ? request : bare, *part, target, &error);
        /* A host that cannot start is a finding of its own tree, and its plugins become trees. */
        const bool is_fatal =
            status && (status != MCALOAD_ERR_SYSTEM || target->world->late_defect ||
                       target->request->hosts.count);
        if (is_fatal && (group->failure = ARENA_NEW(memory, mcaload_error))) {
            *group->failure = error;
            group->status = status;
        }
        if (status || !VEC_PUSH(memory, &group->targets, target))
            continue;
        if (!request->probes && (target->pass = ARENA_NEW(memory, rules_pass)))
            *target->pass = orders_apply_rules(target, &target->files.model);
    }
}
