#include "live/self.h"

#include "base/file.h"
#include "base/words.h"
#include "ldso/dlopen.h"
#include "live/global.h"
#include "live/inherited.h"
#include "live/observe.h"
#include "pins/read.h"

#include <gnu/lib-names.h>
#include <limits.h>
#include <stdlib.h>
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

static ldso_definition find_global(const ldso_space *space, const elf_query *query)
{
    const global_definition found = global_find(view_of(space), query);
    ldso_object *definer = found.object ? live_in_space(space, found.object) : NULL;
    return (ldso_definition){definer, definer ? found.symbol : NULL};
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
    const file_content environment = file_read(memory, "/proc/self/environ", SIZE_MAX);
    const char *found = environment.error ? getenv("LD_LIBRARY_PATH") : NULL;
    const char *entries = environment.bytes;
    for (size_t at = 0; at < environment.size; at += strlen(entries + at) + 1)
        if (text_starts(entries + at, prefix))
            found = entries + at + strlen(prefix);
    return found;
}

void self_read_start(self_model *self)
{
    if (self->knows_start || !self->view.objects.count)
        return;
    self->knows_start = true;
    loaded_table *table = self->view.source.table;
    if (!table->program_path) {
        arena *memory = self->world.memory;
        const char *list = first_library_path(memory);
        table->library_path = list ? text_copy(&table->memory, list) : NULL;
        table->program_path = text_copy(&table->memory, program_path(memory));
        memory->failed = table->memory.failed |= memory->failed;
    }
    self->world.library_path = table->library_path;
    self->view.objects.items[0]->file.path = table->program_path;
    self->main = NULL;
}

static void register_files(self_model *self, const live_view *view)
{
    self->layout = (slots_memory){0};
    VEC_EACH(object, &view->objects) {
        ldso_file *file = &(*object)->file;
        if (file->number < self->world.files.count && self->world.files.items[file->number] == file)
            continue;
        file->number = self->world.files.count;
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

bool self_widen(self_model *self, const scan_filter *filter)
{
    if (!live_view_widen(&self->view, filter))
        return false;
    register_files(self, &self->view);
    self->main = NULL;
    return true;
}

const live_object *self_find_at(self_model *self, uintptr_t address)
{
    self_widen(self, &(scan_filter){.addresses = {&address, 1, 1}});
    return live_at(&self->view, address);
}

void self_enter(self_model *self, void *handle, const namespace_shares *global_shares)
{
    arena *memory = self->world.memory;
    live_view older = self->inside;
    self->inside = handle ? live_view_namespace(memory, handle) : (live_view){.memory = memory};
    live_view_close(&older);
    register_files(self, &self->inside);
    ldso_space listed = {.world = &self->world};
    VEC_EACH(object, &self->inside.objects)
        adopt(self, &listed, *object);
    self->home = (namespace_content){listed.objects, self->inside.proxied, global_shares};
    self_widen(self, &(scan_filter){.libraries = self->inside.proxied});
}

bool self_open(arena *memory, self_origin_fn *origin_of, const void *asker, self_model *self)
{
    *self = (self_model){.world = {.memory = memory,
                                   .arch = elf_arch_native(),
                                   .tunables = secure_getenv("GLIBC_TUNABLES")},
                         .origin_of = origin_of,
                         .asker = asker,
                         .view = live_view_main(memory),
                         .inside.memory = memory};
    const char *listed = secure_getenv(PIN_VARIABLE);
    const string_vec pins_paths = words_split(memory, listed ? listed : "", ":");
    self->world.pins = pins_in_force(memory, secure_getenv("LD_AUDIT"), &pins_paths, NULL);
    register_files(self, &self->view);
    const live_object *loader = live_named(&self->view, LD_SO);
    self->world.loader = loader ? &loader->file : NULL;
    return !memory->failed;
}

void self_close(self_model *self)
{
    live_view_close(&self->inside);
    live_view_close(&self->view);
}

bool self_describe(self_model *self, ldso_space *host, mcaload_mode mode, process *model)
{
    *model = (process){.memory = self->world.memory,
                       .world = &self->world,
                       .host = host,
                       .mode = mode,
                       .habits = {.keeps_no_order = true}};
    if (host && host->program &&
        VEC_PUSH(model->memory, &model->host_roots, host->objects.items[0]))
        model->program = host->objects.items[0];
    return host != NULL;
}

const slots_memory *self_layout(self_model *self)
{
    if (!self->layout.read) {
        self->layout.thorough = true;
        live_place(&self->view, &self->layout);
        live_place(&self->inside, &self->layout);
    }
    self->layout.omits_lazy = self->has_same_scope;
    return &self->layout;
}

const char *self_locate(self_model *self, const char *name, const char *caller)
{
    self_read_start(self);
    self_widen(self, &(scan_filter){.libraries = {&name, 1, 1}});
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
