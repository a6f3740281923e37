#include "hosts/list_variable.h"

#include "base/spelling.h"
#include "hosts/constants.h"

#include <fnmatch.h>

enum {
    LARGEST_FILE = 1 << 20
};

typedef struct variable_value {
    const char *text, *source;
    bool excludes;
    string_vec items;
    string_vec linked; /* the modules that admitted ones link */
} variable_value;

bool list_variable_is_read(const check_target *target)
{
    const char *marker = target->preset->list_marker;
    uint64_t budget = UINT64_MAX;
    bool found = !marker;
    VEC_EACH(root, &target->files.model.host_roots)
        found = found || constants_hold(&(*root)->file->elf, marker, MATCH_SUFFIX, &budget);
    return target->preset->list_variable && found;
}

/* Takes the value from an INI file, if that sets it. A section is skipped if it starts with a
 * condition on the machine, such as "CPU model=Grace". */
static void read_ini(const check_target *target, const char *path, variable_value *value)
{
    arena *memory = target->memory;
    const file_content content = machine_read(memory, &target->world->machine, path, LARGEST_FILE);
    const string_vec lines = text_split(memory, content.bytes, "\n");
    bool conditional = false;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = skip_blanks(lines.items[i]), *sign = strpbrk(line, "=:");
        conditional &= *line != '[';
        if (!sign || strchr("#;[", *line))
            continue;
        const char *key = trim_blanks(memory, text_slice(memory, line, (size_t)(sign - line)));
        const char *comment = strstr(sign, " ;");
        conditional |= strchr(key, ' ') != NULL;
        if (conditional || !text_equal(key, target->preset->list_variable))
            continue;
        value->text =
            trim_blanks(memory, comment ? text_slice(memory, sign + 1, (size_t)(comment - sign - 1))
                                        : sign + 1);
        value->source = text_format(memory, "%s:%zu", path, i + 1);
    }
}

/* Returns the path for an item of `list_files`, or NULL if that depends on something unset. */
static const char *expand(const check_target *target, const char *place)
{
    arena *memory = target->memory;
    const bool local = !target->world->machine.root;
    if (*place != '$')
        return *place == '/' ? ldso_path(target->world, place) : local ? place : NULL;
    const size_t length = name_span(place + 1, "_");
    const char *name = text_slice(memory, place + 1, length), *rest = place + 1 + length;
    const char *value = target_variable(target, name);
    const char *start = text_equal(name, "PREFIX") ? target->install.prefix
                        : value                    ? ldso_path(target->world, value)
                                                   : NULL;
    if (start && text_ends(start, "/usr") && text_starts(rest, "/etc/"))
        start = text_slice(memory, start, strlen(start) - strlen("/usr"));
    return start ? text_format(memory, "%s%s", start, rest) : NULL;
}

/* Returns the strongest value: the command line's, the environment's, or the last file's. */
static variable_value read_value(const check_target *target)
{
    const char *name = target->preset->list_variable;
    variable_value value = {0};
    VEC_EACH(place, &target->preset->list_files) {
        const char *path = expand(target, *place);
        if (path)
            read_ini(target, path, &value);
    }
    if (target_variable(target, name))
        value = (variable_value){.text = target_variable(target, name), .source = name};
    for (size_t i = 0; i < target->request->setting_count; i++)
        if (text_equal(target->request->settings[i].name, name))
            value = (variable_value){.text = target->request->settings[i].value,
                                     .source = "the command line"};
    if (!value.text || !*value.text || text_equal(value.text, "all"))
        return (variable_value){0};
    value.excludes = target->preset->list_style == PRESET_SUBSTRING || *value.text == '^';
    value.items = text_split(target->memory, value.text + (*value.text == '^'), ",");
    return value;
}

/* Returns what the host's variable calls the plugin. */
static const char *item_for(const check_target *target, const target_plugin *plugin)
{
    const char *file = path_name(plugin->path), *last = strrchr(plugin->name, '_');
    switch (target->preset->list_style) {
    case PRESET_NESTED:
        return last ? last + 1 : plugin->name;
    case PRESET_QUALIFIED:
        return text_format(target->memory, "%s_%s", plugin->framework->name, plugin->name);
    case PRESET_SUBSTRING:
        return text_slice(target->memory, file, strcspn(file, "."));
    case PRESET_PLAIN:
        break;
    }
    return plugin->name;
}

