#include "audit/pin/objects.h"

#include "audit/client.h"
#include "audit/kernel.h"
#include "audit/pin/disk.h"
#include "audit/pin/message.h"
#include "audit/pin/variables.h"
#include "audit/start.h"

#include <errno.h>
#include <linux/limits.h>

/* Returns NULL, or why the file cannot be read. The program's path may be that of its script. */
static const char *digest_file(const pin_object *object, pin_identity *identity)
{
    const bool is_running = !*object->map->l_name && !at_start->loader_is_command;
    const layout_body *body = map_body(object->map);
    const Elf64_Phdr *segments = (const Elf64_Phdr *)body->segments;
    const size_t count = segments ? body->segment_count : 0;
    int failure =
        is_running ? pin_disk_digest("/proc/self/exe", segments, count, identity) : ENOENT;
    if (failure == ENOENT)
        failure = pin_disk_digest(object->path, segments, count, identity);
    return !failure ? NULL : failure == ENODATA ? "it is cut short" : pin_message_cause(failure);
}

static bool has_digest(const pin_file *file)
{
    return string_after(file->identity, "digest:");
}

/* A build keeps its soname wherever it is copied. A file with none is recognised by its symbols. */
static bool may_have_listed_digest(const pin_set *set, const pin_object *object)
{
    const dynamic_tables *tables = &object->tables;
    for (const pin_file *file = set->files; file < set->files + set->file_count; file++) {
        const pin_entry *pin = tables->soname ? NULL : file->incoming;
        if (has_digest(file) &&
            (pin_object_is_named(object, file) ||
             (file->verbs && pin_file_is_suggested(file, object->path)) ||
             (pin && tables_find(tables, pin->symbol, pin->definition_version))))
            return true;
    }
    for (size_t i = 0; !tables->soname && i < tables_reference_count(tables); i++) {
        const char *name = tables->strings + tables_reference(tables, i)->st_name;
        for (const pin_entry *pin = NULL; (pin = pin_set_next(set, name, pin));)
            if (has_digest(pin->referrer))
                return true;
    }
    return false;
}

static bool has_code(audit_map *map)
{
    for (const Elf64_Phdr *load = NULL; (load = map_segment(map, PT_LOAD, load));)
        if (load->p_flags & PF_X)
            return true;
    return false;
}

/* Sets the object's `file`, `is_namesake`, `unreadable` and `is_proxy`. Its file is read only if it
 * has no build id, and could be one that the pins know by a digest. */
static void identify(const pin_set *set, pin_object *object)
{
    pin_identity identity;
    if (pin_identity_of_build(map_find_note(object->map, NT_GNU_BUILD_ID), &identity) ||
        (set->has_digests && may_have_listed_digest(set, object) &&
         !(object->unreadable = digest_file(object, &identity))))
        object->file = pin_set_match(set, object->path, object->tables.soname, identity.text);
    if (object->file)
        return;
    object->is_proxy = object->space != LM_ID_BASE && !has_code(object->map);
    for (size_t i = 0; i < set->file_count && !object->is_proxy; i++)
        object->is_namesake |= set->files[i].first && pin_object_is_named(object, &set->files[i]);
}

/* Takes a closed object off the list, or else allocates one. */
static pin_object *take_unused_object(pin_process *process)
{
    for (pin_object **link = &process->objects; *link; link = &(*link)->next) {
        pin_object *closed = *link;
        if (!closed->map) {
            *link = closed->next;
            return closed;
        }
    }
    return kernel_allocate(sizeof(pin_object));
}

const pin_object *pin_objects_add(pin_process *process, audit_map *map, Lmid_t space,
                                  const char *path)
{
    pin_object *object = take_unused_object(process);
    if (!object)
        return NULL;
    const pin_sites room = {object->sites.items, 0, object->sites.capacity};
    *object = (pin_object){.map = map,
                           .space = space,
                           .path = path,
                           .tables = tables_read(map),
                           .is_start_up = !audit_is_running(),
                           .loading = true,
                           .sites = room};
    object->soname_hash = object->tables.soname ? string_hash(object->tables.soname) : 0;
    pin_object **end = &process->objects;
    while (*end)
        end = &(*end)->next;
    *end = object;
    identify(&process->set, object);
    return object;
}

