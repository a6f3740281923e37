#include "ldso/space.h"

bool ldso_scope_has(const ldso_scope *scope, const ldso_object *object)
{
    VEC_EACH(member, scope)
        if (*member == object)
            return true;
    return false;
}

ldso_object *ldso_scope_member(const ldso_scope *scope, const ldso_file *file)
{
    VEC_EACH(member, scope)
        if ((*member)->file == file)
            return *member;
    return NULL;
}

static bool is_listed_global(const ldso_space *space, const ldso_object *object)
{
    for (size_t i = space->global_known; i < space->global.count; i++)
        if (space->global.items[i] == object)
            return true;
    return map_get(&space->global_set, &object, sizeof object) != NULL;
}

bool ldso_is_global(const ldso_space *space, ldso_object *object)
{
    if (!object->resident)
        return false;
    return space->oracle ? space->oracle->is_global(space, object)
                         : is_listed_global(space, object);
}

/* An object's `walked` is the walk's mark once it is listed, and one more once its needs are. */
static void add_to_walk(ldso_world *world, ldso_object *object)
{
    ldso_walk *walk = &world->walk;
    if (object->walked < walk->mark && VEC_PUSH(world->memory, &walk->list, object))
        object->walked = object->file->listed = walk->mark;
}

static ldso_walk *walk_from(ldso_world *world, ldso_object *object)
{
    ldso_walk *walk = &world->walk;
    if (walk->from == object && object->walked >= walk->mark)
        return walk;
    walk->from = object;
    walk->mark += 2;
    walk->list.count = walk->settled = 0;
    add_to_walk(world, object);
    return walk;
}

/* Moves `filtee` to just before position `at`, unless it stands earlier already. */
static bool place_before(ldso_walk *walk, size_t at, ldso_object *filtee)
{
    ldso_object **items = walk->list.items;
    size_t from = 0;
    while (from < walk->list.count && items[from] != filtee)
        from++;
    if (from <= at || from == walk->list.count)
        return false;
    memmove(&items[at + 1], &items[at], (from - at) * sizeof *items);
    items[at] = filtee;
    return true;
}

/* Takes one step of the walk. Returns false once the closure is complete. */
static bool advance(ldso_world *world)
{
    ldso_walk *walk = &world->walk;
    if (walk->settled == walk->list.count)
        return false;
    ldso_object *current = walk->list.items[walk->settled];
    if (current->walked > walk->mark) {
        walk->settled++;
        return true;
    }
    current->walked = walk->mark + 1;
    size_t at = walk->settled;
    VEC_EACH(edge, &current->needs) {
        if (!edge->object)
            continue;
        add_to_walk(world, edge->object);
        if (edge->dependency->filtee)
            at += place_before(walk, at, edge->object);
    }
    return true;
}

ldso_object *ldso_closure_member(ldso_world *world, ldso_object *object, size_t index)
{
    if (object->closure.count)
        return index < object->closure.count ? object->closure.items[index] : NULL;
    const ldso_walk *walk = walk_from(world, object);
    while (walk->settled <= index)
        if (!advance(world))
            return NULL;
    return walk->list.items[index];
}

bool ldso_closure_has(ldso_world *world, ldso_object *object, const ldso_file *file)
{
    const ldso_walk *walk = walk_from(world, object);
    while (file->listed != walk->mark)
        if (!advance(world))
            return false;
    return true;
}

const ldso_scope *ldso_closure(ldso_world *world, ldso_object *object)
{
    if (object->closure.count)
        return &object->closure;
    const ldso_walk *walk = walk_from(world, object);
    while (advance(world))
        continue;
    const size_t count = walk->list.count;
    ldso_object **items = count ? ARENA_ARRAY(world->memory, ldso_object *, count) : NULL;
    if (items)
        object->closure =
            (ldso_scope){memcpy(items, walk->list.items, count * sizeof *items), count, count};
    return &object->closure;
}

/* The first object to take a name keeps it. */
static void add_name(ldso_space *space, const char *name, ldso_object *object)
{
    if (name && *name && !map_get_string(&space->by_name, name))
        map_put_string(space->world->memory, &space->by_name, name, object);
}

void ldso_share(ldso_space *space, ldso_object *object)
{
    arena *memory = space->world->memory;
    object->resident = true;
    VEC_PUSH(memory, &space->objects, object);
    map_put(memory, &space->by_file, &object->file, sizeof object->file, object);
    add_name(space, object->path, object);
    add_name(space, object->file->elf.soname, object);
    VEC_EACH(alias, &object->file->aliases)
        add_name(space, *alias, object);
}

ldso_object *ldso_adopt(ldso_space *space, ldso_file *file, const char *path)
{
    ldso_object *object = ARENA_NEW(space->world->memory, ldso_object);
    if (!object)
        return NULL;
    *object = (ldso_object){.file = file, .path = text_copy(space->world->memory, path)};
    ldso_share(space, object);
    return object;
}

/* A library with no soname was asked for by its file's name; `by_file_name` is filled lazily. */
static ldso_object *resident_named(ldso_space *space, map *by_file_name, const char *name)
{
    ldso_object *found = map_get_string(&space->by_name, name);
    if (found)
        return found;
    for (size_t i = by_file_name->entries ? 0 : space->objects.count; i-- > 0;)
        map_put_string(space->world->memory, by_file_name, path_name(space->objects.items[i]->path),
                       space->objects.items[i]);
    if ((found = map_get_string(by_file_name, path_name(name))))
        add_name(space, name, found);
    return found;
}

void ldso_connect(ldso_space *space)
{
    map by_file_name = {0};
    space->world->walk.from = NULL;
    VEC_EACH(slot, &space->objects) {
        ldso_object *object = *slot;
        if (object->needs.count || object->file->defect.kind)
            continue;
        VEC_EACH(dependency, &object->file->elf.dependencies)
            VEC_PUSH(
                space->world->memory, &object->needs,
                (ldso_edge){dependency, resident_named(space, &by_file_name, dependency->name)});
    }
}

void ldso_commit(ldso_load *load, bool global)
{
    ldso_space *space = load->space;
    arena *memory = space->world->memory;
    VEC_EACH(object, &load->added)
        ldso_share(space, *object);
    VEC_EACH(object, &load->added)
        VEC_EACH(edge, &(*object)->needs)
            if (edge->object)
                add_name(space, edge->dependency->name, edge->object);
    map_merge(memory, &space->unique, &load->unique);
    if (!global)
        return;
    for (size_t i = space->global_known; i < space->global.count; i++)
        map_add(memory, &space->global_set, &space->global.items[i], sizeof(ldso_object *));
    VEC_EACH(object, &load->scope)
        if (map_add(memory, &space->global_set, object, sizeof *object))
            VEC_PUSH(memory, &space->global, *object);
    space->global_known = space->global.count;
}
