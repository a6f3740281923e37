#include "live/plugin.h"

#include "ldso/dlopen.h"
#include "live/inherited.h"
#include "live/observe.h"
#include "live/widen.h"

static process_plugin *add_predicted(self_model *self, process *model, const char *path,
                                     ldso_load *load)
{
    process_plugin *plugin = process_add_plugin(model, path, load);
    if (plugin && process_can_load(plugin))
        inherited_read_bindings(&self->view, self_layout(self), model, plugin);
    return plugin;
}

/* Makes loaded objects the load's own, as they were before it. That holds even for one that has
 * made itself global since. */
static process_plugin *add_observed(self_model *self, process *model, ldso_load *load,
                                    const ldso_scope *own, const slots_memory *layout)
{
    load->added = *own;
    load->deepbind = live_of(load->root) && live_is_deepbound(live_of(load->root));
    VEC_EACH(object, own) {
        (*object)->resident = false;
        map_put(model->memory, &load->by_file, &(*object)->file, sizeof(*object)->file, *object);
    }
    VEC_EACH(object, own)
        VEC_EACH(edge, &(*object)->needs)
            if (edge->object && !edge->object->resident && !edge->object->loader &&
                edge->object != load->root)
                edge->object->loader = *object;
    process_plugin *plugin = process_add_plugin(model, load->root->path, load);
    if (!plugin)
        return NULL;
    plugin->observed = true;
    self->checked = 0;
    const ldso_load *predicted =
        self->has_same_scope && observe_is_as_predicted(load, self->load) ? self->load : NULL;
    plugin->bindings = observe_bindings(layout, load, predicted, &self->checked);
    if (!predicted)
        inherited_read_bindings(&self->view, layout, model, plugin);
    return plugin;
}

static ldso_scope find_own(const self_model *self, const ldso_load *load, const string_vec *first)
{
    ldso_scope own = {0};
    VEC_EACH(object, &load->scope) {
        bool ours = live_came_with(live_of(*object), live_of(load->root));
        VEC_EACH(path, first)
            ours |= live_came_with(live_of(*object), live_named(&self->view, *path));
        if (ours)
            VEC_PUSH(self->world.memory, &own, *object);
    }
    return own;
}

process_plugin *self_observe(self_model *self, process *model, const live_object *root,
                             const string_vec *first)
{
    /* A lazy call can only be predicted, and needs no second prediction in the same scopes. */
    self->has_same_scope = !first->count && self->global_count &&
                           self->global_count == self->view.source.table->global_count;
    ldso_load *load;
    do {
        if (!self_describe(self, self_main(self), MCALOAD_MODE_LOCAL, model))
            return NULL;
        load = ldso_dlopen(model->host, root->file.path);
    } while (self_widen_for(self, load, root->path, NULL));
    if (!load || !load->root)
        return NULL;
    self->main = NULL; /* observing changes its objects */
    const ldso_scope own = find_own(self, load, first);
    /* Thread-local references are only predicted, and `load` is not the scope that `first` had. */
    slots_memory layout = *self_layout(self);
    layout.thorough = !first->count;
    return add_observed(self, model, load, &own, &layout);
}

process_plugin *self_observe_inside(self_model *self, process *model, const live_object *root,
                                    const namespace_shares *shares)
{
    ldso_load *load;
    do {
        if (!self_describe(self, self_main(self), MCALOAD_MODE_NAMESPACE, model))
            return NULL;
        load = namespace_recall(model, &self->home, root->path, shares);
    } while (self_widen_for(self, load, root->path, NULL));
    if (!load || !load->root)
        return NULL;
    /* List every object inside, so that a slot that leads to one is not taken for a proxy's. */
    VEC_EACH(live, &self->inside.objects) {
        const ldso_file *file = &(*live)->file;
        map_put(model->memory, &load->by_file, &file, sizeof file,
                live_in_space(load->space, *live));
    }
    const ldso_scope own = find_own(self, load, &(string_vec){0});
    return add_observed(self, model, load, &own, self_layout(self));
}

/* A file that is loaded has its references read only here, for the rule about unique objects. */
static process_plugin *observe_loaded(self_model *self, process *model, const live_object *root)
{
    VEC_EACH(object, &self->view.objects) {
        ldso_file *file = &(*object)->file;
        elf_defect defect;
        if (live_came_with(*object, root))
            (void)elf_read_references(self->world.memory, &file->elf, &file->references, &defect);
    }
    return self_observe(self, model, root, &(string_vec){0});
}

process_plugin *self_predict(self_model *self, process *model, const char *path)
{
    ldso_load *load = model->host == self->main ? self_widen_for_file(self, path)
                                                : ldso_dlopen(model->host, path);
    const live_object *loaded = load ? live_of(load->root) : NULL;
    const size_t global_count =
        load && load == self->load ? self->view.source.table->global_count : 0;
    self->global_count = 0;
    if (global_count)
        observe_prepare(load);
    process_plugin *plugin =
        loaded ? observe_loaded(self, model, loaded) : add_predicted(self, model, path, load);
    self->global_count = global_count;
    return plugin;
}

/* Describes the process as it will be once these libraries are opened. */
static bool describe_after(self_model *self, process *model, const string_vec *first)
{
    ldso_space *host = first->count ? self_copy_main(self) : self_main(self);
    for (size_t i = 0; host && i < first->count; i++) {
        ldso_load *load = ldso_dlopen(host, first->items[i]);
        if (!load)
            return false;
        ldso_commit(load, false);
    }
    return self_describe(self, host, MCALOAD_MODE_NAMESPACE, model) && !self->world.memory->failed;
}

process_plugin *self_predict_namespace(self_model *self, process *model,
                                       const namespace_request *request, namespace_shares *shares)
{
    namespace_request current = *request;
    ldso_load *load;
    do {
        if (!describe_after(self, model, &request->first))
            return NULL;
        /* Each model has objects of its own. */
        current.apart = (ldso_scope){0};
        VEC_EACH(object, &request->apart)
            VEC_PUSH(model->memory, &current.apart, live_in_space(model->host, live_of(*object)));
        load = namespace_predict(model, &current, shares);
    } while (self_widen_for(self, load, request->path, shares));
    return add_predicted(self, model, request->path, load);
}
