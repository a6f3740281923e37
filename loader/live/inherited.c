#include "live/inherited.h"

#include "ldso/dlopen.h"
#include "live/objects.h"

static link_object *object_of(const link_space *space, const live_object *object)
{
    const link_file *file = &object->file;
    return map_get(&space->by_file, &file, sizeof file);
}

/* Whether the library leads into another plugin, on a matter of this plugin's. */
static bool leads_astray(const process *whole, const link_load *load, const link_binding *binding)
{
    link_object *landed = binding->landed.object;
    return !link_scope_member(&load->scope, landed->file) &&
           !link_closure_has(whole->world, binding->referrer, landed->file) &&
           (landed->sibling ||
            (link_find(&load->added, &binding->query).object && !process_is_hosts(whole, landed)));
}

void inherited_read_bindings(const slots_memory *layout, const process *whole,
                             process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->scope) {
        const live_object *live = (*object)->resident ? live_of(*object) : NULL;
        if (!live || live->from_start || whole->memory->failed)
            continue;
        const live_object *first = live;
        while (first->needed_by)
            first = first->needed_by;
        link_space *space = object_of(whole->host, live) ? whole->host : plugin->load->space;
        const link_load earlier = {.space = space,
                                   .scope = *link_closure(whole->world, object_of(space, first)),
                                   .deepbind = live_is_deepbound(first),
                                   .by_file = space->by_file};
        link_bindings all = {0};
        slots_read_bindings(layout, &earlier, object_of(space, live), live->file.elf.image.base,
                            &all);
        VEC_EACH(binding, &all)
            if (leads_astray(whole, plugin->load, binding))
                VEC_PUSH(whole->memory, &plugin->bindings, *binding);
    }
}

void inherited_find_rivals(link_load *load)
{
    VEC_EACH(object, &load->added)
        VEC_EACH(edge, &(*object)->needs) {
            const char *name = edge->dependency->name;
            if (!edge->object || !edge->object->resident)
                continue;
            const link_found own = link_search_own(load->space, *object, name);
            const link_load *again =
                own.file && !own.file->problem.fault ? link_open(load->space, own.path) : NULL;
            if (again && again->root != edge->object)
                VEC_PUSH(load->space->world->memory, &load->faults,
                         (link_fault){.kind = LINK_RIVAL,
                                      .requester = *object,
                                      .name = name,
                                      .path = own.path,
                                      .provider = edge->object,
                                      .rival = own.file});
        }
}
