/* A wrong host would hide real faults, so a file is taken only on evidence that a mere library of
 * the plugins would not give. */
#include "hosts/deduce.h"

#include "hosts/candidates.h"
#include "hosts/flags.h"
#include "hosts/preview.h"
#include "ldso/dlopen.h"
#include "rules/unloadable.h"

enum {
    MOST_HOSTS = 8,
    MOST_TRIES = 16
};

typedef struct deduction {
    check_target *target;
    candidate_search search;
    string_vec hosts;
    int tries;
} deduction;

/* Models the file's start as the only host. Returns NULL if that would fail; the target keeps the
 * first reason. */
static const ldso_load *try_start(check_target *target, const char *path)
{
    ldso_world *world = target->world;
    ldso_file *file = ldso_file_open(world, path);
    ldso_space *space = ARENA_NEW(target->memory, ldso_space);
    if (!space || file->defect.kind)
        return NULL;
    space->world = world;
    const ldso_load *load = process_is_program(&file->elf)
                                ? ldso_start_program(space, file, &(string_vec){0})
                                : ldso_dlopen(space, path);
    for (size_t i = 0; load && i < load->faults.count && !target->host_refused; i++)
        if (load->faults.items[i].kind != LDSO_RIVAL)
            target->host_refused =
                text_format(target->memory, "%s looks like the host, but cannot start: %s", path,
                            unloadable_text(target->memory, &load->faults.items[i]));
    return load && !load->broken ? load : NULL;
}

/* Returns the file's real path, or for a library its soname there, if that leads to it. */
static const char *proper_path(check_target *target, const char *path)
{
    ldso_world *world = target->world;
    const char *real = ldso_real_path(world, path);
    const ldso_file *file = ldso_file_open(world, real);
    if (file->defect.kind || !file->elf.soname)
        return real;
    const char *named =
        path_join(target->memory, path_directory(target->memory, real), file->elf.soname);
    return ldso_file_open(world, named) == file ? named : real;
}

static size_t meet_needs(const deduction *state, const ldso_load *load)
{
    size_t count = 0;
    VEC_EACH(object, &load->scope)
        count += needs_meet(&state->search.needs, &(*object)->file->elf);
    return count;
}

/* Adds the file to the hosts, if it can start. */
static bool accept(deduction *state, const char *path, host_evidence evidence)
{
    check_target *target = state->target;
    path = proper_path(target, path);
    const ldso_load *load = state->tries++ < MOST_TRIES ? try_start(target, path) : NULL;
    if (!load)
        return false;
    target->names_supplied += meet_needs(state, load);
    target->evidence = target->evidence ? target->evidence : evidence;
    return VEC_PUSH(target->memory, &state->hosts, path);
}

/* Whether a candidate that meets some needs is more than a library that plugins fail to link. */
static bool is_credible(deduction *state, const candidate *found)
{
    const needs_supply *supply = &found->supply;
    const size_t plugins = state->search.needs.sample.count;
    if (found->plugin)
        return found->opens_files && (supply->is_missing_library || supply->served * 2 > plugins);
    /* Programs export names for plugins, and for little else. */
    if (found->program)
        return found->namesake || found->near ||
               (supply->host_only && supply->served * 4 >= plugins &&
                (supply->symbols || found->opens_files)) ||
               candidates_count_mentions(&state->search, found->path);
    if (!found->opens_files)
        return (found->namesake || found->near) && found->versioned && supply->host_only &&
               supply->served * 2 > plugins;
    return found->namesake || (found->near && (found->versioned || supply->is_missing_library)) ||
           (supply->host_only && supply->served * 2 > plugins) ||
           candidates_count_mentions(&state->search, found->path);
}

/* Ranks a candidate. An interpreter and its library often define the same names, so a program,
 * which is the usual host, gets a bonus. */
static size_t merit_of(const candidate *found)
{
    return ((found->supply.served * 16 + found->supply.names) * (found->program ? 9 : 8)) * 2 +
           found->namesake;
}

