#include "audit/pin/objects.h"

#include "audit/client.h"
#include "audit/kernel.h"
#include "audit/pin/variables.h"

#include <linux/limits.h>

enum {
    HEAD_BYTES = 1024 /* of a file; they hold its headers, and mostly its build id */
};

/* Takes a closed record off the list, or else a new one. */
static pin_object *take_record(pin_objects *objects)
{
    for (pin_object **link = &objects->first; *link; link = &(*link)->next) {
        pin_object *closed = *link;
        if (!closed->map) {
            *link = closed->next;
            return closed;
        }
    }
    return kernel_allocate(sizeof(pin_object));
}

pin_object *pin_objects_add(pin_objects *objects, audit_map *map, Lmid_t space, const char *path)
{
    pin_object *object = take_record(objects);
    if (!object)
        return NULL;
    const pin_sites room = {object->sites.items, 0, object->sites.capacity};
    *object = (pin_object){.map = map,
                           .space = space,
                           .path = path,
                           .is_start_up = !audit_is_running(),
                           .loading = true,
                           .sites = room};
    tables_read(map, &object->tables);
    object->soname_hash = object->tables.soname ? string_hash(object->tables.soname) : 0;
    pin_object **end = &objects->first;
    while (*end)
        end = &(*end)->next;
    *end = object;
    return object;
}

pin_object *pin_objects_find(const pin_objects *objects, audit_map *map)
{
    pin_object *object = objects->first;
    while (object && object->map != map)
        object = object->next;
    return map ? object : NULL;
}

bool pin_object_is_named(const pin_object *object, const pin_file *file)
{
    return pin_file_is_named(file, object->path, object->tables.soname) ||
           pin_file_is_named(file, map_first_name(object->map), NULL);
}

/* As ld.so does, this takes the first object that has the name as its soname or was asked for by
 * it.
 */
static pin_object *find_needed(const pin_objects *objects, const pin_object *needer,
                               const char *needed)
{
    const uint32_t hash = string_hash(needed);
    for (pin_object *object = objects->first; object; object = object->next)
        if (object->soname_hash == hash && object->map && object->space == needer->space &&
            string_equal(object->tables.soname, needed))
            return object;
    /* ld.so has replaced a token such as $ORIGIN before it asks. */
    const char *name = *needed == '$' ? string_file_name(needed) : NULL;
    for (pin_object *object = objects->first; object; object = object->next)
        if (object->map && object->space == needer->space &&
            (map_answers_to(object->map, needed) ||
             string_equal(name, string_file_name(object->path))))
            return object;
    return NULL;
}

/* A place among the names that a chain of objects needs. Start with only `needer` set. */
typedef struct need {
    const pin_object *needer;
    const Elf64_Dyn *entry;
    const char *name;
} need;

static bool next_need(need *at)
{
    for (; at->needer; at->needer = at->needer->next_dependency, at->entry = NULL) {
        const struct link_map *map = at->needer->map;
        const Elf64_Dyn *entry = at->entry ? at->entry + 1 : map ? map->l_ld : NULL;
        for (; entry && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_NEEDED || entry->d_tag == DT_FILTER ||
                entry->d_tag == DT_AUXILIARY) {
                at->entry = entry;
                at->name = at->needer->tables.strings + entry->d_un.d_val;
                return true;
            }
    }
    return false;
}

void pin_objects_link_dependencies(pin_objects *objects, pin_object *root)
{
    pin_object *last = root;
    root->visit = ++objects->visit;
    root->next_dependency = NULL;
    for (need at = {.needer = root}; next_need(&at);) {
        pin_object *needed = find_needed(objects, at.needer, at.name);
        if (!needed || needed->visit == objects->visit)
            continue;
        needed->visit = objects->visit;
        needed->next_dependency = NULL;
        last = last->next_dependency = needed;
    }
}

static long read_head(const char *path, char *head)
{
    const long file = kernel_open(path);
    if (file < 0)
        return file;
    const long size = kernel_read(file, head, HEAD_BYTES);
    KERNEL(close, file);
    return size;
}

/* A copy passes too, but only until ld.so has mapped it and it is found by its name. */
static bool start_alike(const char *first, const char *second)
{
    static char heads[2][HEAD_BYTES];
    long left = read_head(first, heads[0]);
    if (left <= 0 || read_head(second, heads[1]) != left)
        return false;
    while (left && heads[0][left - 1] == heads[1][left - 1])
        left--;
    return !left;
}

/* ld.so does not map a file again under a second name, such as conda's liblapack.so.3 for
 * libblas.so.3, and no hook follows when it has found that out. Such names are links beside it. */
static bool is_needed_by_link(const pin_objects *objects, const pin_object *root,
                              const pin_object *object)
{
    static char path[PATH_MAX + NAME_MAX + 1];
    if (string_length(object->path) >= PATH_MAX)
        return false;
    string_write(path, object->path);
    const char *own_name = string_file_name(object->path);
    for (need at = {.needer = root}; next_need(&at);) {
        const char *name = string_file_name(at.name);
        if (string_length(name) > NAME_MAX || string_equal(name, own_name) ||
            find_needed(objects, at.needer, at.name))
            continue;
        string_write(path + (own_name - object->path), name);
        if (start_alike(path, object->path))
            return true;
    }
    return false;
}

/* The pins may list one build under two names. */
static bool is_build(const pin_object *object, const pin_file *file)
{
    return object->file &&
           (object->file == file || string_equal(object->file->identity, file->identity));
}

const pin_object *pin_objects_find_dependency(const pin_objects *objects, const pin_object *root,
                                              const pin_file *file)
{
    const Lmid_t space = root->space;
    for (const pin_object *object = root; object; object = object->next_dependency)
        if (is_build(object, file) || (object->stand_in && pin_object_is_named(object, file)))
            return object;
    for (const pin_object *object = objects->first; object; object = object->next)
        if (object->map && is_build(object, file) && object->space == space &&
            is_needed_by_link(objects, root, object))
            return object;
    return NULL;
}

bool pin_objects_await(const pin_objects *objects, const pin_object *root, const pin_file *file)
{
    for (need at = {.needer = root}; next_need(&at);)
        if (pin_file_is_named(file, at.name, NULL) && !find_needed(objects, at.needer, at.name))
            return true;
    return false;
}

/* A copy relocation is of the first definition after the program's. */
bool pin_objects_is_copied(const pin_objects *objects, const pin_object *definer,
                           const Elf64_Sym *variable)
{
    const pin_object *program = objects->first;
    if (definer->space != LM_ID_BASE || definer == program)
        return false;
    const char *name = definer->tables.strings + variable->st_name;
    const char *version = tables_version(&definer->tables, variable);
    const Elf64_Sym *copy = tables_find(&program->tables, name, version);
    if (!copy)
        copy = tables_find(&program->tables, name, version = NULL);
    if (!copy)
        return false;
    if (!tables_copy(&program->tables, copy))
        return definer->is_start_up && pin_is_copy(name, copy, variable);
    for (const pin_object *earlier = program->next; earlier != definer; earlier = earlier->next)
        if (earlier->map && earlier->space == LM_ID_BASE &&
            (tables_find(&earlier->tables, name, version) ||
             tables_find(&earlier->tables, name, NULL)))
            return false;
    return true;
}
