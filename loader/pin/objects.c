#include "pin/objects.h"

#include "pin/bytes.h"
#include "pin/kernel.h"

#include <linux/limits.h>

enum {
    BLOCK_RECORDS = 256
};

/* Takes a closed record off the list, or else a new one. */
static pin_object *take_record(pin_objects *objects)
{
    for (pin_object **link = &objects->first; *link; link = &(*link)->next) {
        pin_object *closed = *link;
        if (closed->map)
            continue;
        *link = closed->next;
        if (closed->sites)
            pin_memory_unmap(closed->sites, closed->site_bytes);
        return closed;
    }
    if (!objects->spare_count) {
        objects->spare = pin_memory_map(BLOCK_RECORDS * sizeof(pin_object));
        if (!objects->spare)
            return NULL;
        objects->spare_count = BLOCK_RECORDS;
    }
    objects->spare_count--;
    return objects->spare++;
}

pin_object *pin_objects_add(pin_objects *objects, const struct link_map *map, Lmid_t space,
                            const char *path)
{
    pin_object *object = take_record(objects);
    if (!object)
        return NULL;
    *object = (pin_object){.space = space, .path = path, .name = pin_path_name(path)};
    pin_tables_read(map, &object->tables);
    object->name_hash = pin_string_hash(object->name);
    object->soname_hash = object->tables.soname ? pin_string_hash(object->tables.soname) : 0;
    object->map = map;
    if (space == LM_ID_BASE && !objects->program)
        objects->program = object;
    pin_object **end = &objects->first;
    while (*end)
        end = &(*end)->next;
    *end = object;
    return object;
}

void pin_objects_close(const pin_objects *objects, const struct link_map *map)
{
    for (pin_object *object = objects->first; object; object = object->next)
        if (object->map == map)
            object->map = NULL;
}

/* ld.so takes the first object that has the name as its soname or was asked for by it, and else
 * searches. An auditor is not told what an object was asked for by, so a file name has to do. If
 * several have it and none came after the needer, it is not known which, and the answer is NULL. */
static pin_object *find_needed(const pin_objects *objects, const pin_object *needer,
                               const char *needed)
{
    const char *name = pin_path_name(needed);
    const uint32_t hash = pin_string_hash(needed), name_hash = pin_string_hash(name);
    pin_object *found = NULL;
    size_t candidates = 0;
    bool past_needer = false;
    for (pin_object *object = objects->first; object; object = object->next) {
        past_needer |= object == needer;
        if ((object->soname_hash != hash && object->name_hash != name_hash) || !object->map ||
            object->space != needer->space)
            continue;
        const bool exact = pin_string_equal(object->tables.soname, needed) ||
                           pin_string_equal(object->path, needed);
        if (exact && !candidates)
            return object;
        if (exact || pin_string_equal(object->name, name))
            found = !candidates++ || past_needer ? object : NULL;
    }
    return found;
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

/* ld.so does not map a file again under a second name, such as conda's liblapack.so.3 for
 * libblas.so.3, and tells an auditor nothing. Such names are links beside the file. */
static bool is_needed_by_link(const pin_objects *objects, const pin_object *root,
                              const pin_object *object)
{
    static char path[PATH_MAX + NAME_MAX + 1];
    if (pin_string_length(object->path) >= PATH_MAX)
        return false;
    pin_string_write(path, object->path);
    for (need at = {.needer = root}; next_need(&at);) {
        const char *name = pin_path_name(at.name);
        if (pin_string_length(name) > NAME_MAX || pin_string_equal(name, object->name) ||
            find_needed(objects, at.needer, at.name))
            continue;
        pin_string_write(path + (object->name - object->path), name);
        if (pin_paths_meet(path, object->path))
            return true;
    }
    return false;
}

const pin_object *pin_objects_find_dependency(const pin_objects *objects, const pin_object *root,
                                              const pin_file *file)
{
    const Lmid_t space = root->space;
    for (const pin_object *object = root; object; object = object->next_dependency)
        if (object->file == file ||
            (object->stand_in && pin_file_is_named(file, object->path, object->tables.soname)))
            return object;
    for (const pin_object *object = objects->first; object; object = object->next)
        if (object->file == file && object->map && object->space == space &&
            is_needed_by_link(objects, root, object))
            return object;
    return NULL;
}

bool pin_objects_await(const pin_objects *objects, const pin_object *root, const pin_file *file)
{
    for (const pin_object *object = objects->first; object; object = object->next)
        if (object->map && object->space == root->space &&
            pin_file_is_named(file, object->path, object->tables.soname))
            return false;
    for (need at = {.needer = root}; next_need(&at);)
        if (pin_file_is_named(file, at.name, NULL))
            return true;
    return false;
}

/* The copy is of the first definition after the program's. */
bool pin_objects_is_copied(const pin_objects *objects, const pin_object *definer,
                           const Elf64_Sym *variable)
{
    const pin_object *program = objects->program;
    if (definer->space != LM_ID_BASE || definer == program || !program->map)
        return false;
    const char *name = definer->tables.strings + variable->st_name;
    const char *version = pin_tables_version(&definer->tables, variable);
    const Elf64_Sym *copy = pin_tables_find(&program->tables, name, version);
    if (!copy)
        copy = pin_tables_find(&program->tables, name, version = NULL);
    if (!copy || !pin_tables_copy(&program->tables, copy))
        return false;
    for (const pin_object *earlier = program->next; earlier != definer; earlier = earlier->next)
        if (earlier->map && earlier->space == LM_ID_BASE &&
            (pin_tables_find(&earlier->tables, name, version) ||
             pin_tables_find(&earlier->tables, name, NULL)))
            return false;
    return true;
}
