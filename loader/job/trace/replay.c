#include "job/trace/replay.h"

#include "audit/pin/format.h"
#include "base/words.h"
#include "job/trace/pinned.h"
#include "ldso/system.h"

replay_object *replay_object_of(const replay *replayed, const ldso_object *object)
{
    replay_object *entry = map_get(&replayed->by_link, &object, sizeof object);
    if (entry || !replayed->pending)
        return entry;
    /* An object of the pending load is not in that map yet, so its file identifies it. */
    VEC_EACH(added, &replayed->pending->added)
        if ((*added)->identity.file == object->file)
            return *added;
    return NULL;
}

/* A recording that ends during a load does not say how that went. */
static bool is_unfinished(const trace *traced, const trace_step *step)
{
    return !traced->remote && (!step->objects.count || !step->objects.items[0]->relocated);
}

static replay_object *child_named(const replay_object *parent, const char *name)
{
    replay_object *child = parent ? parent->first_child : NULL;
    while (child && (child->load || !text_equal(path_name(child->traced->name), path_name(name))))
        child = child->next_sibling;
    return child;
}

static ldso_found search_as_predicted(const replay *replayed, const ldso_object *requester,
                                      const char *name)
{
    const replay_load *load = replayed->pending;
    if (!requester && load->opener)
        requester = load->opener->object;
    if (!strchr(name, '/') || strchr(name, '$'))
        return ldso_search(&load->space->host, requester, name);
    /* A search would pass over a file that is denied or foreign, and lose the cause. */
    const char *path = ldso_path(
        replayed->world, trace_absolute(replayed->world->memory, load->step->directory, name));
    ldso_file *file = ldso_file_open(replayed->world, path);
    return (ldso_found){.file = file->defect.kind == ELF_MISSING ? NULL : file, .path = path};
}

/* Returns a path that the search tries and that is out of reach, or NULL. */
static const char *find_out_of_reach(const replay *replayed, const ldso_object *requester,
                                     const char *name)
{
    ldso_world *world = replayed->world;
    const replay_load *load = replayed->pending;
    if (!replayed->trace->mounts)
        return NULL;
    requester = requester || !load->opener ? requester : load->opener->object;
    /* Such a file's own search path is not known. */
    for (const ldso_object *above = requester; above && !strchr(name, '/'); above = above->loader) {
        const replay_object *entry = replay_object_of(replayed, above);
        if (entry && entry->identity.doubt == IDENTITY_OUT_OF_REACH)
            return entry->traced->path;
    }
    if (strchr(name, '/') && *name != '$')
        name = trace_absolute(world->memory, load->step->directory, name);
    const ldso_steps steps = ldso_search_steps(&load->space->host, requester, name, false);
    VEC_EACH(step, &steps) {
        const char *path = step->path        ? step->path
                           : step->directory ? path_join(world->memory, step->directory, name)
                           : step->route.kind == LDSO_BY_CACHE ? ldso_system_of(world)->cache_path
                                                               : NULL;
        if (path && machine_is_out_of_reach(&world->machine, path))
            return path;
    }
    return NULL;
}

/* Answers a search of the model with the file that ld.so really opened. A search that opened
 * nothing new either failed or came upon a file that was loaded already. */
