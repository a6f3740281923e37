#include "live/self.h"

#include "ldso/dlopen.h"
#include "live/global.h"
#include "live/inherited.h"
#include "live/relevance.h"
#include "pins/read.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef struct live_space {
    ldso_space space; /* first, so that the oracle can get from it to the view */
    const live_view *view;
} live_space;

static const live_view *view_of(const ldso_space *space)
{
    return ((const live_space *)space)->view;
}

static ldso_object *object_of(const ldso_space *space, const live_object *object)
{
    const ldso_file *file = object ? &object->file : NULL;
    return map_get(&space->by_file, &file, sizeof file);
}

static ldso_definition find_global(const ldso_space *space, const elf_query *query)
{
    ldso_object *definer = object_of(space, global_find(view_of(space), query));
    return (ldso_definition){definer, definer ? elf_lookup(&definer->file->elf, query) : NULL};
}

static bool is_global(const ldso_space *space, ldso_object *object)
{
    const live_object *live = live_of(object);
    return live && global_has(view_of(space), live);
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

static void prepare_search(self_model *self)
{
    if (!self->knows_library_path)
        self->world.library_path = first_library_path(self->world.memory);
    self->knows_library_path = true;
}

static bool needs_search(const self_model *self, const ldso_file *file)
{
    if (file->defect.kind || file->elf.rpath || file->elf.runpath)
        return true;
    VEC_EACH(dependency, &file->elf.dependencies) {
        const live_object *library = live_named(&self->view, dependency->name);
        if (!library || !library->from_start)
            return true;
    }
    return false;
}

static void enrol(self_model *self, const live_view *view)
{
    self->layout = (slots_memory){0};
    VEC_EACH(object, &view->objects) {
        ldso_file *file = &(*object)->file;
        if (file->number < self->world.files.count && self->world.files.items[file->number] == file)
            continue;
        file->number = self->world.files.count;
        file->path = *file->path ? file->path : self->program_path;
        VEC_PUSH(self->world.memory, &self->world.files, file);
    }
}

/* What the host has made global since is the host's, whoever brought it. */
static bool is_sibling(const self_model *self, const ldso_space *space, const live_object *live)
{
    const self_origin origin =
        live->from_start ? ORIGIN_HOST : self->origin_of(live->file.elf.dynamic, self->asker);
    return origin == ORIGIN_GLOBAL_PLUGIN ||
           (origin == ORIGIN_PLUGIN && !(space->oracle && global_has(&self->view, live)));
}

static ldso_object *adopt(const self_model *self, ldso_space *space, live_object *live)
{
    ldso_object *object = ldso_adopt(space, &live->file, live->file.path);
    if (!object)
        return NULL;
    object->sibling = is_sibling(self, space, live);
    object->linked = live->needed_by != NULL;
    return object;
}

ldso_space *self_copy_main(self_model *self)
{
    static const ldso_oracle oracle = {find_global, is_global};
    live_space *copy = ARENA_NEW(self->world.memory, live_space);
    if (!copy)
        return NULL;
    *copy = (live_space){{.world = &self->world, .oracle = &oracle}, &self->view};
    ldso_space *space = &copy->space;
    VEC_EACH(live, &self->view.objects) {
        ldso_object *object = adopt(self, space, *live);
        if (!*(*live)->path)
            space->program = object;
    }
    if (self->world.memory->failed)
        return NULL;
    ldso_connect(space);
    return space;
}

ldso_space *self_main(self_model *self)
{
    if (!self->main)
        self->main = self_copy_main(self);
    return self->world.memory->failed ? NULL : self->main;
}

bool self_widen(self_model *self, const scan_filter *wish)
{
    if (!live_view_widen(&self->view, wish))
        return false;
    enrol(self, &self->view);
    self->main = NULL;
    return true;
}

void self_enter(self_model *self, void *handle, const namespace_shares *founders)
{
    arena *memory = self->world.memory;
    live_view older = self->inside;
    self->inside = handle ? live_view_namespace(memory, handle) : (live_view){.memory = memory};
    live_view_close(&older);
    enrol(self, &self->inside);
    ldso_space listed = {.world = &self->world};
    VEC_EACH(object, &self->inside.objects)
        adopt(self, &listed, *object);
    self->home = (namespace_content){listed.objects, self->inside.proxied, founders};
    self_widen(self, &(scan_filter){.libraries = self->inside.proxied});
}

bool self_open(arena *memory, self_origin_fn *origin_of, const void *asker, self_model *self)
{
    *self = (self_model){.world = {.memory = memory,
                                   .arch = elf_arch_native(),
                                   .tunables = secure_getenv("GLIBC_TUNABLES")},
                         .program_path = program_path(memory),
                         .origin_of = origin_of,
                         .asker = asker,
                         .view = live_view_main(memory),
                         .inside.memory = memory};
    self->world.pins =
        pins_in_force(memory, secure_getenv("LD_AUDIT"), secure_getenv(PIN_VARIABLE), NULL);
    enrol(self, &self->view);
    const live_object *loader = live_named(&self->view, LD_SO);
    self->world.loader = loader ? &loader->file : NULL;
    return !memory->failed;
}

void self_close(self_model *self)
{
    live_view_close(&self->inside);
    live_view_close(&self->view);
}

process self_describe(self_model *self, ldso_space *host, mcaload_mode mode)
{
    process model = {.memory = self->world.memory,
                     .world = &self->world,
                     .host = host,
                     .mode = mode,
                     .habits = {.keeps_no_order = true}};
    if (host->program && VEC_PUSH(model.memory, &model.host_roots, host->objects.items[0]))
        model.program = host->objects.items[0];
    return model;
}

const slots_memory *self_layout(self_model *self)
{
    if (!self->layout.read) {
        self->layout.thorough = true;
        live_place(&self->view, &self->layout);
        live_place(&self->inside, &self->layout);
    }
    return &self->layout;
}

const char *self_locate(self_model *self, const char *name, const char *caller)
{
    prepare_search(self);
    scan_filter wish = {0};
    VEC_PUSH(self->world.memory, &wish.libraries, name);
    self_widen(self, &wish);
    const ldso_space *space = self_main(self);
    const ldso_object *loaded = space ? map_get_string(&space->by_name, name) : NULL;
    if (!space || loaded)
        return loaded ? loaded->path : NULL;
    const ldso_object asking = {.file = caller ? ldso_file_open(&self->world, caller) : NULL,
                                .path = caller};
    const bool is_library = caller && !asking.file->defect.kind && !asking.file->elf.program;
    const ldso_found found = ldso_search(space, is_library ? &asking : space->program, name);
    return found.file ? found.path : NULL;
}

/* True if the load must be modelled again, with more objects. */
static bool widen_for(self_model *self, const ldso_load *load, const char *path,
                      const namespace_shares *shares)
{
    if (!load || !self->view.unlisted)
        return false;
    scan_filter wish = {0};
    if (!load->root)
        VEC_PUSH(self->world.memory, &wish.libraries, path);
    relevance_wish_for_load(&self->view, self_layout(self), load, &wish);
    if (shares)
        relevance_wish_for_shares(&self->view, shares, &wish);
    return self_widen(self, &wish);
}

void self_widen_for_file(self_model *self, const char *path)
{
    if (needs_search(self, ldso_file_open(&self->world, path)))
        prepare_search(self);
    while (self->view.unlisted && self_main(self) &&
           widen_for(self, ldso_dlopen(self->main, path), path, NULL))
        continue;
}

bool self_started_with(self_model *self, const char *path)
{
    self_widen_for_file(self, path);
    const ldso_load *load = self_main(self) ? ldso_dlopen(self->main, path) : NULL;
    const live_object *loaded = load ? live_of(load->root) : NULL;
    return loaded && loaded->from_start;
}

static process_plugin *add_predicted(self_model *self, process *model, const char *path,
                                     ldso_load *load)
{
    process_plugin *plugin = process_add_plugin(model, path, load);
    if (plugin && process_can_load(plugin))
        inherited_read_bindings(self_layout(self), model, plugin);
    return plugin;
}

/* Makes loaded objects the load's own, as they were before it. That holds even for one that has
 * made itself global since. */
static process_plugin *add_observed(process *model, ldso_load *load, const ldso_scope *own,
                                    const slots_memory *layout)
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
    VEC_EACH(object, own)
        slots_read_bindings(layout, load, *object, (*object)->file->elf.image.base,
                            &plugin->bindings);
    inherited_read_bindings(layout, model, plugin);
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

static bool describe_anew(self_model *self, process *model, mcaload_mode mode)
{
    ldso_space *host = self_main(self);
    if (host)
        *model = self_describe(self, host, mode);
    return host != NULL;
}

process_plugin *self_observe(self_model *self, process *model, const live_object *root,
                             const string_vec *first)
{
    ldso_load *load;
    do {
        if (!describe_anew(self, model, MCALOAD_MODE_LOCAL))
            return NULL;
        load = ldso_dlopen(model->host, root->file.path);
    } while (widen_for(self, load, root->path, NULL));
    if (!load || !load->root)
        return NULL;
    self->main = NULL; /* observing changes its objects */
    const ldso_scope own = find_own(self, load, first);
    /* Thread-local references are only predicted, and `load` is not the scope that `first` had. */
    slots_memory layout = *self_layout(self);
    layout.thorough = !first->count;
    return add_observed(model, load, &own, &layout);
}

process_plugin *self_observe_inside(self_model *self, process *model, const live_object *root,
                                    const namespace_shares *shares)
{
    ldso_load *load;
    do {
        if (!describe_anew(self, model, MCALOAD_MODE_NAMESPACE))
            return NULL;
        load = namespace_recall(model, &self->home, root->path, shares);
    } while (widen_for(self, load, root->path, NULL));
    if (!load || !load->root)
        return NULL;
    /* So that a slot which leads to any of them is not taken for one that a proxy answered. */
    VEC_EACH(live, &self->inside.objects) {
        const ldso_file *file = &(*live)->file;
        map_put(model->memory, &load->by_file, &file, sizeof file, object_of(load->space, *live));
    }
    const ldso_scope own = find_own(self, load, &(string_vec){0});
    return add_observed(model, load, &own, self_layout(self));
}

void self_find_rivals(self_model *self, const process_plugin *plugin)
{
    prepare_search(self);
    inherited_find_rivals(plugin->load);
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
    ldso_load *load = ldso_dlopen(model->host, path);
    const live_object *loaded = load ? live_of(load->root) : NULL;
    return loaded ? observe_loaded(self, model, loaded) : add_predicted(self, model, path, load);
}

/* Describes the process as it will be once these libraries are opened. */
static bool describe_after(self_model *self, process *model, const string_vec *first)
{
    if (!first->count)
        return describe_anew(self, model, MCALOAD_MODE_NAMESPACE);
    ldso_space *host = self_copy_main(self);
    if (!host)
        return false;
    VEC_EACH(path, first) {
        ldso_load *load = ldso_dlopen(host, *path);
        if (!load)
            return false;
        ldso_commit(load, false);
    }
    *model = self_describe(self, host, MCALOAD_MODE_NAMESPACE);
    return !self->world.memory->failed;
}

process_plugin *self_predict_namespace(self_model *self, process *model,
                                       const namespace_request *request, namespace_shares *shares)
{
    prepare_search(self);
    namespace_request current = *request;
    ldso_load *load;
    do {
        if (!describe_after(self, model, &request->first))
            return NULL;
        /* Each description has objects of its own. */
        current.apart = (ldso_scope){0};
        VEC_EACH(object, &request->apart)
            VEC_PUSH(model->memory, &current.apart, object_of(model->host, live_of(*object)));
        load = namespace_predict(model, &current, shares);
    } while (widen_for(self, load, request->path, shares));
    return add_predicted(self, model, request->path, load);
}
