#include "job/trace/replay.h"

#include "audit/pin/format.h"
#include "job/trace/pinned.h"

#include <string.h>

replay_object *replay_object_of(const replay *again, const ldso_object *object)
{
    replay_object *known = map_get(&again->by_link, &object, sizeof object);
    if (known || !again->pending)
        return known;
    /* It is being loaded, and has been given out by the witness. */
    VEC_EACH(added, &again->pending->added)
        if ((*added)->identity.file == object->file)
            return *added;
    return NULL;
}

/* A recording that ends during a load does not say how that went. */
static bool is_unfinished(const trace *seen, const trace_step *step)
{
    return !seen->memory && (!step->objects.count || !step->objects.items[0]->relocated);
}

static replay_object *child_named(const replay_object *parent, const char *name)
{
    replay_object *child = parent ? parent->first_child : NULL;
    while (child && (child->load || !text_equal(path_name(child->seen->name), path_name(name))))
        child = child->next_sibling;
    return child;
}

static ldso_found search_as_predicted(const replay *again, const ldso_object *requester,
                                      const char *name)
{
    const replay_load *load = again->pending;
    if (!requester && load->opener)
        requester = load->opener->object;
    if (!strchr(name, '/') || strchr(name, '$'))
        return ldso_search(&load->space->host, requester, name);
    /* A search would pass over a file that is denied or foreign, and lose the cause. */
    const char *path =
        ldso_path(again->world, trace_absolute(again->world->memory, load->step->directory, name));
    ldso_file *file = ldso_file_open(again->world, path);
    return (ldso_found){.file = file->defect.kind == ELF_MISSING ? NULL : file, .path = path};
}

/* A search that opened nothing new either failed or came upon a file that was loaded already. */
static ldso_found answer_search(ldso_search_replay *witness, const ldso_object *requester,
                                const char *name)
{
    replay *again = (replay *)witness;
    arena *memory = again->world->memory;
    replay_load *load = again->pending;
    const trace_objects *opened = &load->step->objects;
    replay_object *chosen = requester       ? child_named(replay_object_of(again, requester), name)
                            : opened->count ? &again->objects[opened->items[0]->number]
                                            : NULL;
    if (chosen) {
        chosen->load = load;
        VEC_PUSH(memory, &load->added, chosen);
        VEC_PUSH(memory, &chosen->names, name);
        return (ldso_found){.file = chosen->identity.file,
                            .path = ldso_path(again->world, chosen->seen->name)};
    }
    const ldso_found found = search_as_predicted(again, requester, name);
    const ldso_object *resident =
        map_get(&load->space->host.by_file, &found.file, sizeof found.file);
    replay_object *same = resident ? replay_object_of(again, resident)
                                   : replay_object_of(again, &(ldso_object){.file = found.file});
    if (same)
        VEC_PUSH(memory, &same->names, name);
    return same || is_unfinished(again->seen, load->step) || load->failed ? found : (ldso_found){0};
}

static void bind_object(replay *again, replay_object *known, ldso_object *object)
{
    known->object = object;
    map_put(again->world->memory, &again->by_link, &object, sizeof object, known);
}

/* ld.so is in every namespace. */
static void share_loader(replay *again, replay_space *space)
{
    for (size_t i = 0; i < again->seen->objects.count; i++) {
        replay_object *known = &again->objects[i];
        if (!known->seen->is_loader)
            continue;
        if (known->object)
            ldso_share(&space->host, known->object);
        else
            bind_object(again, known,
                        ldso_adopt(&space->host, known->identity.file,
                                   ldso_path(again->world, known->seen->name)));
        if (!space->number && !again->seen->memory)
            landing_map_add(&again->layout, known->seen);
        return;
    }
}

static replay_space *new_space(replay *again)
{
    arena *memory = again->world->memory;
    replay_space *space = ARENA_NEW(memory, replay_space);
    if (!space || !VEC_PUSH(memory, &again->spaces, space))
        return NULL;
    space->number = again->spaces.count - 1;
    space->host =
        (ldso_space){.world = again->world, .program = again->spaces.items[0]->host.program};
    space->model = (process){
        .memory = memory, .world = again->world, .host = &space->host, .mode = MCALOAD_MODE_LOCAL};
    share_loader(again, space);
    return space;
}

