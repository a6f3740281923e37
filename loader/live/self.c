#include "live/self.h"

#include "base/file.h"
#include "base/words.h"
#include "ldso/search.h"
#include "live/global.h"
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