/* Accepts the best credible candidate that meets some needs and can start. */
static bool accept_chief_definer(deduction *state)
{
    for (;;) {
        candidate *best = NULL;
        VEC_EACH(found, &state->search.found)
            if (!found->tried && found->supply.names && (!best || merit_of(found) > merit_of(best)))
                best = found;
        if (!best || state->tries >= MOST_TRIES)
            return false;
        best->tried = true;
        if (is_credible(state, best) && accept(state, best->path, HOST_DEFINES_NAMES))
            return true;
    }
}

/* Tries the package's best file for the needs that are left, and returns false if there is none. A
 * file that mostly repeats the hosts so far is another build of them, and is skipped. */
static bool accept_further_definer(deduction *state)
{
    candidate *best = NULL;
    VEC_EACH(found, &state->search.found) {
        if (found->tried || found->plugin || !found->supply.names ||
            !(found->namesake || found->near) || !(found->program || found->versioned))
            continue;
        preview file;
        found->supply = preview_begin(state->target->world, found->path, &file)
                            ? needs_measure(&file.scratch, &state->search.needs, &file.elf)
                            : (needs_supply){0};
        preview_end(state->target->memory, &file);
        if (found->supply.host_only && found->supply.names * 2 > found->supply.repeated &&
            (!best || merit_of(found) > merit_of(best)))
            best = found;
    }
    if (!best)
        return false;
    best->tried = true;
    accept(state, best->path, HOST_DEFINES_NAMES);
    return true;
}

/* Returns the libraries that the sampled plugins link directly, and counts the users of each. */
static ldso_scope count_links(const deduction *state, map *users_by_file)
{
    arena *memory = state->target->memory;
    ldso_scope libraries = {0};
    VEC_EACH(plugin, &state->search.needs.sample)
        VEC_EACH(edge, &(*plugin)->load->root->needs) {
            const ldso_file *file = edge->object ? edge->object->file : NULL;
            size_t *users =
                file ? map_obtain(memory, users_by_file, &file, sizeof file, sizeof *users, NULL)
                     : NULL;
            if (users && ++*users == 1)
                VEC_PUSH(memory, &libraries, edge->object);
        }
    return libraries;
}

/* Scores what ties a library that the plugins link to their directory; 0 if nothing does. */
static size_t count_ties(deduction *state, const char *path, bool opens)
{
    const check_target *target = state->target;
    const bool reads_strings = !target->part->prefix && (opens || target->install.package);
    return (reads_strings ? 2 * candidates_count_mentions(&state->search, path) : 0) +
           (opens && installation_owns(target->world, &target->install, path));
}

/* Accepts the best library that the plugins link. With `tied` it must have ties to their directory,
 * and half of them must link it. Without, it must open files, and nearly all must link it. */
static bool accept_linked(deduction *state, bool tied)
{
    const size_t plugins = state->search.needs.sample.count;
    map users_by_file = {0};
    const ldso_scope libraries = count_links(state, &users_by_file);
    const char *best = NULL;
    host_evidence evidence = HOST_NO_EVIDENCE;
    size_t best_merit = 0;
    VEC_EACH(library, &libraries) {
        const size_t *users = map_get(&users_by_file, &(*library)->file, sizeof(ldso_file *));
        if (!users || (tied ? *users * 2 < plugins : plugins < 3 || *users * 10 < plugins * 9))
            continue;
        if (tied && state->target->part->prefix &&
            !installation_owns(state->target->world, &state->target->install, (*library)->path))
            continue;
        const bool opens = flags_may_open_plugins(state->target->memory, *library);
        const size_t ties = tied ? count_ties(state, (*library)->path, opens) : opens;
        const size_t merit = ties ? (ties + opens) * (plugins + 1) + *users : 0;
        if (merit > best_merit) {
            best = (*library)->path;
            evidence = opens ? HOST_IS_LINKED : HOST_NAMES_DIRECTORY;
            best_merit = merit;
        }
    }
    return best && accept(state, best, evidence);
}

