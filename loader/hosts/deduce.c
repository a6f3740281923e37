/* A wrong host would hide real faults, so a file is taken only on evidence that a mere library of
 * the plugins would not give. */
#include "hosts/deduce.h"

#include "hosts/candidates.h"
#include "hosts/flags.h"
#include "hosts/preview.h"
#include "ldso/dlopen.h"
#include "rules/unloadable.h"

#include <string.h>

enum {
    MOST_HOSTS = 8,
    MOST_TRIES = 16
};

typedef struct deduction {
    check_target *target;
    host_needs needs;
    candidate_search search;
    string_vec hosts;
    int tries;
} deduction;

/* The start of the file as a host by itself; NULL if that would fail. */
static const ldso_load *try_start(check_target *target, const char *path)
{
    ldso_world *world = &target->files.world;
    ldso_file *file = ldso_file_open(world, path);
    ldso_space *space = ARENA_NEW(target->memory, ldso_space);
    if (!space || file->defect.kind)
        return NULL;
    space->world = world;
    const ldso_load *load = preview_is_program(&file->elf)
                                ? ldso_start_program(space, file, &(string_vec){0})
                                : ldso_dlopen(space, path);
    for (size_t i = 0; load && i < load->faults.count && !target->unstartable; i++)
        if (load->faults.items[i].kind != LDSO_RIVAL)
            target->unstartable =
                text_format(target->memory, "%s looks like the host, but cannot start: %s", path,
                            unloadable_tell(target->memory, &load->faults.items[i]));
    return load && !load->broken ? load : NULL;
}

/* A library is taken under its soname, where that leads to it. */
static const char *proper_path(check_target *target, const char *path)
{
    ldso_world *world = &target->files.world;
    const char *real = ldso_real_path(&target->files.world, path);
    const ldso_file *file = ldso_file_open(world, real);
    if (file->defect.kind || !file->elf.soname)
        return real;
    const char *named =
        path_join(target->memory, path_directory(target->memory, real), file->elf.soname);
    return ldso_file_open(world, named) == file ? named : real;
}

static size_t meet_wants(const deduction *state, const ldso_load *load)
{
    size_t count = 0;
    VEC_EACH(object, &load->scope)
        count += needs_meet(&state->needs, &(*object)->file->elf);
    return count;
}

static bool accept(deduction *state, const char *path, check_clue clue)
{
    check_target *target = state->target;
    path = proper_path(target, path);
    const ldso_load *load = state->tries++ < MOST_TRIES ? try_start(target, path) : NULL;
    if (!load)
        return false;
    target->names_supplied += meet_wants(state, load);
    target->clue = target->clue ? target->clue : clue;
    return VEC_PUSH(target->memory, &state->hosts, path);
}

static bool is_credible(deduction *state, const candidate *one)
{
    const needs_supply *supply = &one->supply;
    const size_t plugins = state->needs.sample.count;
    if (one->plugin)
        return one->opens_files && (supply->is_missed || supply->served * 2 > plugins);
    /* Programs export names for plugins, and for little else. */
    if (one->program)
        return one->namesake || one->near || (supply->own_names && supply->served * 4 >= plugins) ||
               candidates_naming(&state->search, one->path);
    if (!one->opens_files)
        return (one->namesake || one->near) && one->versioned && supply->own_names &&
               supply->served * 2 > plugins;
    return one->namesake || (one->near && (one->versioned || supply->is_missed)) ||
           (supply->own_names && supply->served * 2 > plugins) ||
           candidates_naming(&state->search, one->path);
}

/* An interpreter and its library often define the same names; the program is the usual host. */
static size_t merit_of(const candidate *one)
{
    return ((one->supply.served * 16 + one->supply.names) * (one->program ? 9 : 8)) * 2 +
           one->namesake;
}

static bool accept_chief_definer(deduction *state)
{
    for (;;) {
        candidate *best = NULL;
        VEC_EACH(one, &state->search.found)
            if (!one->tried && one->supply.names && (!best || merit_of(one) > merit_of(best)))
                best = one;
        if (!best || state->tries >= MOST_TRIES)
            return false;
        best->tried = true;
        if (is_credible(state, best) && accept(state, best->path, CLUE_DEFINES))
            return true;
    }
}

/* Another program or library of the package may serve what is left. One that mostly repeats the
 * hosts so far is another build of them. */
static bool accept_further_definer(deduction *state)
{
    arena *memory = state->target->memory;
    candidate *best = NULL;
    VEC_EACH(one, &state->search.found) {
        if (one->tried || one->plugin || !one->supply.names || !(one->namesake || one->near) ||
            !(one->program || one->versioned))
            continue;
        preview look;
        one->supply = preview_begin(&state->target->files.world.machine, one->path,
                                    state->target->files.world.arch, &look)
                          ? needs_measure(&look.scratch, &state->needs, &look.elf)
                          : (needs_supply){0};
        preview_end(memory, &look);
        if (one->supply.own_names && one->supply.names * 2 > one->supply.repeated &&
            (!best || merit_of(one) > merit_of(best)))
            best = one;
    }
    if (!best)
        return false;
    best->tried = true;
    accept(state, best->path, CLUE_DEFINES);
    return true;
}

typedef struct linked_library {
    const ldso_object *object;
    size_t users;
} linked_library;

typedef VEC(linked_library *) linked_libraries;

