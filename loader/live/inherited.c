#include "live/inherited.h"

#include "ldso/dlopen.h"
#include "live/objects.h"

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

void inherited_read_bindings(const slots_memory *layout, const process *model,
                             process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->scope) {
        const live_object *live = (*object)->resident ? live_of(*object) : NULL;
        if (!live || live->from_start || model->memory->failed)
            continue;
        const live_object *first = live;
        while (first->needed_by)
            first = first->needed_by;
        ldso_space *space = live_in_space(model->host, live) ? model->host : plugin->load->space;
        const ldso_load earlier = {.space = space,
                                   .scope =
                                       *ldso_closure(model->world, live_in_space(space, first)),
                                   .deepbind = live_is_deepbound(first),
                                   .by_file = space->by_file};
        ldso_bindings bindings = {0};
        slots_read_bindings(layout, &earlier, live_in_space(space, live), live->file.elf.image.base,
                            &bindings);
        VEC_EACH(binding, &bindings)
            if (leaves_tree(model, plugin->load, binding))
                VEC_PUSH(model->memory, &plugin->bindings, *binding);
    }
}

void inherited_find_rivals(ldso_load *load)
{
    VEC_EACH(object, &load->added)
        VEC_EACH(edge, &(*object)->needs) {
            const char *name = edge->dependency->name;
            if (!edge->object || !edge->object->resident)
                continue;
            const ldso_found own = ldso_search_own(load->space, *object, name);
            const ldso_load *reloaded =
                own.file && !own.file->defect.kind ? ldso_dlopen(load->space, own.path) : NULL;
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