static ldso_found answer_search(ldso_search_replay *searches, const ldso_object *requester,
                                const char *name)
{
    replay *replayed = (replay *)searches;
    arena *memory = replayed->world->memory;
    replay_load *load = replayed->pending;
    const trace_objects *opened = &load->step->objects;
    replay_object *chosen = requester ? child_named(replay_object_of(replayed, requester), name)
                            : opened->count ? &replayed->objects[opened->items[0]->number]
                                            : NULL;
    if (chosen) {
        chosen->load = load;
        VEC_PUSH(memory, &load->added, chosen);
        VEC_PUSH(memory, &chosen->names, name);
        return (ldso_found){.file = chosen->identity.file,
                            .path = ldso_path(replayed->world, chosen->traced->name)};
    }
    const ldso_found found = search_as_predicted(replayed, requester, name);
    const ldso_object *resident =
        map_get(&load->space->host.by_file, &found.file, sizeof found.file);
    replay_object *same = resident ? replay_object_of(replayed, resident)
                                   : replay_object_of(replayed, &(ldso_object){.file = found.file});
    if (same)
        VEC_PUSH(memory, &same->names, name);
    const char *unknown = same ? NULL : find_out_of_reach(replayed, requester, name);
    replayed->out_of_reach = replayed->out_of_reach ? replayed->out_of_reach : unknown;
    load->is_blind |= unknown != NULL;
    if (unknown)
        return (ldso_found){0};
    return same || is_unfinished(replayed->trace, load->step) || load->failed ? found
                                                                              : (ldso_found){0};
}

static void bind_object(replay *replayed, replay_object *entry, ldso_object *object)
{
    entry->object = object;
    map_put(replayed->world->memory, &replayed->by_link, &object, sizeof object, entry);
}

/* ld.so is in every namespace. */
static void share_loader(replay *replayed, replay_space *space)
{
    for (size_t i = 0; i < replayed->trace->objects.count; i++) {
        replay_object *entry = &replayed->objects[i];
        if (!entry->traced->is_loader)
            continue;
        if (entry->object)
            ldso_share(&space->host, entry->object);
        else
            bind_object(replayed, entry,
                        ldso_adopt(&space->host, entry->identity.file,
                                   ldso_path(replayed->world, entry->traced->name)));
        if (!space->number && !replayed->trace->remote)
            landing_map_add(&replayed->layout, entry->traced);
        return;
    }
}

static replay_space *new_space(replay *replayed)
{
    arena *memory = replayed->world->memory;
    replay_space *space = ARENA_NEW(memory, replay_space);
    if (!space || !VEC_PUSH(memory, &replayed->spaces, space))
        return NULL;
    space->number = replayed->spaces.count - 1;
    space->host =
        (ldso_space){.world = replayed->world, .program = replayed->spaces.items[0]->host.program};
    space->model = (process){.memory = memory,
                             .world = replayed->world,
                             .host = &space->host,
                             .mode = MCALOAD_MODE_LOCAL};
    share_loader(replayed, space);
    return space;
}

/* Replays the start. The program's children that it does not link are its preloads. */
static ldso_load *start_program(replay *replayed, replay_load *load)
{
    replay_object *program = &replayed->objects[0];
    string_vec preloads = {0};
    for (const replay_object *child = program->first_child; child; child = child->next_sibling) {
        bool linked = false;
        VEC_EACH(needed, &program->identity.file->elf.dependencies)
            linked |= text_equal(path_name(needed->name), path_name(child->traced->name));
        if (linked)
            break;
        VEC_PUSH(replayed->world->memory, &preloads, child->traced->name);
    }
    program->load = load;
    VEC_PUSH(replayed->world->memory, &load->added, program);
    ldso_load *start = ldso_start_program(&load->space->host, program->identity.file, &preloads);
    load->space->model.program = start ? start->root : NULL;
    return start;
}

static void take_objects(replay *replayed, replay_load *load)
{
    size_t kept = 0;
    VEC_EACH(slot, &load->added) {
        replay_object *entry = *slot;
        ldso_object *object =
            map_get(&load->load->by_file, &entry->identity.file, sizeof entry->identity.file);
        if (!object)
            continue;
        bind_object(replayed, entry, object);
        load->added.items[kept++] = entry;
        if (!replayed->trace->remote && !load->failed)
            landing_map_add(&replayed->layout, entry->traced);
    }
    load->added.count = load->failed ? 0 : kept;
}

