#include "process/self.h"

#include "link/open.h"
#include "link/pins.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef struct live_space {
    link_space space; /* first, so that the oracle can get from it to the view */
    const live_view *view;
} live_space;

static const live_view *view_of(const link_space *space)
{
    return ((const live_space *)space)->view;
}

static link_object *object_of(const link_space *space, const live_object *object)
{
    const link_file *file = object ? &object->file : NULL;
    return map_get(&space->by_file, &file, sizeof file);
}

const live_object *self_live_of(const link_object *object)
{
    return object && object->file->elf.image.loaded ? (const live_object *)object->file : NULL;
}

static link_definition find_global(const link_space *space, const elf_query *query)
{
    link_object *definer = object_of(space, live_global(view_of(space), query));
    return (link_definition){definer, definer ? elf_lookup(&definer->file->elf, query) : NULL};
}

static bool is_global(const link_space *space, link_object *object)
{
    const live_object *live = self_live_of(object);
    return live && live_is_global(view_of(space), live);
}

/* When ld.so is run as a command, the kernel takes it for the program. */
static const char *program_path(arena *memory)
{
    char path[PATH_MAX];
    const ssize_t length = getauxval(AT_BASE) ? readlink("/proc/self/exe", path, sizeof path) : -1;
    return length > 0 ? text_slice(memory, path, (size_t)length) : program_invocation_name;
}

