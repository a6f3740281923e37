#include "model/process.h"

static const char *const mode_names[] = {[MCALOAD_MODE_DEFAULT] = "",
                                         [MCALOAD_MODE_GLOBAL] = "global",
                                         [MCALOAD_MODE_LOCAL] = "local",
                                         [MCALOAD_MODE_NAMESPACE] = "namespace"};

const char *process_mode_name(mcaload_mode mode)
{
    return mode_names[mode];
}

mcaload_mode process_mode_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(mode_names); i++)
        if (text_equal(mode_names[i], name))
            return (mcaload_mode)i;
    return MCALOAD_MODE_DEFAULT;
}

process_plugin *process_add_plugin(process *model, const char *path, ldso_load *load)
{
    process_plugin *plugin = load ? ARENA_NEW(model->memory, process_plugin) : NULL;
    if (!plugin || !VEC_PUSH(model->memory, &model->plugins, plugin))
        return NULL;
    *plugin = (process_plugin){.number = model->numbered++,
                               .path = path,
                               .name = path_name(path),
                               .load = load,
                               .alone = {.newest = plugin, .oldest = plugin}};
    if (!load->broken) {
        /* The copy has no spare room, so that adding to it leaves the load's list alone. */
        plugin->reach = load->scope;
        plugin->reach.capacity = plugin->reach.count;
    }
    model->index = NULL;
    return plugin;
}

process process_without(const process *model, const bool *left_out)
{
    process rest = *model;
    rest.plugins = (process_plugins){0};
    rest.index = NULL;
    VEC_EACH(plugin, &model->plugins)
        if (!left_out[(*plugin)->number])
            VEC_PUSH(model->memory, &rest.plugins, *plugin);
    return rest;
}

bool process_is_hosts(const process *model, ldso_object *object)
{
    /* An object of another namespace may stand for the same file. */
    return object->resident && !object->sibling &&
           map_get(&model->host->by_file, &object->file, sizeof object->file) == object &&
           ldso_is_global(model->host, object);
}

bool process_space_preloads(const ldso_space *space, const ldso_object *object)
{
    const ldso_object *program = space->program;
    /* Preloads come first among its needs, ahead of those that its file lists. */
    for (size_t i = 0; program && i + program->file->elf.dependencies.count < program->needs.count;
         i++)
        if (program->needs.items[i].object == object)
            return true;
    return false;
}

const char *process_identity_of(const ldso_object *object)
{
    return object->loader && object->file->elf.soname ? object->file->elf.soname
                                                      : object->file->path;
}

const char *process_name_of(const ldso_object *object)
{
    return object && *object->path ? path_name(object->path) : "the program";
}

process_group *process_group_add(arena *memory, process_group *group, process_plugin *plugin)
{
    if (!group)
        return &plugin->alone;
    if (group->newest == plugin)
        return group;
    if (group->grown && group->grown->newest == plugin)
        return group->grown;
    process_group *grown = ARENA_NEW(memory, process_group);
    if (!grown)
        return group;
    *grown = (process_group){.newest = plugin, .oldest = group->oldest, .older = group};
    return group->grown = grown;
}
