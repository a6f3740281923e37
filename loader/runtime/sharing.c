#include "runtime/sharing.h"

#include "link/search.h"
#include "runtime/proxy.h"

#include <gnu/lib-names.h>
#include <string.h>

typedef VEC(const live_object *) live_list;

/* Its thread-local data cannot be proxied, and some unwinders see only their own namespace. */
static bool is_cxx_runtime(const live_object *library)
{
    static const char *const prefixes[] = {"libstdc++.so.", "libgcc_s.so.", "libc++.so.",
                                           "libc++abi.so.", "libunwind.so.1"};
    for (size_t i = 0; library->elf.soname && i < COUNT_OF(prefixes); i++)
        if (text_starts(library->elf.soname, prefixes[i]))
            return true;
    return false;
}

static bool is_everywhere(const live_object *library)
{
    return *library->path && (proxy_is_standing(library) || text_equal(library->elf.soname, LD_SO));
}

static bool is_asked_for(const load_request *request, const live_object *library)
{
    for (const char *const *name = request->shared_libraries; name && *name; name++)
        if (text_equal(*name, library->elf.soname) || text_equal(*name, path_name(library->path)))
            return true;
    return false;
}

/* mcaload's own use of libelf, and so of libz, must not cost a component its copy of either. */
static bool came_for_mcaload(const live_view *view, const live_object *library)
{
    return !library->from_start && live_came_with(library, live_named(view, "libelf.so.1")) &&
           !live_is_global(view, library);
}

static bool is_listed(const live_list *list, const live_object *object)
{
    VEC_EACH(member, list)
        if (*member == object)
            return true;
    return false;
}

/* Adds to `apart` the loaded libraries that the component may have its own copy of instead. */
static void set_apart(live_model *model, const load_request *request, const link_load *load,
                      live_list *apart)
{
    const live_object *root = model_live(&model->view, load->root);
    if (root)
        VEC_PUSH(model->world.memory, apart, root);
    VEC_EACH(fault, &load->faults) {
        const live_object *rival =
            fault->kind == LINK_RIVAL ? model_live(&model->view, fault->provider) : NULL;
        if (rival && !is_everywhere(rival) && !is_asked_for(request, rival) &&
            (request->isolation == WISH_NAMESPACE || came_for_mcaload(&model->view, rival)))
            VEC_PUSH(model->world.memory, apart, rival);
    }
}

static link_load *open_among_loaded(live_model *model, const load_request *request,
                                    const live_list *apart)
{
    link_space *space = model_new_namespace(model);
    if (!space)
        return NULL;
    VEC_EACH(object, &model->view.objects)
        if (*(*object)->path && !is_listed(apart, *object) &&
            (!is_cxx_runtime(*object) || is_asked_for(request, *object)))
            model_adopt(space, *object);
    if (model->world.memory->failed)
        return NULL;
    link_connect(space);
    return link_open(space, request->path);
}

static void share(live_model *model, shared_libraries *shared, const link_object *object,
                  const char *name, bool indirect)
{
    const live_object *library = model_live(&model->view, object);
    if (!library || is_everywhere(library))
        return;
    if (!name)
        name = library->elf.soname ? library->elf.soname : path_name(library->path);
    VEC_EACH(known, shared)
        if (text_equal(known->name, name))
            return;
    VEC_PUSH(model->world.memory, shared, (shared_library){name, library->path, indirect});
}

static void list_shared(live_model *model, const load_request *request, const link_load *load,
                        shared_libraries *shared)
{
    VEC_EACH(object, &load->added)
        VEC_EACH(edge, &(*object)->needs) {
            const char *name = edge->dependency->name;
            if (edge->object && strchr(name, '$'))
                name = link_search(load->space, *object, name).path;
            share(model, shared, edge->object, name, false);
        }
    link_scope reached = {0};
    VEC_EACH(object, &load->space->objects) {
        const live_object *library = model_live(&model->view, *object);
        const bool asked = library && is_asked_for(request, library);
        if (asked)
            share(model, shared, *object, NULL, false);
        if (library && !is_everywhere(library) && (asked || link_scope_has(&load->scope, *object)))
            VEC_PUSH(model->world.memory, &reached, *object);
    }
    VEC_EACH(object, &reached)
        VEC_EACH(member, link_closure(&model->world, *object))
            share(model, shared, *member, NULL, true);
}

static void add_to_scope(link_load *load, link_object *object)
{
    if (object && !link_scope_has(&load->scope, object))
        VEC_PUSH(load->space->world->memory, &load->scope, object);
}

static void add_shared(live_model *model, link_load *load, const shared_libraries *shared,
                       bool indirect)
{
    VEC_EACH(library, shared)
        if (library->indirect == indirect)
            add_to_scope(load,
                         model_resident(load->space, live_named(&model->view, library->path)));
}

/* The order in which namespace_open() has the loader list them. */
static link_load *arrange(live_model *model, link_load *load, const shared_libraries *shared)
{
    if (!load || !load->root)
        return load;
    const link_scope linked = load->scope;
    load->scope = (link_scope){0};
    add_to_scope(load, load->root);
    VEC_EACH(object, &model->view.objects)
        if (is_everywhere(*object))
            add_to_scope(load, model_resident(load->space, *object));
    add_shared(model, load, shared, false);
    VEC_EACH(edge, &load->root->needs)
        add_to_scope(load, edge->object);
    add_shared(model, load, shared, true);
    VEC_EACH(object, &linked)
        add_to_scope(load, *object);
    return model->world.memory->failed ? NULL : load;
}

link_load *sharing_plan(live_model *model, const load_request *request, shared_libraries *shared)
{
    live_list apart = {0};
    link_load *load;
    size_t before;
    do {
        before = apart.count;
        if (!(load = open_among_loaded(model, request, &apart)))
            return NULL;
        set_apart(model, request, load, &apart);
    } while (apart.count > before);
    list_shared(model, request, load, shared);
    return arrange(model, load, shared);
}

link_load *sharing_recall(live_model *model, const shared_libraries *shared,
                          const live_view *inside)
{
    link_space *space = model_new_namespace(model);
    if (!space || !inside->objects.count)
        return NULL;
    VEC_EACH(object, &inside->objects)
        model_adopt(space, *object);
    VEC_EACH(object, &model->view.objects) {
        bool proxied = is_everywhere(*object);
        VEC_EACH(library, shared)
            proxied |= text_equal(library->path, (*object)->path);
        if (proxied)
            model_adopt(space, *object);
    }
    if (model->world.memory->failed)
        return NULL;
    link_connect(space);
    return arrange(model, link_open(space, inside->objects.items[0]->path), shared);
}