static bool admits_level(const variable_value *value, const char *level)
{
    bool listed = false;
    VEC_EACH(item, &value->items)
        listed |= fnmatch(*item, level, 0) == 0;
    return listed != value->excludes;
}

/* Whether module a_b is admitted: b must be, and a must be admitted or among the `linked` ones,
 * since a module opens those nested in it however it was loaded. */
static bool admits_nested(arena *memory, const variable_value *value, const string_vec *linked,
                          const char *name)
{
    for (;;) {
        const char *last = strrchr(name, '_');
        if (!admits_level(value, last ? last + 1 : name))
            return false;
        if (!last || is_among(name = text_slice(memory, name, (size_t)(last - name)), linked))
            return true;
    }
}

static string_vec linked_modules(check_target *target, const variable_value *value)
{
    string_vec names = {0};
    VEC_EACH(slot, &target->plugins) {
        const target_plugin *plugin = *slot;
        if (plugin->excluded || !admits_nested(target->memory, value, &names, plugin->name))
            continue;
        const ldso_file *file = ldso_file_open(target->world, plugin->path);
        for (size_t i = 0; !file->defect.kind && i < file->elf.dependencies.count; i++) {
            const char *soname = file->elf.dependencies.items[i].name;
            const char *name = preset_names_of(target->memory, target->preset, soname).name;
            if (name && preset_matches(target->preset, soname))
                VEC_PUSH(target->memory, &names, name);
        }
    }
    return names;
}

static bool admits(const check_target *target, const variable_value *value,
                   const target_plugin *plugin)
{
    const preset_style style = target->preset->list_style;
    const char *item = item_for(target, plugin);
    if (style == PRESET_NESTED)
        return admits_nested(target->memory, value, &value->linked, plugin->name);
    if (style == PRESET_SUBSTRING)
        return !strstr(value->text, item);
    bool applies = value->excludes || style == PRESET_PLAIN;
    VEC_EACH(listed, &value->items)
        applies |=
            text_starts(*listed, text_format(target->memory, "%s_", plugin->framework->name));
    return !applies || value->excludes !=
                           (is_among(item, &value->items) || is_among(plugin->name, &value->items));
}

void list_variable_apply(check_target *target)
{
    const host_preset *preset = target->preset;
    variable_value value = preset->list_variable ? read_value(target) : (variable_value){0};
    if (!value.text)
        return;
    if (!list_variable_is_read(target)) {
        warn(target->memory, &target->warnings, "%s: this release of %s does not read %s",
             value.source, preset->title, preset->list_variable);
        return;
    }
    if (preset->list_style == PRESET_NESTED)
        value.linked = linked_modules(target, &value);
    if (value.excludes)
        target->list_items = value.items;
    VEC_EACH(slot, &target->plugins) {
        target_plugin *plugin = *slot;
        if (!plugin->framework || plugin->framework->list.set)
            continue;
        /* Users name a nested module as its file is named, which the host silently ignores. */
        if (preset->list_style == PRESET_NESTED && strchr(plugin->name, '_') &&
            is_among(plugin->name, &value.items))
            warn(target->memory, &target->warnings, "%s: %s knows no module \"%s\"; write %s",
                 value.source, preset->title, plugin->name, item_for(target, plugin));
        plugin->framework->source = value.source;
        plugin->excluded = !admits(target, &value, plugin);
    }
}

string_vec list_variable_items(const check_target *target, const target_plugins *left_out)
{
    arena *memory = target->memory;
    string_vec items = {0};
    VEC_EACH(item, &target->list_items)
        if (**item)
            VEC_PUSH(memory, &items, *item);
    VEC_EACH(plugin, &target->plugins)
        if ((*plugin)->excluded && !(*plugin)->skipped &&
            (!target->list_items.count || (*plugin)->framework->list.set))
            VEC_PUSH(memory, &items, item_for(target, *plugin));
    VEC_EACH(plugin, left_out)
        VEC_PUSH(memory, &items, item_for(target, *plugin));
    return items;
}
