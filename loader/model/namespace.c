#include "model/namespace.h"

#include "ldso/dlopen.h"
#include "ldso/search.h"
#include "model/runtime.h"

#include <string.h>

bool namespace_needs_c_part(const elf_object *libc, const elf_object *object)
{
    const runtime_part *part = runtime_c_part_of(object);
    return part && part->entwined && !(part->merged && elf_defines_version(libc, "GLIBC_2.34"));
}

static link_object *object_of(const link_space *space, const link_file *file)
{
    return map_get(&space->by_file, &file, sizeof file);
}

/* The host's object that a resident of a namespace stands for, or NULL. */
static link_object *original_of(const process *whole, const link_object *object)
{
    return object && object->resident ? object_of(whole->host, object->file) : NULL;
}

static bool is_everywhere(const process *whole, link_object *original)
{
    const elf_object *elf = &original->file->elf;
    if (runtime_is_c(elf)) {
        const link_object *libc = map_get_string(&whole->host->by_name, "libc.so.6");
        return runtime_is_loader(elf) || (libc && namespace_needs_c_part(&libc->file->elf, elf));
    }
    return original != whole->host->program && runtime_is_sanitizer(elf) &&
           process_is_hosts(whole, original);
}

static bool answers_to(const link_object *library, const char *name)
{
    return text_equal(name, library->file->elf.soname) ||
           text_equal(path_name(name), path_name(library->path)) ||
           is_among(name, &library->file->aliases);
}

static bool is_wanted(const namespace_request *request, const link_object *library)
{
    for (const char *const *name = request->wanted; name && *name; name++)
        if (answers_to(library, *name))
            return true;
    return false;
}

static bool is_proxied(const namespace_content *home, const link_object *library)
{
    for (size_t i = 0; home && i < home->proxied.count; i++)
        if (answers_to(library, home->proxied.items[i]))
            return true;
    return false;
}

/* A new object, since its dependencies are looked for in its own namespace. */
static link_object *adopt(link_space *space, const link_object *original)
{
    link_object *copy = link_adopt(space, original->file, original->path);
    if (!copy)
        return NULL;
    copy->sibling = original->sibling;
    copy->linked = original->linked;
    return copy;
}

static link_space *new_space(const process *whole, const namespace_content *home)
{
    link_space *space = ARENA_NEW(whole->memory, link_space);
    if (space)
        *space = (link_space){.world = whole->world, .program = whole->host->program};
    for (size_t i = 0; space && home && i < home->objects.count; i++)
        adopt(space, home->objects.items[i]);
    return space;
}

/* A namespace has one library of each name. */
static bool has_own_copy(const namespace_content *home, const link_object *library)
{
    const char *soname = library->file->elf.soname;
    for (size_t i = 0; home && soname && i < home->objects.count; i++)
        if (text_equal(home->objects.items[i]->file->elf.soname, soname))
            return true;
    return false;
}

/* The C++ runtime's thread-local data cannot be shared, and some unwinders see only their own
 * namespace. */
static link_space *offer_loaded(const process *whole, const namespace_request *request,
                                const link_scope *apart)
{
    link_space *space = new_space(whole, request->home);
    for (size_t i = 0; space && i < whole->host->objects.count; i++) {
        const link_object *object = whole->host->objects.items[i];
        if (object != whole->host->program && !link_scope_has(apart, object) &&
            !has_own_copy(request->home, object) &&
            (!runtime_is_cxx(&object->file->elf) || is_wanted(request, object) ||
             is_proxied(request->home, object)))
            adopt(space, object);
    }
    if (whole->memory->failed)
        return NULL;
    link_connect(space);
    return space;
}

static link_load *open_among_loaded(process *whole, const namespace_request *request,
                                    const link_scope *apart)
{
    const bool usual = !apart->count && !request->home && !(request->wanted && *request->wanted);
    link_space *space =
        usual && whole->shared ? whole->shared : offer_loaded(whole, request, apart);
    if (usual)
        whole->shared = space;
    return space ? link_open(space, request->path) : NULL;
}

static void set_apart(const process *whole, const namespace_request *request, link_object *original,
                      link_scope *apart)
{
    if (original && !is_everywhere(whole, original) && !is_wanted(request, original) &&
        !is_proxied(request->home, original) && !link_scope_has(apart, original))
        VEC_PUSH(whole->memory, apart, original);
}

/* Adds the loaded libraries of which the plugin is to have its own copy. */
static void find_own_copies(const process *whole, const namespace_request *request,
                            const link_load *load, link_scope *apart)
{
    link_object *root = original_of(whole, load->root);
    if (root)
        VEC_PUSH(whole->memory, apart, root);
    VEC_EACH(fault, &load->faults)
        if (fault->kind == LINK_RIVAL && request->own_copies)
            set_apart(whole, request, original_of(whole, fault->provider), apart);
    VEC_EACH(unwanted, &request->apart)
        VEC_EACH(object, &load->scope) {
            link_object *original = original_of(whole, *object);
            if (original && link_scope_has(link_closure(whole->world, original), *unwanted))
                set_apart(whole, request, original, apart);
        }
}