/* The program's libraries that it does not link are its preloads. */
static ldso_load *start_program(replay *again, replay_load *load)
{
    replay_object *program = &again->objects[0];
    string_vec preloads = {0};
    for (const replay_object *child = program->first_child; child; child = child->next_sibling) {
        bool linked = false;
        VEC_EACH(needed, &program->identity.file->elf.dependencies)
            linked |= text_equal(path_name(needed->name), path_name(child->seen->name));
        if (linked)
            break;
        VEC_PUSH(again->world->memory, &preloads, child->seen->name);
    }
    program->load = load;
    VEC_PUSH(again->world->memory, &load->added, program);
    ldso_load *made = ldso_start_program(&load->space->host, program->identity.file, &preloads);
    load->space->model.program = made ? made->root : NULL;
    return made;
}

/* The load happened, whatever the model holds against it. */
static void overrule_faults(ldso_load *load)
{
    size_t kept = 0;
    VEC_EACH(fault, &load->faults)
        if (fault->kind == LDSO_RIVAL)
            load->faults.items[kept++] = *fault;
    load->faults.count = kept;
    load->broken = false;
}

static void take_objects(replay *again, replay_load *load)
{
    size_t kept = 0;
    VEC_EACH(slot, &load->added) {
        replay_object *known = *slot;
        ldso_object *object =
            map_get(&load->load->by_file, &known->identity.file, sizeof known->identity.file);
        if (!object)
            continue;
        bind_object(again, known, object);
        load->added.items[kept++] = known;
        if (!again->seen->memory && !load->failed)
            landing_map_add(&again->layout, known->seen);
    }
    load->added.count = load->failed ? 0 : kept;
}

static replay_load *make_load(replay *again, const trace_step *step, replay_space *space)
{
    arena *memory = again->world->memory;
    replay_load *load = again->pending = ARENA_NEW(memory, replay_load);
    if (!load)
        return NULL;
    *load = (replay_load){.step = step,
                          .space = space,
                          .opener = step->opener ? &again->objects[step->opener->number] : NULL,
                          .first = !space->model.host_roots.count,
                          .failed = step->abandoned};
    space->host.witness = &again->witness;
    load->load =
        !again->loads.count
            ? start_program(again, load)
            : ldso_dlopen(&space->host, step->asked ? step->asked : step->objects.items[0]->name);
    space->host.witness = NULL;
    /* RTLD_NOLOAD looks like a dlopen that stops at the file. */
    const bool found_nothing_new = !step->objects.count && load->load && load->load->root;
    if (!load->load || found_nothing_new)
        return again->pending = NULL;
    load->load->deepbind = step->deepbind;
    load->failed |= is_unfinished(again->seen, step) && load->load->broken;
    if (!load->failed)
        overrule_faults(load->load);
    take_objects(again, load);
    if (!load->failed && !load->load->root)
        return again->pending = NULL;
    if (load->first && !load->failed)
        VEC_PUSH(memory, &space->model.host_roots, load->load->root);
    return VEC_PUSH(memory, &again->loads, load) ? load : NULL;
}

static void commit(replay_load *load)
{
    ldso_commit(load->load, load->first);
    VEC_EACH(object, &load->load->added)
        (*object)->sibling = !load->first;
}

static void set_global(const replay *again, const trace_step *step, ldso_space *host)
{
    host->global = (ldso_scope){0};
    VEC_EACH(member, &step->objects) {
        ldso_object *object = again->objects[(*member)->number].object;
        if (object && object->resident)
            VEC_PUSH(again->world->memory, &host->global, object);
    }
}

static void remove_from(ldso_scope *scope, const ldso_object *object)
{
    size_t kept = 0;
    VEC_EACH(member, scope)
        if (*member != object)
            scope->items[kept++] = *member;
    scope->count = kept;
}

static void forget_name(ldso_space *host, const char *name, const ldso_object *object)
{
    if (name && map_get_string(&host->by_name, name) == object)
        map_put_string(host->world->memory, &host->by_name, name, NULL);
}

static void close_object(replay *again, const replay_object *known, ldso_space *host)
{
    const ldso_object *object = known->object;
    if (!object || !object->resident)
        return;
    landing_map_remove(&again->layout, known->seen);
    remove_from(&host->objects, object);
    remove_from(&host->global, object);
    map_put(again->world->memory, &host->by_file, &object->file, sizeof object->file, NULL);
    forget_name(host, object->path, object);
    forget_name(host, object->file->elf.soname, object);
    VEC_EACH(name, &known->names)
        forget_name(host, *name, object);
}

