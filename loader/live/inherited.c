#include "live/inherited.h"

#include "ldso/dlopen.h"
#include "live/far_slots.h"
#include "live/global.h"

/* Returns whether the binding leaves the plugin's tree, for a sibling or past the plugin's own
 * definition into an object that is not the host's. */
static bool leaves_tree(const process *model, const ldso_load *load, const ldso_binding *binding)
{
    ldso_object *landed = binding->landed.object;
    return !ldso_scope_member(&load->scope, landed->file) &&
           !ldso_closure_has(model->world, binding->referrer, landed->file) &&
           (landed->sibling ||
            (ldso_find(&load->added, &binding->query).object && !process_is_hosts(model, landed)));
}

/* Returns the dlopen that brought the library. */
static ldso_load recall_load(ldso_space *space, const live_object *library)
{
    while (library->needed_by)
        library = library->needed_by;
    return (ldso_load){.space = space,
                       .scope = *ldso_closure(space->world, live_in_space(space, library)),
                       .deepbind = live_is_deepbound(library),
                       .by_file = space->by_file};
}

static bool is_stranger(const process *model, const ldso_load *load, ldso_object *object)
{
    return object && !ldso_closure_has(model->world, load->root, object->file) &&
           !process_is_hosts(model, object);
}

/* Returns whether a lookup of the earlier load could land outside both the tree and the host. */
static bool may_meet_stranger(const live_view *view, const process *model, const ldso_load *load,
                              const ldso_load *earlier)
{
    VEC_EACH(object, &earlier->scope)
        if (is_stranger(model, load, *object))
            return true;
    VEC_EACH(live, &view->may_be_global)
        if (!(*live)->from_start && is_stranger(model, load, live_in_space(model->host, *live)) &&
            global_has(view, *live))
            return true;
    return false;
}

static void read_library(const live_view *view, const slots_memory *layout, const process *model,
                         process_plugin *plugin, const live_object *live)
{
    const bool in_main = live_in_space(model->host, live);
    ldso_space *space = in_main ? model->host : plugin->load->space;
    ldso_object *library = live_in_space(space, live);
    far_walk walk = far_slots_of(view, layout, model->world, library);
    if (!walk.count)
        return;
    const ldso_load earlier = recall_load(space, live);
    if (walk.count > walk.bound && in_main && !model->world->pins &&
        !may_meet_stranger(view, model, plugin->load, &earlier))
        walk.count = walk.bound;
    ldso_bindings bindings = {0};
    for (slots_entry slot; far_slots_next(&walk, &slot);) {
        const slots_mapping *holder = slot.unbound ? NULL : slots_find(layout, slot.address);
        if (!holder || !in_main ||
            !ldso_closure_has(model->world, plugin->load->root, holder->file))
            slots_add_binding(layout, &earlier, library, &slot, &bindings);
    }
    VEC_EACH(binding, &bindings)
        if (leaves_tree(model, plugin->load, binding))
            VEC_PUSH(model->memory, &plugin->bindings, *binding);
}

void inherited_read_bindings(const live_view *view, const slots_memory *layout,
                             const process *model, process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->scope) {
        const live_object *live = (*object)->resident ? live_of(*object) : NULL;
        if (live && !live->from_start && !model->memory->failed)
            read_library(view, layout, model, plugin, live);
    }
}

void inherited_find_rivals(ldso_load *load)
{
    VEC_EACH(object, &load->added)
        VEC_EACH(edge, &(*object)->needs) {
            const char *name = edge->dependency->name;
            if (!edge->object || !edge->object->resident)
                continue;
            const ldso_found own = ldso_search_own(load->space, *object, name, edge->object);
            const ldso_load *reloaded =
                own.file && own.file != edge->object->file && !own.file->defect.kind
                    ? ldso_dlopen(load->space, own.path)
                    : NULL;
            if (reloaded && reloaded->root != edge->object)
                VEC_PUSH(load->space->world->memory, &load->faults,
                         (ldso_fault){.kind = LDSO_RIVAL,
                                      .requester = *object,
                                      .name = name,
                                      .path = own.path,
                                      .provider = edge->object,
                                      .rival = own.file});
        }
}
