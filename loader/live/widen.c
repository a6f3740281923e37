#include "live/widen.h"

#include "ldso/dlopen.h"
#include "live/global.h"
#include "live/relevance.h"

/* Whether a load of the file involves a search, or the program's own file. */
static bool needs_start(const self_model *self, const ldso_file *file)
{
    if (file->defect.kind || file->elf.rpath || file->elf.runpath || self->world.pins ||
        !self->view.objects.count)
        return true;
    VEC_EACH(dependency, &file->elf.dependencies) {
        const live_object *library = live_named(&self->view, dependency->name);
        if (!library || !library->from_start)
            return true;
    }
    VEC_EACH(reference, &file->references)
        if (elf_lookup(&self->view.objects.items[0]->file.elf, &reference->query))
            return true;
    return false;
}

bool self_widen_for(self_model *self, const ldso_load *load, const char *path,
                    const namespace_shares *shares)
{
    /* Looking so many names up in an object takes about as long as asking ld.so once. */
    enum {
        MANY_NAMES = 64
    };
    if (!load || !live_view_is_partial(&self->view))
        return false;
    scan_filter filter = {0};
    if (!load->root)
        VEC_PUSH(self->world.memory, &filter.libraries, path);
    if (self->changes != self->view.source.changes)
        self->filtered = (map){0};
    VEC_EACH(object, &load->scope)
        if (map_add(self->world.memory, &self->filtered, &(*object)->file, sizeof(*object)->file))
            relevance_add_object(&self->view, self_layout(self), &self->world, *object, &filter);
    if (self->is_thorough)
        relevance_add_lenders(load, &filter);
    if (shares)
        relevance_add_shares(&self->view, shares, &filter);
    if (filter.global || filter.global_symbols.count >= MANY_NAMES)
        global_sort_out(&self->view);
    const bool widened = self_widen(self, &filter);
    self->changes = self->view.source.changes;
    return widened;
}

typedef struct loaded_search {
    ldso_search_replay replay; /* first, so that it leads back here */
    self_model *self;
    scan_filter filter;
} loaded_search;

static ldso_found search_unless_loaded(ldso_search_replay *replay, const ldso_object *requester,
                                       const char *name)
{
    loaded_search *state = (loaded_search *)replay;
    const self_model *self = state->self;
    const loaded_name *known = loaded_named(self->view.source.table, name);
    if (known && known->bearers.count &&
        VEC_PUSH(self->world.memory, &state->filter.libraries, name))
        return (ldso_found){0};
    return ldso_search(self->main, requester ? requester : self->main->program, name);
}

/* Adds the loaded libraries that a dlopen would ask for by name. A model without them would read
 * their files, and those of all that they link. */
static void widen_for_libraries(self_model *self, const char *path)
{
    if (!live_view_is_partial(&self->view) || !self_main(self))
        return;
    loaded_search state = {{search_unless_loaded}, self, {0}};
    self->main->search_replay = &state.replay;
    ldso_dlopen(self->main, path);
    self->main->search_replay = NULL;
    self_widen(self, &state.filter);
}

ldso_load *self_widen_for_file(self_model *self, const char *path)
{
    if (self->main && self->load && self->load->space == self->main &&
        text_equal(path, self->load_path))
        return self->load;
    self_widen(self, &(scan_filter){.libraries = {&path, 1, 1}});
    const live_object *loaded = live_named(&self->view, path);
    if (loaded || needs_start(self, ldso_file_open(&self->world, path)))
        self_read_start(self);
    if (!loaded)
        widen_for_libraries(self, path);
    do
        self->load = self_main(self) ? ldso_dlopen(self->main, path) : NULL;
    while (self_widen_for(self, self->load, path, NULL));
    self->load_path = path;
    return self->load;
}

void self_be_thorough(self_model *self)
{
    self_read_start(self);
    self->is_thorough = true;
    self->load = NULL;
}

bool self_started_with(self_model *self, const char *path)
{
    const ldso_load *load = self_widen_for_file(self, path);
    const live_object *loaded = load ? live_of(load->root) : NULL;
    return loaded && loaded->from_start;
}