pin_object *pin_objects_find(const pin_process *process, audit_map *map)
{
    pin_object *object = process->objects;
    while (object && object->map != map)
        object = object->next;
    return map ? object : NULL;
}

bool pin_object_is_named(const pin_object *object, const pin_file *file)
{
    return pin_file_is_named(file, object->path, object->tables.soname) ||
           pin_file_is_named(file, map_first_name(object->map), NULL);
}

/* Returns the first object with the name as its soname, or else asked for by it, as ld.so does. */
static pin_object *find_needed(const pin_process *process, const pin_object *needer,
                               const char *needed)
{
    const uint32_t hash = string_hash(needed);
    for (pin_object *object = process->objects; object; object = object->next)
        if (object->soname_hash == hash && object->map && object->space == needer->space &&
            string_equal(object->tables.soname, needed))
            return object;
    /* ld.so has replaced a token such as $ORIGIN before it asks. */
    const char *name = *needed == '$' ? string_file_name(needed) : NULL;
    for (pin_object *object = process->objects; object; object = object->next)
        if (object->map && object->space == needer->space &&
            (map_answers_to(object->map, needed) ||
             string_equal(name, string_file_name(object->path))))
            return object;
    return NULL;
}

/* An iterator over the names that a chain of objects needs. Start with only `needer` set. */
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

void pin_objects_chain_dependencies(pin_process *process, pin_object *root)
{
    pin_object *last = root;
    root->visit = ++process->visits;
    root->next_dependency = NULL;
    for (need at = {.needer = root}; next_need(&at);) {
        pin_object *needed = find_needed(process, at.needer, at.name);
        if (!needed || needed->visit == process->visits)
            continue;
        needed->visit = process->visits;
        needed->next_dependency = NULL;
        last = last->next_dependency = needed;
    }
}

/* Whether the tree needs `object` under the name of a link beside it, as conda's liblapack.so.3 is
 * for libblas.so.3. ld.so does not map such a file again, and calls no hook on finding it. A copy
 * passes for a link too, but only until ld.so has mapped it and it is found by its name. */
static bool is_needed_by_link(const pin_process *process, const pin_object *root,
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
            find_needed(process, at.needer, at.name))
            continue;
        string_write(path + (own_name - object->path), name);
        if (pin_disk_starts_alike(path, object->path))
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

const pin_object *pin_objects_find_dependency(const pin_process *process, const pin_object *root,
                                              const pin_file *file)
{
    const Lmid_t space = root->space;
    for (const pin_object *object = root; object; object = object->next_dependency)
        if (is_build(object, file) || (object->is_proxy && pin_object_is_named(object, file)))
            return object;
    for (const pin_object *object = process->objects; object; object = object->next)
        if (object->map && is_build(object, file) && object->space == space &&
            is_needed_by_link(process, root, object))
            return object;
    return NULL;
}

bool pin_objects_lack_dependency(const pin_process *process, const pin_object *root,
                                 const pin_file *file)
{
    for (need at = {.needer = root}; next_need(&at);)
        if (pin_file_is_named(file, at.name, NULL) && !find_needed(process, at.needer, at.name))
            return true;
    return false;
}

/* A copy relocation is of the first definition after the program's. */
bool pin_objects_is_copied(const pin_process *process, const pin_object *definer,
                           const Elf64_Sym *variable)
{
    const pin_object *program = process->objects;
    if (definer->space != LM_ID_BASE || definer == program)
        return false;
    const char *name = definer->tables.strings + variable->st_name;
    const char *version = tables_version(&definer->tables, variable);
    const Elf64_Sym *copy = tables_find(&program->tables, name, version);
    if (!copy)
        copy = tables_find(&program->tables, name, version = NULL);
    if (!copy)
        return false;
    if (!tables_has_copy(&program->tables, copy))
        return definer->is_start_up && pin_is_copy(name, copy, variable);
    for (const pin_object *earlier = program->next; earlier != definer; earlier = earlier->next)
        if (earlier->map && earlier->space == LM_ID_BASE &&
            (tables_find(&earlier->tables, name, version) ||
             tables_find(&earlier->tables, name, NULL)))
            return false;
    return true;
}