/* Accepts the best candidate, from index `first` on, that opens files and names the directory. Any
 * program that uses a library may name its plugins' directory, so the library wins a tie. */
static bool accept_mentioning(deduction *state, size_t first)
{
    const char *best = NULL;
    size_t best_merit = 0;
    for (size_t i = first; i < state->search.found.count; i++) {
        const candidate *found = &state->search.found.items[i];
        if (!found->opens_files || found->plugin)
            continue;
        const size_t mentions = candidates_count_mentions(&state->search, found->path);
        const size_t merit = 4 * mentions + (found->namesake ? 2 : 0) + !found->program;
        if (mentions && merit > best_merit) {
            best = found->path;
            best_merit = merit;
        }
    }
    return best && accept(state, best, HOST_NAMES_DIRECTORY);
}

/* Accepts the chief host. Stronger evidence is tried first, and distant files are read last. */
static bool accept_chief(deduction *state)
{
    candidate_search *search = &state->search;
    const bool installed = state->target->install.package, has_needs = search->needs.list.count;
    if (!has_needs && accept_linked(state, true))
        return true;
    if (has_needs || installed)
        candidates_find_near(search);
    if (accept_chief_definer(state))
        return true;
    if (search->needs.any_host_only)
        candidates_find_distant(search);
    if (accept_chief_definer(state) || (has_needs && accept_linked(state, true)))
        return true;
    /* A prefix has too many directories to read every file for each, and strings prove little. */
    if (state->target->part->prefix) {
        if (search->needs.any_host_only)
            candidates_find_anywhere(search);
        return accept_chief_definer(state) || accept_linked(state, false);
    }
    if (accept_mentioning(state, 0))
        return true;
    const size_t examined = search->found.count;
    if (installed)
        candidates_find_distant(search);
    return accept_chief_definer(state) || accept_mentioning(state, examined) ||
           accept_linked(state, false);
}

/* Accepts the preset's programs that are installed and can start: all if it says that several share
 * the plugins, else the one that meets most needs. */
static void accept_programs(deduction *state)
{
    check_target *target = state->target;
    const host_needs *needs = &state->search.needs;
    const string_vec installed = candidates_of_preset(&state->search);
    const char *best = NULL;
    size_t fewest_left = SIZE_MAX;
    for (size_t i = 0; i < installed.count && fewest_left; i++) {
        const ldso_load *load = try_start(target, installed.items[i]);
        if (!load || !process_is_program(&load->root->file->elf))
            continue;
        if (target->preset->habits.several_programs) {
            VEC_PUSH(target->memory, &state->hosts, installed.items[i]);
            continue;
        }
        VEC_EACH(need, &needs->list)
            (*need)->met = false;
        const size_t left = needs->list.count - meet_needs(state, load);
        if (left < fewest_left) {
            best = installed.items[i];
            fewest_left = left;
        }
    }
    if (best)
        VEC_PUSH(target->memory, &state->hosts, best);
}

string_vec deduce_hosts(check_target *target)
{
    const host_preset *preset = target->preset;
    process *model = &target->files.model;
    /* A named host ends the search, unless it is one of several programs that share the plugins. */
    const bool named = target->request->hosts.count;
    const bool searches = preset->programs.count
                              ? !named || (model->program && preset->habits.several_programs)
                              : !named && !preset->library;
    if (!searches || !model->plugins.count || target->memory->failed)
        return (string_vec){0};
    deduction state = {.target = target,
                       .search = {.target = target, .needs = needs_gather(model)}};
    if (preset->programs.count)
        accept_programs(&state);
    else if (state.search.needs.sample.count && accept_chief(&state))
        while (state.hosts.count < MOST_HOSTS && accept_further_definer(&state))
            continue;
    return state.hosts;
}