static linked_libraries count_links(const deduction *state)
{
    arena *memory = state->target->memory;
    linked_libraries all = {0};
    map by_file = {0};
    VEC_EACH(plugin, &state->needs.sample)
        VEC_EACH(edge, &(*plugin)->load->root->needs) {
            const ldso_file *file = edge->object ? edge->object->file : NULL;
            linked_library *one = map_get(&by_file, &file, sizeof file);
            if (file && !one && (one = ARENA_NEW(memory, linked_library)) &&
                VEC_PUSH(memory, &all, one)) {
                one->object = edge->object;
                map_put(memory, &by_file, &file, sizeof file, one);
            }
            if (one)
                one->users++;
        }
    return all;
}

/* How much ties a library that the plugins link to their directory; 0 if nothing does. */
static size_t count_ties(deduction *state, const ldso_object *library, bool opens)
{
    arena *memory = state->target->memory;
    const check_layout *layout = &state->search.layout;
    if (!layout->package)
        return opens ? 2 * (size_t)candidates_naming(&state->search, library->path) : 0;
    const bool akin = layout_is_namesake(layout, path_name(library->path)) ||
                      text_starts(ldso_real_path(&state->target->files.world, library->path),
                                  path_join(memory, layout->package, ""));
    return 2 * (size_t)candidates_naming(&state->search, library->path) + (opens && akin);
}

/* With `tied`, half of the plugins will do; without, nearly all must link it. */
static bool accept_linked(deduction *state, bool tied)
{
    const size_t plugins = state->needs.sample.count;
    const linked_libraries all = count_links(state);
    const char *best = NULL;
    check_clue clue = CLUE_NONE;
    size_t best_merit = 0;
    VEC_EACH(slot, &all) {
        const linked_library *one = *slot;
        if (tied ? one->users * 2 < plugins : plugins < 3 || one->users * 10 < plugins * 9)
            continue;
        const bool opens = flags_may_open_plugins(state->target->memory, one->object);
        const size_t ties = tied ? count_ties(state, one->object, opens) : opens;
        const size_t merit = ties ? (ties + opens) * (plugins + 1) + one->users : 0;
        if (merit > best_merit) {
            best = one->object->path;
            clue = opens ? CLUE_LINKED : CLUE_DIRECTORY;
            best_merit = merit;
        }
    }
    return best && accept(state, best, clue);
}

static bool accept_naming(deduction *state, size_t first)
{
    const candidate *best = NULL;
    int best_merit = 0;
    for (size_t i = first; i < state->search.found.count; i++) {
        const candidate *one = &state->search.found.items[i];
        const int degree =
            one->opens_files && !one->plugin ? candidates_naming(&state->search, one->path) : 0;
        /* Any program that uses a library may name its plugins' directory; the library is nearer.
         */
        const int merit = degree ? 4 * degree + 2 * one->namesake + !one->program : 0;
        if (merit > best_merit) {
            best = one;
            best_merit = merit;
        }
    }
    return best && accept(state, best->path, CLUE_DIRECTORY);
}

static bool accept_any(deduction *state)
{
    candidate_search *search = &state->search;
    const bool installed = search->layout.package != NULL;
    if (!state->needs.wanted.count && accept_linked(state, true))
        return true;
    if (state->needs.wanted.count || installed)
        candidates_find_near(search);
    if (accept_chief_definer(state))
        return true;
    if (needs_any_unlent(&state->needs))
        candidates_find_distant(search);
    if (accept_chief_definer(state) || (state->needs.wanted.count && accept_linked(state, true)) ||
        accept_naming(state, 0))
        return true;
    const size_t examined = search->found.count;
    if (installed)
        candidates_find_distant(search);
    return accept_chief_definer(state) || accept_naming(state, examined) ||
           accept_linked(state, false);
}

static void begin(check_target *target, deduction *state)
{
    *state = (deduction){.target = target, .needs = needs_gather(&target->files.model)};
    state->search = (candidate_search){
        .target = target,
        .layout = layout_read(&target->files.world, target->part->directories.items[0]),
        .needs = &state->needs};
}

string_vec deduce_host(check_target *target)
{
    deduction state;
    begin(target, &state);
    if (!state.needs.sample.count || !accept_any(&state))
        return state.hosts;
    while (state.hosts.count < MOST_HOSTS && accept_further_definer(&state))
        continue;
    return state.hosts;
}

string_vec deduce_programs(check_target *target)
{
    deduction state;
    begin(target, &state);
    const string_vec installed = candidates_of_preset(target, &state.search.layout);
    const bool several = target->preset->habits.several_programs;
    const char *best = NULL;
    size_t fewest_left = SIZE_MAX;
    VEC_EACH(path, &installed) {
        const ldso_load *load = try_start(target, *path);
        if (!load || !preview_is_program(&load->root->file->elf))
            continue;
        if (several) {
            VEC_PUSH(target->memory, &state.hosts, *path);
            continue;
        }
        VEC_EACH(one, &state.needs.wanted)
            (*one)->met = false;
        const size_t left = state.needs.wanted.count - meet_wants(&state, load);
        if (left < fewest_left) {
            best = *path;
            fewest_left = left;
        }
        if (!left)
            break;
    }
    if (best)
        VEC_PUSH(target->memory, &state.hosts, best);
    return state.hosts;
}
