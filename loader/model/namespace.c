#include "model/namespace.h"

#include "ldso/dlopen.h"
#include "model/runtime.h"

bool namespace_needs_c_part(const elf_object *libc, const elf_object *object)
{
    const runtime_part *part = runtime_c_part_of(object);
    return part && part->entwined && !(part->merged && elf_defines_version(libc, "GLIBC_2.34"));
}

static ldso_object *object_of(const ldso_space *space, const ldso_file *file)
{
    return map_get(&space->by_file, &file, sizeof file);
}

/* Returns the host's object that a resident of a namespace stands for, or NULL. */
static ldso_object *original_of(const process *model, const ldso_object *object)
{
    return object && object->resident ? object_of(model->host, object->file) : NULL;
}

static bool is_always_shared(const process *model, ldso_object *original)
{
    const elf_object *elf = &original->file->elf;
    if (runtime_is_c(elf)) {
        const ldso_object *libc = map_get_string(&model->host->by_name, "libc.so.6");
        return runtime_is_loader(elf) || (libc && namespace_needs_c_part(&libc->file->elf, elf));
    }
    return original != model->host->program && runtime_is_sanitizer(elf) &&
           process_is_hosts(model, original);
}

static bool answers_to(const ldso_object *library, const char *name)
{
    return text_equal(name, library->file->elf.soname) ||
           text_equal(path_name(name), path_name(library->path)) ||
           is_among(name, &library->file->aliases);
}

static bool is_wanted(const namespace_request *request, const ldso_object *library)
{
    for (const char *const *name = request->wanted; name && *name; name++)
        if (answers_to(library, *name))
            return true;
    return false;
}

static bool is_proxied(const namespace_content *home, const ldso_object *library)
{
    for (size_t i = 0; home && i < home->proxied.count; i++)
        if (answers_to(library, home->proxied.items[i]))
            return true;
    return false;
}

/* Adds a copy of the object, since its dependencies are looked for in its own namespace. */
static void adopt(ldso_space *space, const ldso_object *original)
{
    ldso_object *copy = ldso_adopt(space, original->file, original->path);
    if (!copy)
        return;
    copy->sibling = original->sibling;
    copy->linked = original->linked;
}

static ldso_space *new_space(const process *model, const namespace_content *home)
{
    ldso_space *space = ARENA_NEW(model->memory, ldso_space);
    if (space)
        *space = (ldso_space){.world = model->world, .program = model->host->program};
    for (size_t i = 0; space && home && i < home->objects.count; i++)
        adopt(space, home->objects.items[i]);
    return space;
}

/* A namespace has one library of each name. */
static bool has_own_copy(const namespace_content *home, const ldso_object *library)
{
    const char *soname = library->file->elf.soname;
    for (size_t i = 0; home && soname && i < home->objects.count; i++)
        if (text_equal(home->objects.items[i]->file->elf.soname, soname))
            return true;
    return false;
}

/* Returns a namespace with every library of the host that may be shared. The C++ runtime is left
 * out: its thread-local data cannot be shared, and some unwinders see only their own namespace. */
static ldso_space *shareable_space(const process *model, const namespace_request *request,
                                   const ldso_scope *apart)
{
    ldso_space *space = new_space(model, request->home);
    for (size_t i = 0; space && i < model->host->objects.count; i++) {
        const ldso_object *object = model->host->objects.items[i];
        if (object != model->host->program && !ldso_scope_has(apart, object) &&
            !has_own_copy(request->home, object) &&
            (!runtime_is_cxx(&object->file->elf) || is_wanted(request, object) ||
             is_proxied(request->home, object)))
            adopt(space, object);
    }
    if (model->memory->failed)
        return NULL;
    ldso_connect(space);
    return space;
}

static ldso_load *open_among_loaded(process *model, const namespace_request *request,
                                    const ldso_scope *apart)
{
    const bool usual = !apart->count && !request->home && !(request->wanted && *request->wanted);
    ldso_space *space =
        usual && model->shared ? model->shared : shareable_space(model, request, apart);
    if (usual)
        model->shared = space;
    return space ? ldso_dlopen(space, request->path) : NULL;
}

static void set_apart(const process *model, const namespace_request *request, ldso_object *original,
                      ldso_scope *apart)
{
    if (original && !is_always_shared(model, original) && !is_wanted(request, original) &&
        !is_proxied(request->home, original) && !ldso_scope_has(apart, original))
        VEC_PUSH(model->memory, apart, original);
}

/* Adds the loaded libraries of which the plugin is to have its own copy. */
static void find_own_copies(const process *model, const namespace_request *request,
                            const ldso_load *load, ldso_scope *apart)
{
    ldso_object *root = original_of(model, load->root);
    if (root)
        VEC_PUSH(model->memory, apart, root);
    VEC_EACH(fault, &load->faults)
        if (fault->kind == LDSO_RIVAL && request->own_copies)
            set_apart(model, request, original_of(model, fault->provider), apart);
    VEC_EACH(unwanted, &request->apart)
        VEC_EACH(object, &load->scope) {
            ldso_object *original = original_of(model, *object);
            if (original && ldso_scope_has(ldso_closure(model->world, original), *unwanted))
                set_apart(model, request, original, apart);
        }
}