static bool is_auditors(const replay *again, const trace_step *step)
{
    const replay_object *root = &again->objects[step->objects.items[0]->number];
    return again->seen->memory && step->space &&
           (root->ours || elf_lookup_name(&root->identity.file->elf, "la_version"));
}

static replay_load *take_step(replay *again, const trace_step *step)
{
    replay_space **space = &again->open[step->space];
    if (step->kind == TRACE_LOAD && step->objects.count) {
        if (again->objects[step->objects.items[0]->number].load)
            return NULL;
        if (!*space && !is_auditors(again, step))
            *space = new_space(again);
    }
    if (!*space)
        return NULL;
    if (step->kind == TRACE_LOAD)
        return step->objects.count || step->asked ? make_load(again, step, *space) : NULL;
    if (step->kind == TRACE_GLOBAL) {
        set_global(again, step, &(*space)->host);
        return NULL;
    }
    VEC_EACH(object, &step->objects)
        close_object(again, &again->objects[(*object)->number], &(*space)->host);
    if (step->space && (*space)->host.objects.count <= 1)
        *space = NULL;
    return NULL;
}

replay_load *replay_next(replay *again)
{
    if (again->pending && !again->pending->failed)
        commit(again->pending);
    again->pending = NULL;
    while (again->next < again->seen->steps.count && !again->world->memory->failed) {
        const trace_step *step = again->seen->steps.items[again->next++];
        replay_load *load =
            again->next <= again->end || step->kind != TRACE_CLOSE ? take_step(again, step) : NULL;
        if (load)
            return load;
    }
    return NULL;
}

/* The model would take a relative directory from mcaload's own. */
static const char *library_path_of(arena *memory, const trace *seen)
{
    const char *given = trace_setting(&seen->environment, "LD_LIBRARY_PATH");
    if (!given || !*given)
        return NULL;
    const string_vec items = text_split(memory, given, ":;");
    text list = {.memory = memory};
    VEC_EACH(item, &items)
        text_add(&list, "%s%s", item == items.items ? "" : ":",
                 **item == '$' ? *item : trace_absolute(memory, seen->directory, *item));
    return text_string(&list);
}

static void identify(replay *again, const trace_object *object, ldso_file **files)
{
    replay_object *known = &again->objects[object->number];
    known->seen = object;
    known->identity = identity_find(again->world, again->seen, object);
    ldso_file *file = files[object->number] = known->identity.file;
    if (object->is_loader && !again->world->loader && !identity_is_blank(&known->identity))
        again->world->loader = file;
    if (object->loader) {
        replay_object *parent = &again->objects[object->loader->number];
        known->next_sibling = parent->first_child;
        parent->first_child = known;
    }
    /* By name, since a core file may be read where they are missing or newer. */
    known->ours = text_equal(path_name(object->name), WATCH_LIBRARY) ||
                  text_equal(path_name(object->name), PIN_LIBRARY);
    if (known->ours || !identity_is_blank(&known->identity) || file->defect.kind)
        return;
    again->has_blanks = true;
    for (const replay_object *child = known->first_child; child; child = child->next_sibling)
        VEC_PUSH(again->world->memory, &file->elf.dependencies,
                 (elf_dependency){.name = child->seen->name});
}

bool replay_begin(ldso_world *world, const trace *seen, replay *again)
{
    arena *memory = world->memory;
    const size_t count = seen->objects.count;
    ldso_file **files = ARENA_ARRAY(memory, ldso_file *, count);
    *again = (replay){.witness = {answer_search},
                      .world = world,
                      .seen = seen,
                      .objects = ARENA_ARRAY(memory, replay_object, count),
                      .layout = {.memory = memory, .seen = seen, .files = files}};
    if (!count || !files || !again->objects)
        return false;
    world->library_path = library_path_of(memory, seen);
    world->tunables = trace_setting(&seen->environment, "GLIBC_TUNABLES");
    /* Backwards, so that each object's children are listed before it, and in their order. */
    for (size_t i = count; i-- > 0;)
        identify(again, seen->objects.items[i], files);
    for (size_t i = 0; seen->memory && i < count; i++)
        landing_map_add(&again->layout, seen->objects.items[i]);
    pinned_learn(world, &again->layout);
    for (size_t i = 0; i < seen->steps.count; i++)
        if (seen->steps.items[i]->kind == TRACE_LOAD)
            again->end = i + 1;
    return !memory->failed;
}
