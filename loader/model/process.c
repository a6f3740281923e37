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

process_plugin *process_add_plugin(process *whole, const char *path, link_load *load)
{
    process_plugin *plugin = load ? ARENA_NEW(whole->memory, process_plugin) : NULL;
    if (!plugin || !VEC_PUSH(whole->memory, &whole->plugins, plugin))
        return NULL;
    *plugin = (process_plugin){.number = whole->numbered++,
                               .path = path,
                               .name = path_name(path),
                               .load = load,
                               .alone = {.newest = plugin, .oldest = plugin}};
    if (!load->broken) {
        /* With no spare room, so that adding to it leaves the load's list alone. */
        plugin->reach = load->scope;
        plugin->reach.capacity = plugin->reach.count;
    }
    whole->index = NULL;
    return plugin;
}

process process_without(const process *whole, const bool *left_out)
{
    process rest = *whole;
    rest.plugins = (process_plugins){0};
    rest.index = NULL;
    VEC_EACH(plugin, &whole->plugins)
        if (!left_out[(*plugin)->number])
            VEC_PUSH(whole->memory, &rest.plugins, *plugin);
    return rest;
}

bool process_is_hosts(const process *whole, link_object *object)
{
    /* An object of another namespace may stand for the same file. */
    return object->resident && !object->sibling &&
           map_get(&whole->host->by_file, &object->file, sizeof object->file) == object &&
           link_is_global(whole->host, object);
}

bool process_is_preloaded(const process *whole, const link_object *object)
{
    const link_object *program = whole->host->program;
    /* Preloads come first among its needs, ahead of those that its file lists. */
    for (size_t i = 0; program && i + program->file->elf.dependencies.count < program->needs.count;
         i++)
        if (program->needs.items[i].object == object)
            return true;
    return false;
}

const char *process_identity_of(const link_object *object)
{
    return object->loader && object->file->elf.soname ? object->file->elf.soname
                                                      : object->file->path;
}

const char *process_name_of(const link_object *object)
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