/* ld.so read LD_LIBRARY_PATH when the process started, and setenv has no effect on it. */
static const char *first_library_path(arena *memory)
{
    static const char prefix[] = "LD_LIBRARY_PATH=";
    if (getauxval(AT_SECURE))
        return NULL;
    const int descriptor = open("/proc/self/environ", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return getenv("LD_LIBRARY_PATH");
    text all = {.memory = memory};
    char piece[4096];
    for (ssize_t got; (got = read(descriptor, piece, sizeof piece)) > 0;)
        text_append(&all, piece, (size_t)got);
    close(descriptor);
    const char *found = NULL, *entries = text_string(&all);
    for (size_t at = 0; at < all.length; at += strlen(entries + at) + 1)
        if (text_starts(entries + at, prefix))
            found = entries + at + strlen(prefix);
    return found;
}

static void enrol(self_model *self, const live_view *view)
{
    VEC_EACH(object, &view->objects) {
        link_file *file = &(*object)->file;
        file->number = self->world.files.count;
        file->path = *file->path ? file->path : self->program_path;
        VEC_PUSH(self->world.memory, &self->world.files, file);
    }
}

link_space *self_copy_main(self_model *self)
{
    static const link_oracle oracle = {find_global, is_global};
    live_space *copy = ARENA_NEW(self->world.memory, live_space);
    if (!copy)
        return NULL;
    *copy = (live_space){{.world = &self->world, .oracle = &oracle}, &self->view};
    link_space *space = &copy->space;
    VEC_EACH(slot, &self->view.objects) {
        live_object *live = *slot;
        link_object *object = link_adopt(space, &live->file, live->file.path);
        if (object)
            object->sibling = !live->from_start && self->is_sibling(live->file.elf.dynamic);
        if (!*live->path)
            space->program = object;
    }
    if (self->world.memory->failed)
        return NULL;
    link_connect(space);
    return space;
}

bool self_refresh(self_model *self)
{
    arena *memory = self->world.memory;
    live_view older = self->view;
    self->view = live_view_main(memory);
    live_view_close(&older);
    self->layout = (slots_memory){0};
    enrol(self, &self->view);
    self->main = memory->failed ? NULL : self_copy_main(self);
    const live_object *loader = live_named(&self->view, LD_SO);
    self->world.loader = loader ? &loader->file : NULL;
    return !memory->failed;
}

bool self_open(arena *memory, self_is_sibling_fn *is_sibling, self_model *self)
{
    *self = (self_model){.world = {.memory = memory,
                                   .machine = elf_machine_native(),
                                   .library_path = first_library_path(memory),
                                   .tunables = secure_getenv("GLIBC_TUNABLES")},
                         .program_path = program_path(memory),
                         .is_sibling = is_sibling};
    self->world.pins =
        link_pins_in_force(memory, secure_getenv("LD_AUDIT"), secure_getenv(PIN_VARIABLE));
    return self_refresh(self);
}

void self_close(self_model *self)
{
    live_view_close(&self->view);
}

process self_describe(self_model *self, link_space *host, mcaload_mode mode)
{
    process whole = {.memory = self->world.memory,
                     .world = &self->world,
                     .host = host,
                     .mode = mode,
                     .habits = {.keeps_no_order = true}};
    if (host->program && VEC_PUSH(whole.memory, &whole.host_roots, host->objects.items[0]))
        whole.program = host->objects.items[0];
    return whole;
}

const slots_memory *self_layout(self_model *self)
{
    if (!self->layout.read)
        live_place(&self->view, &self->layout);
    return &self->layout;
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

/* A library is relocated once, in the scope of whoever brought it, so it may go on calling them. */
static void read_inherited(self_model *self, const process *whole, process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->scope) {
        const live_object *live = (*object)->resident ? self_live_of(*object) : NULL;
        if (!live || live->from_start)
            continue;
        const live_object *first = live;
        while (first->needed_by)
            first = first->needed_by;
        const link_load earlier = {.space = whole->host,
                                   .scope =
                                       *link_closure(whole->world, object_of(whole->host, first))};
        link_bindings all = {0};
        slots_read_bindings(self_layout(self), &earlier, object_of(whole->host, live),
                            live->file.elf.image.base, &all);
        VEC_EACH(binding, &all)
            if (leads_astray(whole, plugin->load, binding))
                VEC_PUSH(whole->memory, &plugin->bindings, *binding);
    }
}

static process_plugin *add_predicted(self_model *self, process *whole, const char *path,
                                     link_load *load)
{
    process_plugin *plugin = process_add_plugin(whole, path, load);
    if (plugin && process_can_load(plugin))
        read_inherited(self, whole, plugin);
    return plugin;
}

/* Makes loaded objects the load's own, as they were before it. That holds even for one that has
 * made itself global since. */
static process_plugin *add_observed(process *whole, link_load *load, const link_scope *own,
                                    const slots_memory *layout)
{
    load->added = *own;
    VEC_EACH(object, own) {
        (*object)->resident = false;
        map_put(whole->memory, &load->by_file, &(*object)->file, sizeof(*object)->file, *object);
    }
    VEC_EACH(object, own)
        VEC_EACH(edge, &(*object)->needs)
            if (edge->object && !edge->object->resident && !edge->object->loader &&
                edge->object != load->root)
                edge->object->loader = *object;
    process_plugin *plugin = process_add_plugin(whole, load->root->path, load);
    if (!plugin)
        return NULL;
    plugin->observed = true;
    VEC_EACH(object, own)
        slots_read_bindings(layout, load, *object, (*object)->file->elf.image.base,
                            &plugin->bindings);
    return plugin;
}

process_plugin *self_observe(self_model *self, process *whole, const live_object *root,
                             const string_vec *first)
{
    link_load *load = link_open(whole->host, root->file.path);
    if (!load || !load->root)
        return NULL;
    link_scope own = {0};
    VEC_EACH(object, &load->scope) {
        bool ours = live_came_with(self_live_of(*object), root);
        VEC_EACH(path, first)
            ours |= live_came_with(self_live_of(*object), live_named(&self->view, *path));
        if (ours)
            VEC_PUSH(whole->memory, &own, *object);
    }
    return add_observed(whole, load, &own, self_layout(self));
}

process_plugin *self_observe_namespace(self_model *self, process *whole, const live_view *inside,
                                       const namespace_shares *shares)
{
    link_space listed = {.world = whole->world};
    enrol(self, inside);
    VEC_EACH(object, &inside->objects)
        link_adopt(&listed, &(*object)->file, (*object)->path);
    link_load *load =
        whole->memory->failed ? NULL : namespace_recall(whole, &listed.objects, shares);
    if (!load || !load->root)
        return NULL;
    link_scope own = {0};
    VEC_EACH(object, &inside->objects)
        VEC_PUSH(whole->memory, &own, object_of(load->space, *object));
    slots_memory layout = {0};
    live_place(&self->view, &layout);
    live_place(inside, &layout);
    return add_observed(whole, load, &own, &layout);
}

process_plugin *self_predict(self_model *self, process *whole, const char *path)
{
    link_load *load = link_open(whole->host, path);
    const live_object *loaded = load ? self_live_of(load->root) : NULL;
    if (!loaded)
        return add_predicted(self, whole, path, load);
    /* Observing changes the objects, and later plans must find them as they were. */
    link_space *copy = self_copy_main(self);
    if (!copy)
        return NULL;
    *whole = self_describe(self, copy, whole->mode);
    process_plugin *plugin = self_observe(self, whole, loaded, &(string_vec){0});
    for (size_t i = 0; plugin && i < plugin->load->added.count; i++) {
        link_file *file = plugin->load->added.items[i]->file;
        elf_problem problem;
        (void)elf_read_references(whole->memory, &file->elf, &file->references, &problem);
    }
    return plugin;
}

process_plugin *self_predict_namespace(self_model *self, process *whole,
                                       const namespace_request *request, namespace_shares *shares)
{
    return add_predicted(self, whole, request->path, namespace_predict(whole, request, shares));
}
