#include "hosts/recognise.h"

enum {
    MOST_OPENED = 24 /* for one preset */
};

/* Only the command line can be known before the preset, which says where other settings are. */
static bool is_excluded_outright(arena *memory, const check_request *request,
                                 const check_preset *preset, const char *name)
{
    const check_component component = check_preset_component(
        memory, preset->name_prefixes.count ? preset : &check_no_preset, name);
    for (size_t i = request->setting_count; component.name && i-- > 0;) {
        const assignment *given = &request->settings[i];
        const setting set = {.name = given->name, .value = given->value, .source = ""};
        component_list list;
        if (text_equal(given->name, component.framework))
            return list_parse(memory, &set, &list, NULL) == MCALOAD_OK &&
                   !list_admits(&list, component.name);
    }
    return false;
}

/* A preset hides the files that do not fit its pattern, so it must fit most of them. */
static bool fits(ldso_world *world, const check_request *request, const check_preset *preset,
                 const check_entries *entries, size_t objects)
{
    string_vec taken = {0};
    VEC_EACH(entry, entries)
        if (check_preset_takes(preset, path_name(entry->path)))
            VEC_PUSH(world->memory, &taken, entry->path);
    if (taken.count * 2 < objects || taken.count > CHECK_MOST_PLUGINS)
        return false;
    for (size_t i = 0; i < taken.count; i += taken.count / MOST_OPENED + 1) {
        const char *path = taken.items[i], *name = path_name(path);
        if (!is_excluded_outright(world->memory, request, preset, name) &&
            check_preset_recognises(world->memory, preset, name, ldso_file_open(world, path)))
            return true;
    }
    return false;
}

const check_preset *recognise_preset(arena *memory, const check_request *request,
                                     const check_presets *presets, const check_entries *entries)
{
    size_t objects = 0;
    VEC_EACH(entry, entries)
        objects += entry->given || check_preset_takes(&check_no_preset, path_name(entry->path));
    arena scratch = {0};
    ldso_world world = {.memory = &scratch, .machine = request->machine};
    const check_preset *found = NULL;
    for (size_t i = 0; !found && i < presets->count; i++)
        if (fits(&world, request, presets->items[i], entries, objects))
            found = presets->items[i];
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    return found;
}
