#include "rules/evidence/bind_plan.h"

#include "ldso/container.h"
#include "model/from_files.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/injection.h"

typedef struct planner {
    rules_pass *pass;
    machine planned;
    const char *library_path; /* may be NULL */
    bind_plan plan;
    map taken;  /* the targets and directories that the plan has */
    map told;   /* the libraries that `left` speaks of */
    bool grown; /* in this round */
} planner;

static bool take(planner *state, const char *path)
{
    const bool is_new = map_add_string(state->pass->memory, &state->taken, path);
    state->grown |= is_new;
    return is_new;
}

/* Returns where a bind onto the path would land, or NULL. Bubblewrap mounts on no link. */
static const char *mount_point(const planner *state, const machine *on, const char *path)
{
    mount_place place;
    return mounts_resolve(on->real_root, &on->binds, machine_inner_path(on, path), true, &place)
               ? text_copy(state->pass->memory, place.inner)
               : NULL;
}

/* Returns a path at which the search would find a missing library, or NULL. A system directory
 * serves every file. A bound one serves worst, since the mount point would be made in its source.
 */
static const char *choose_target(const planner *state, const injection_need *need)
{
    const machine *on = &need->space->world->machine;
    const ldso_steps steps = ldso_search_steps(need->space, need->requester, need->name, false);
    const char *best = NULL;
    int most = -1;
    VEC_EACH(step, &steps) {
        const char *path = step->directory
                               ? path_join(state->pass->memory, step->directory, need->name)
                           : step->route.kind == LDSO_BY_PATH ? step->path
                                                              : NULL;
        const char *target = path ? mount_point(state, on, path) : NULL;
        const int merit = !target ? -1
                                  : 4 * !mounts_holding(&on->binds, target) +
                                        2 * (step->route.kind == LDSO_BY_SYSTEM) +
                                        (step->outcome == LDSO_ABSENT);
        if (merit > most) {
            most = merit;
            best = target;
        }
    }
    return best;
}

/* Puts the directory into LD_LIBRARY_PATH, unless that would bring in its C library too. */
static bool search_too(planner *state, const ldso_world *world, const char *directory)
{
    rules_pass *pass = state->pass;
    if (strpbrk(directory, ":;$") ||
        machine_has(&world->machine, ldso_path(world, SAY("%s/libc.so.6", directory))))
        return false;
    if (take(state, directory))
        state->library_path = state->library_path && *state->library_path
                                  ? SAY("%s:%s", state->library_path, directory)
                                  : directory;
    return true;
}

/* Adds to the plan what meets the need. Returns false if nothing does. */
static bool supply(planner *state, const injection_need *need)
{
    arena *memory = state->pass->memory;
    const ldso_world *world = need->space->world;
    const char *stray = need->provider ? NULL : injection_stray_copy(memory, need);
    if (stray && search_too(state, world, path_directory(memory, stray)))
        return true;
    mount_place place;
    const char *source = stray && machine_find(&world->machine, ldso_path(world, stray), &place)
                             ? place.outer
                             : injection_host_copy(state->pass, need);
    const char *target = !source ? NULL
                         : need->provider
                             ? mount_point(state, &world->machine, need->provider->path)
                             : choose_target(state, need);
    if (target && take(state, target)) {
        VEC_PUSH(memory, &state->plan.binds,
                 container_spell_bind(memory, (mount_bind){source, target}));
        mounts_add(memory, &state->planned.binds,
                   (mount_bind){text_copy(memory, machine_real_path(memory, &(machine){0}, source)),
                                target});
    }
    return target != NULL;
}

static const char *describe_left(const rules_pass *pass, const ldso_fault *fault)
{
    const char *requester = process_name_of(fault->requester);
    if (fault->kind == LDSO_BAD_FILE)
        return SAY("%s %s", fault->name, fault->defect.cause);
    return fault->provider ? SAY("%s needs %s, which the container's %s lacks", requester,
                                 fault->version, fault->name)
                           : SAY("%s needs %s, and no bind can supply it", requester, fault->name);
}

