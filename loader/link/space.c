#include "link/space.h"

#include <string.h>

bool link_scope_has(const link_scope *scope, const link_object *object)
{
    VEC_EACH(member, scope)
        if (*member == object)
            return true;
    return false;
}

link_object *link_scope_member(const link_scope *scope, const link_file *file)
{
    VEC_EACH(member, scope)
        if ((*member)->file == file)
            return *member;
    return NULL;
}

bool link_is_global(const link_space *space, link_object *object)
{
    if (!object->resident)
        return false;
    return space->oracle ? space->oracle->is_global(space, object)
                         : link_scope_has(&space->global, object);
}

/* Moves `filtee` to just before position `at`, unless it stands earlier already. */
static bool place_before(arena *memory, link_scope *list, size_t at, link_object *filtee)
{
    size_t from = 0;
    while (from < list->count && list->items[from] != filtee)
        from++;
    if (from <= at || (from == list->count && !VEC_PUSH(memory, list, filtee)))
        return false;
    memmove(&list->items[at + 1], &list->items[at], (from - at) * sizeof *list->items);
    list->items[at] = filtee;
    return true;
}

const link_scope *link_closure(link_world *world, link_object *object)
{
    link_scope *list = &object->closure;
    if (list->count || !VEC_PUSH(world->memory, list, object))
        return list;
    const size_t listed = ++world->visit, expanded = ++world->visit;
    for (size_t next = 0; next < list->count;) {
        link_object *current = list->items[next];
        if (current->visit == expanded) {
            next++;
            continue;
        }
        current->visit = expanded;
        size_t at = next;
        VEC_EACH(edge, &current->needs) {
            link_object *needed = edge->object;
            if (!needed)
                continue;
            if (edge->dependency->filtee)
                at += place_before(world->memory, list, at, needed);
            else if (needed->visit < listed)
                VEC_PUSH(world->memory, list, needed);
            needed->visit = needed->visit < listed ? listed : needed->visit;
        }
    }
    return list;
}

/* The first to take a name keeps it. */
static void add_name(link_space *space, const char *name, link_object *object)
{
    if (name && *name && !map_get_string(&space->by_name, name))
        map_put_string(space->world->memory, &space->by_name, name, object);
}

void link_share(link_space *space, link_object *object)
{
    arena *memory = space->world->memory;
    object->resident = true;
    VEC_PUSH(memory, &space->objects, object);
    map_put(memory, &space->by_file, &object->file, sizeof object->file, object);
    add_name(space, object->path, object);
    add_name(space, object->file->elf.soname, object);
}

link_object *link_adopt(link_space *space, link_file *file, const char *path)
{
    link_object *object = ARENA_NEW(space->world->memory, link_object);
    if (!object)
        return NULL;
    *object = (link_object){.file = file, .path = text_copy(space->world->memory, path)};
    link_share(space, object);
    return object;
}

/* A library with no soname was asked for by its file's name. */
static link_object *resident_named(link_space *space, const char *name)
{
    link_object *found = map_get_string(&space->by_name, name);
    for (size_t i = 0; !found && i < space->objects.count; i++)
        if (text_equal(path_name(space->objects.items[i]->path), path_name(name)))
            add_name(space, name, found = space->objects.items[i]);
    return found;
}

void link_connect(link_space *space)
{
    VEC_EACH(slot, &space->objects) {
        link_object *object = *slot;
        if (object->needs.count || object->file->problem.fault)
            continue;
        VEC_EACH(dependency, &object->file->elf.dependencies)
            VEC_PUSH(space->world->memory, &object->needs,
                     (link_edge){dependency, resident_named(space, dependency->name)});
    }
}

void link_commit(link_load *load, bool global)
{
    link_space *space = load->space;
    arena *memory = space->world->memory;
    VEC_EACH(object, &load->added)
        link_share(space, *object);
    VEC_EACH(object, &load->added)
        VEC_EACH(edge, &(*object)->needs)
            if (edge->object)
                add_name(space, edge->dependency->name, edge->object);
    map_merge(memory, &space->unique, &load->unique);
    if (!global)
        return;
    const size_t present = ++space->world->visit;
    VEC_EACH(object, &space->global)
        (*object)->visit = present;
    VEC_EACH(object, &load->scope)
        if ((*object)->visit != present)
            VEC_PUSH(memory, &space->global, *object);
}