static replay_load *make_load(replay *replayed, const trace_step *step, replay_space *space)
{
    arena *memory = replayed->world->memory;
    replay_load *load = replayed->pending = ARENA_NEW(memory, replay_load);
    if (!load)
        return NULL;
    *load = (replay_load){.step = step,
                          .at = replayed->next,
                          .space = space,
                          .opener = step->opener ? &replayed->objects[step->opener->number] : NULL,
                          .is_start = !replayed->loads.count,
                          .first = !space->model.host_roots.count,
                          .failed = step->abandoned};
    space->host.search_replay = &replayed->searches;
    load->load =
        load->is_start
            ? start_program(replayed, load)
            : ldso_dlopen(&space->host, step->asked ? step->asked : step->objects.items[0]->name);
    space->host.search_replay = NULL;
    /* RTLD_NOLOAD looks like a dlopen that stops at the file. */
    const bool found_nothing_new = !step->objects.count && load->load && load->load->root;
    if (!load->load || found_nothing_new)
        return replayed->pending = NULL;
    load->load->deepbind = step->deepbind;
    load->failed |= is_unfinished(replayed->trace, step) && load->load->broken;
    if (!load->failed) {
        /* The load happened, whatever the model holds against it. */
        VEC_KEEP(fault, &load->load->faults, fault->kind == LDSO_RIVAL);
        load->load->broken = false;
    }
    take_objects(replayed, load);
    if (!load->failed && !load->load->root)
        return replayed->pending = NULL;
    if (load->first && !load->failed)
        VEC_PUSH(memory, &space->model.host_roots, load->load->root);
    return VEC_PUSH(memory, &replayed->loads, load) ? load : NULL;
}

static void commit(replay_load *load)
{
    ldso_commit(load->load, load->first);
    VEC_EACH(object, &load->load->added)
        (*object)->sibling = !load->first;
}

static void set_global(const replay *replayed, const trace_step *step, replay_space *space)
{
    ldso_space *host = &space->host;
    if (!step->extends)
        host->global = (ldso_scope){0};
    const size_t before = host->global.count;
    VEC_EACH(member, &step->objects) {
        ldso_object *object = replayed->objects[(*member)->number].object;
        if (object && object->resident)
            VEC_PUSH(replayed->world->memory, &host->global, object);
    }
    global_index_extend(&space->globals, host, before);
}

static void forget_name(ldso_space *host, const char *name, const ldso_object *object)
{
    if (name && map_get_string(&host->by_name, name) == object)
        map_put_string(host->world->memory, &host->by_name, name, NULL);
}

static void close_object(replay *replayed, const replay_object *entry, replay_space *space)
{
    ldso_space *host = &space->host;
    const ldso_object *object = entry->object;
    if (!object || !object->resident)
        return;
    landing_map_remove(&replayed->layout, entry->traced);
    VEC_KEEP(member, &host->objects, *member != object);
    VEC_KEEP(member, &host->global, *member != object);
    global_index_remove(&space->globals, host, object);
    map_put(replayed->world->memory, &host->by_file, &object->file, sizeof object->file, NULL);
    forget_name(host, object->path, object);
    forget_name(host, object->file->elf.soname, object);
    VEC_EACH(name, &entry->names)
        forget_name(host, *name, object);
}

static bool loads_auditor(const replay *replayed, const trace_step *step)
{
    const replay_object *root = &replayed->objects[step->objects.items[0]->number];
    return replayed->trace->remote && step->space &&
           (root->ours || elf_lookup_name(&root->identity.file->elf, "la_version"));
}

static replay_load *take_step(replay *replayed, const trace_step *step)
{
    replay_space **space = &replayed->open[step->space];
    if (step->kind == TRACE_LOAD && step->objects.count) {
        if (replayed->objects[step->objects.items[0]->number].load)
            return NULL;
        if (!*space && !loads_auditor(replayed, step))
            *space = new_space(replayed);
    }
    if (!*space || step->kind == TRACE_LOOKUP)
        return NULL;
    if (step->kind == TRACE_LOAD)
        return step->objects.count || step->asked ? make_load(replayed, step, *space) : NULL;
    if (step->kind == TRACE_GLOBAL) {
        set_global(replayed, step, *space);
        return NULL;
    }
    VEC_EACH(object, &step->objects)
        close_object(replayed, &replayed->objects[(*object)->number], *space);
    if (step->space && (*space)->host.objects.count <= 1)
        *space = NULL;
    return NULL;
}