static void supply_symbols(planner *state, const ldso_load *load, ldso_object *object)
{
    if (!injection_bind_of(load->space, object))
        return;
    VEC_EACH(reference, &object->file->references) {
        const ldso_binding link = ldso_bind(load, object, reference, false);
        injection_need need;
        if (ldso_is_fatal(&link) && injection_find_older(state->pass, load->space, &link, &need))
            supply(state, &need);
    }
}

static void supply_load(planner *state, const ldso_load *load)
{
    arena *memory = state->pass->memory;
    if (!load)
        return;
    VEC_EACH(fault, &load->faults) {
        const injection_need need = injection_need_of(load, fault);
        if (fault->kind == LDSO_RIVAL || !fault->requester ||
            (fault->kind != LDSO_BAD_FILE && supply(state, &need)))
            continue;
        const bool is_of_binds = injection_bind_of(load->space, fault->requester) ||
                                 injection_bind_of(load->space, fault->provider);
        if (is_of_binds && map_add_string(memory, &state->told, fault->name))
            VEC_PUSH(memory, &state->plan.left, describe_left(state->pass, fault));
    }
    for (size_t i = 0; !load->broken && !state->grown && i < load->added.count; i++)
        supply_symbols(state, load, load->added.items[i]);
}

/* Makes the load again, after its program, preloads and the host's own dlopens. */
static void load_again(planner *state, files_process *files, const process_plugin *plugin)
{
    const ldso_space *space = plugin->load->space;
    const ldso_object *program = space->program;
    string_vec preloads = {0};
    for (size_t i = 0; program && i < program->needs.count; i++) {
        const ldso_object *library = program->needs.items[i].object;
        if (library && process_space_preloads(space, library))
            VEC_PUSH(files->world.memory, &preloads, library->path);
    }
    ldso_file *file =
        program && *program->path ? ldso_file_open(&files->world, program->path) : NULL;
    file = file && !file->defect.kind ? file : NULL;
    files_forget_process(files);
    files_find_loader(files, file);
    supply_load(state, files_start(files, file, &preloads));
    if (process_is_start(plugin->load))
        return;
    VEC_EACH(object, &space->objects)
        if (!(*object)->loader && *(*object)->path && !process_is_program(&(*object)->file->elf))
            supply_load(state, files_open_library(files, (*object)->path));
    supply_load(state, files_predict(files, plugin->path));
}

static mount_binds copy_binds(arena *memory, const mount_binds *binds)
{
    mount_binds copy = {0};
    VEC_EACH(bind, binds)
        VEC_PUSH(memory, &copy, *bind);
    return copy;
}

/* Tries the plan as it stands. Of the loads in which one file has one need, the first serves. */
static void run_round(planner *state, const rule_finding *finding)
{
    arena scratch = {0};
    machine on = state->planned;
    on.binds = copy_binds(&scratch, &on.binds);
    files_process files;
    files_begin(&scratch, &on, &files);
    files.world.arch = state->pass->process->world->arch;
    files.world.library_path = state->library_path;
    map needs = {0}, loads = {0};
    VEC_EACH(the_case, &finding->cases)
        if (map_add_string(&scratch, &needs,
                           TEXT_CONCAT(&scratch, the_case->object->path, " ", the_case->subject)) &&
            map_add(&scratch, &loads, &the_case->plugin, sizeof the_case->plugin))
            load_again(state, &files, the_case->plugin);
    state->pass->memory->failed |= scratch.failed;
    arena_free(&scratch);
}

bind_plan bind_plan_for(rules_pass *pass, const rule_finding *finding)
{
    const ldso_world *world = pass->process->world;
    planner state = {.pass = pass,
                     .planned = world->machine,
                     .library_path = world->library_path,
                     .grown = true};
    state.planned.binds = copy_binds(pass->memory, &world->machine.binds);
    for (int round = 0; state.grown && round < LDSO_MOST_DEPTH && !pass->memory->failed; round++) {
        state.grown = false;
        state.plan.left = (string_vec){0};
        state.told = (map){0};
        run_round(&state, finding);
    }
    if (state.library_path != world->library_path)
        VEC_PUSH(pass->memory, &state.plan.variables,
                 SAY("LD_LIBRARY_PATH=%s", state.library_path));
    return state.plan;
}