static void share(const process *whole, namespace_shares *shares, const link_object *object,
                  const char *name, bool indirect)
{
    link_object *library = original_of(whole, object);
    if (!library || is_everywhere(whole, library))
        return;
    if (!name)
        name = library->file->elf.soname ? library->file->elf.soname : path_name(library->path);
    VEC_EACH(known, shares)
        if (text_equal(known->name, name)) {
            known->indirect &= indirect;
            return;
        }
    VEC_PUSH(whole->memory, shares, (namespace_share){name, library->path, indirect});
}

static void list_shares(const process *whole, const namespace_request *request,
                        const link_load *load, namespace_shares *shares)
{
    VEC_EACH(object, &load->added)
        VEC_EACH(edge, &(*object)->needs) {
            const char *name = edge->dependency->name;
            if (edge->object && strchr(name, '$'))
                name = link_search(load->space, *object, name).path;
            share(whole, shares, edge->object, name, *object != load->root);
        }
    link_scope reached = {0};
    VEC_EACH(object, &load->space->objects) {
        const bool wanted = is_wanted(request, *object);
        if (wanted)
            share(whole, shares, *object, NULL, false);
        if (wanted || link_scope_has(&load->scope, *object))
            VEC_PUSH(whole->memory, &reached, *object);
    }
    VEC_EACH(object, &reached) {
        link_object *original = original_of(whole, *object);
        if (original && !is_everywhere(whole, original))
            VEC_EACH(member, link_closure(whole->world, *object))
                share(whole, shares, *member, NULL, true);
    }
}

static void add_to_scope(link_load *load, link_object *object)
{
    if (object && !link_scope_has(&load->scope, object))
        VEC_PUSH(load->space->world->memory, &load->scope, object);
}

static void add_shares(link_load *load, const namespace_shares *shares, bool indirect)
{
    VEC_EACH(library, shares)
        if (library->indirect == indirect)
            add_to_scope(load, map_get_string(&load->space->by_name, library->path));
}

static void add_everywhere(const process *whole, link_load *load)
{
    VEC_EACH(object, &whole->host->objects)
        if (is_everywhere(whole, *object))
            add_to_scope(load, object_of(load->space, (*object)->file));
}

/* The order in which the loader has ld.so list them. */
static void add_tree(const process *whole, link_load *load, link_object *root,
                     const namespace_shares *shares)
{
    add_to_scope(load, root);
    add_everywhere(whole, load);
    add_shares(load, shares, false);
    VEC_EACH(edge, &root->needs)
        add_to_scope(load, edge->object);
    add_shares(load, shares, true);
    VEC_EACH(object, link_closure(whole->world, root))
        add_to_scope(load, *object);
}

/* The load's scope is made to start with the namespace's global one. */
static link_load *arrange(const process *whole, const namespace_content *home, link_load *load,
                          const namespace_shares *shares)
{
    if (!load || !load->root)
        return load;
    load->scope = (link_scope){0};
    if (home && home->founders && home->objects.count)
        add_tree(whole, load, load->space->objects.items[0], home->founders);
    else if (home)
        add_everywhere(whole, load);
    add_tree(whole, load, load->root, shares);
    return whole->memory->failed ? NULL : load;
}

link_load *namespace_predict(process *whole, const namespace_request *request,
                             namespace_shares *shares)
{
    link_scope apart = {0};
    link_load *load;
    size_t before;
    do {
        before = apart.count;
        if (!(load = open_among_loaded(whole, request, &apart)))
            return NULL;
        find_own_copies(whole, request, load, &apart);
    } while (apart.count > before);
    *shares = (namespace_shares){0};
    list_shares(whole, request, load, shares);
    return arrange(whole, request->home, load, shares);
}

link_load *namespace_recall(process *whole, const namespace_content *home, const char *path,
                            const namespace_shares *shares)
{
    link_space *space = new_space(whole, home);
    if (!space)
        return NULL;
    VEC_EACH(object, &whole->host->objects)
        if (is_everywhere(whole, *object) || is_proxied(home, *object))
            adopt(space, *object);
    if (whole->memory->failed)
        return NULL;
    link_connect(space);
    return arrange(whole, home, link_open(space, path), shares);
}

static bool is_shared_sanitizer(const link_object *object)
{
    return object && object->resident && runtime_is_sanitizer(&object->file->elf);
}

bool namespace_leaves_to_sanitizer(const process *whole, const link_binding *binding,
                                   link_definition meant)
{
    if (binding->landed.object)
        return is_shared_sanitizer(meant.object) || is_shared_sanitizer(binding->landed.object);
    if (runtime_is_sanitizer_name(binding->query.name))
        VEC_EACH(object, &whole->host->objects)
            if (is_shared_sanitizer(*object))
                return true;
    return false;
}