replay_load *replay_next(replay *replayed)
{
    if (replayed->pending && !replayed->pending->failed)
        commit(replayed->pending);
    replayed->pending = NULL;
    while (replayed->next < replayed->trace->steps.count && !replayed->world->memory->failed) {
        const trace_step *step = replayed->trace->steps.items[replayed->next++];
        replay_load *load = replayed->next <= replayed->end || step->kind != TRACE_CLOSE
                                ? take_step(replayed, step)
                                : NULL;
        if (load)
            return load;
    }
    return NULL;
}

/* Returns LD_LIBRARY_PATH made absolute, or the model would start from mcaload's own directory. */
static const char *library_path_of(arena *memory, const trace *traced)
{
    const char *given = trace_setting(&traced->environment, "LD_LIBRARY_PATH");
    if (!given || !*given)
        return NULL;
    string_vec items = text_split(memory, given, ":;");
    VEC_EACH(item, &items)
        *item = **item == '$' ? *item : trace_absolute(memory, traced->directory, *item);
    return words_join(memory, &items, ":");
}

static void identify(replay *replayed, const trace_object *object, ldso_file **files)
{
    replay_object *entry = &replayed->objects[object->number];
    entry->traced = object;
    entry->identity = identity_find(replayed->world, replayed->trace, object);
    ldso_file *file = files[object->number] = entry->identity.file;
    if (object->is_loader && !replayed->world->loader && !identity_is_blank(&entry->identity))
        replayed->world->loader = file;
    if (object->loader) {
        replay_object *parent = &replayed->objects[object->loader->number];
        entry->next_sibling = parent->first_child;
        parent->first_child = entry;
    }
    /* By name, since a core file may be read where they are missing or newer. */
    entry->ours = text_equal(path_name(object->name), WATCH_LIBRARY) ||
                  text_equal(path_name(object->name), PIN_LIBRARY);
    if (entry->ours || !identity_is_blank(&entry->identity) || file->defect.kind)
        return;
    replayed->has_blanks = true;
    if (entry->identity.doubt == IDENTITY_OUT_OF_REACH)
        replayed->out_of_reach = object->path;
    for (const replay_object *child = entry->first_child; child; child = child->next_sibling)
        VEC_PUSH(replayed->world->memory, &file->elf.dependencies,
                 (elf_dependency){.name = child->traced->name});
}

bool replay_begin(ldso_world *world, const trace *traced, replay *replayed)
{
    arena *memory = world->memory;
    const size_t count = traced->objects.count;
    ldso_file **files = ARENA_ARRAY(memory, ldso_file *, count);
    *replayed = (replay){.searches = {answer_search},
                         .world = world,
                         .trace = traced,
                         .objects = ARENA_ARRAY(memory, replay_object, count),
                         .layout = {.memory = memory, .trace = traced, .files = files}};
    if (!count || !files || !replayed->objects)
        return false;
    world->library_path = library_path_of(memory, traced);
    world->tunables = trace_setting(&traced->environment, "GLIBC_TUNABLES");
    /* Backwards, so that each object's children are listed before it, and in their order. */
    for (size_t i = count; i-- > 0;)
        identify(replayed, traced->objects.items[i], files);
    for (size_t i = 0; traced->remote && i < count; i++)
        landing_map_add(&replayed->layout, traced->objects.items[i]);
    pinned_learn(world, &replayed->layout);
    for (size_t i = 0; i < traced->steps.count; i++)
        if (traced->steps.items[i]->kind == TRACE_LOAD)
            replayed->end = i + 1;
    return !memory->failed;
}
