#include "runtime/model.h"

#include "runtime/resident.h"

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

link_object *model_resident(const link_space *space, const live_object *object)
{
    VEC_EACH(member, &space->objects)
        if (object && (*member)->file->elf.dynamic == object->elf.dynamic)
            return *member;
    return NULL;
}

const live_object *model_live(const live_view *view, const link_object *object)
{
    return object && object->file->elf.image.loaded
               ? live_at(view, (uintptr_t)object->file->elf.dynamic)
               : NULL;
}

static link_definition find_global(const link_space *space, const elf_query *query)
{
    link_object *definer = model_resident(space, live_global(view_of(space), query));
    return (link_definition){definer, definer ? elf_lookup(&definer->file->elf, query) : NULL};
}

static bool is_global(const link_space *space, link_object *object)
{
    const live_object *live = model_live(view_of(space), object);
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

static link_object *adopt_as(link_space *space, const live_object *object, const char *path)
{
    link_file *file = ARENA_NEW(space->world->memory, link_file);
    if (!file)
        return NULL;
    *file = (link_file){.path = path, .source.descriptor = -1, .elf = object->elf};
    link_object *member = link_adopt(space, file, file->path);
    if (member)
        member->sibling = !object->from_start && residents_brought(object->elf.dynamic);
    return member;
}

link_object *model_adopt(link_space *space, const live_object *object)
{
    return adopt_as(space, object, object->path);
}

link_space *model_space(live_model *model)
{
    static const link_oracle oracle = {find_global, is_global};
    live_space *whole = ARENA_NEW(model->world.memory, live_space);
    if (!whole)
        return NULL;
    *whole = (live_space){{.world = &model->world, .oracle = &oracle}, &model->view};
    link_space *space = &whole->space;
    VEC_EACH(object, &model->view.objects) {
        if (*(*object)->path)
            model_adopt(space, *object);
        else
            space->program = adopt_as(space, *object, model->program_path);
    }
    if (model->world.memory->failed)
        return NULL;
    link_connect(space);
    return space;
}

link_space *model_new_namespace(live_model *model)
{
    link_space *space = ARENA_NEW(model->world.memory, link_space);
    if (space)
        *space = (link_space){.world = &model->world, .program = model->main->program};
    return space;
}

bool model_refresh(live_model *model)
{
    arena *memory = model->world.memory;
    live_view older = model->view;
    model->view = live_view_main(memory);
    live_view_close(&older);
    model->main = memory->failed ? NULL : model_space(model);
    if (!model->main)
        return false;
    const link_object *loader = model_resident(model->main, live_named(&model->view, LD_SO));
    model->world.loader = loader ? loader->file : NULL;
    return !memory->failed;
}

bool model_open(arena *memory, live_model *model)
{
    *model = (live_model){.world = {.memory = memory, .machine = elf_machine_native()},
                          .program_path = program_path(memory)};
    model->world.library_path = first_library_path(memory);
    return model_refresh(model);
}

void model_close(live_model *model)
{
    link_world_close(&model->world);
    live_view_close(&model->view);
}