static void share(const process *model, namespace_shares *shares, const ldso_object *object,
                  const char *name, bool indirect)
{
    ldso_object *library = original_of(model, object);
    if (!library || is_always_shared(model, library))
        return;
    if (!name)
        name = library->file->elf.soname ? library->file->elf.soname : path_name(library->path);
    VEC_EACH(listed, shares)
        if (text_equal(listed->name, name)) {
            listed->indirect &= indirect;
            return;
        }
    VEC_PUSH(model->memory, shares, (namespace_share){name, library->path, indirect});
}

static void list_shares(const process *model, const namespace_request *request,
                        const ldso_load *load, namespace_shares *shares)
{
    VEC_EACH(object, &load->added)
        VEC_EACH(edge, &(*object)->needs) {
            const char *name = edge->dependency->name;
            if (edge->object && strchr(name, '$'))
                name = ldso_search(load->space, *object, name).path;
            share(model, shares, edge->object, name, *object != load->root);
        }
    ldso_scope reached = {0};
    VEC_EACH(object, &load->space->objects) {
        const bool wanted = is_wanted(request, *object);
        if (wanted)
            share(model, shares, *object, NULL, false);
        if (wanted || ldso_scope_has(&load->scope, *object))
            VEC_PUSH(model->memory, &reached, *object);
    }
    VEC_EACH(object, &reached) {
        ldso_object *original = original_of(model, *object);
        if (original && !is_always_shared(model, original))
            VEC_EACH(member, ldso_closure(model->world, *object))
                share(model, shares, *member, NULL, true);
    }
}

static void add_to_scope(ldso_load *load, ldso_object *object)
{
    if (object && !ldso_scope_has(&load->scope, object))
        VEC_PUSH(load->space->world->memory, &load->scope, object);
}

static void add_shares(ldso_load *load, const namespace_shares *shares, bool indirect)
{
    VEC_EACH(library, shares)
        if (library->indirect == indirect)
            add_to_scope(load, map_get_string(&load->space->by_name, library->path));
}

static void add_always_shared(const process *model, ldso_load *load)
{
    VEC_EACH(object, &model->host->objects)
        if (is_always_shared(model, *object))
            add_to_scope(load, object_of(load->space, (*object)->file));
}

/* Adds the root's tree to the scope, in the order that a real namespace gives it. */
static void add_tree(const process *model, ldso_load *load, ldso_object *root,
                     const namespace_shares *shares)
{
    add_to_scope(load, root);
    add_always_shared(model, load);
    add_shares(load, shares, false);
    VEC_EACH(edge, &root->needs)
        add_to_scope(load, edge->object);
    add_shares(load, shares, true);
    VEC_EACH(object, ldso_closure(model->world, root))
        add_to_scope(load, *object);
}

/* Rebuilds the load's scope, so that it starts with the namespace's global one. */
static ldso_load *rebuild_scope(const process *model, const namespace_content *home,
                                ldso_load *load, const namespace_shares *shares)
{
    if (!load || !load->root)
        return load;
    load->scope = (ldso_scope){0};
    if (home && home->global_shares && home->objects.count)
        add_tree(model, load, load->space->objects.items[0], home->global_shares);
    else if (home)
        add_always_shared(model, load);
    add_tree(model, load, load->root, shares);
    return model->memory->failed ? NULL : load;
}

ldso_load *namespace_predict(process *model, const namespace_request *request,
                             namespace_shares *shares)
{
    ldso_scope apart = {0};
    ldso_load *load;
    size_t before;
    do {
        before = apart.count;
        if (!(load = open_among_loaded(model, request, &apart)))
            return NULL;
        find_own_copies(model, request, load, &apart);
    } while (apart.count > before);
    *shares = (namespace_shares){0};
    list_shares(model, request, load, shares);
    return rebuild_scope(model, request->home, load, shares);
}

ldso_load *namespace_recall(process *model, const namespace_content *home, const char *path,
                            const namespace_shares *shares)
{
    ldso_space *space = new_space(model, home);
    if (!space)
        return NULL;
    VEC_EACH(object, &model->host->objects)
        if (is_always_shared(model, *object) || is_proxied(home, *object))
            adopt(space, *object);
    if (model->memory->failed)
        return NULL;
    ldso_connect(space);
    return rebuild_scope(model, home, ldso_dlopen(space, path), shares);
}

static bool is_shared_sanitizer(const ldso_object *object)
{
    return object && object->resident && runtime_is_sanitizer(&object->file->elf);
}

bool namespace_leaves_to_sanitizer(const process *model, const ldso_binding *binding,
                                   ldso_definition meant)
{
    if (binding->landed.object)
        return is_shared_sanitizer(meant.object) || is_shared_sanitizer(binding->landed.object);
    if (runtime_is_sanitizer_name(binding->query.name))
        VEC_EACH(object, &model->host->objects)
            if (is_shared_sanitizer(*object))
                return true;
    return false;
}
