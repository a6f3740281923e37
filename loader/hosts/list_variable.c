#include "hosts/list_variable.h"

#include "base/spelling.h"
#include "hosts/constants.h"
#include "hosts/installation.h"

#include <fnmatch.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 20
};

typedef struct variable_value {
    const char *text, *source;
    bool excludes;
    string_vec items;
    string_vec linked; /* the modules that those which it admits link */
} variable_value;

bool variable_is_read(const check_target *target)
{
    const check_preset *preset = target->preset;
    uint64_t budget = UINT64_MAX;
    bool found = !preset->list_marker;
    VEC_EACH(root, &target->files.model.host_roots)
        found =
            found || constants_hold(&(*root)->file->elf,
                                    (constants_pattern){NULL, preset->list_marker, ""}, &budget);
    return preset->list_variable && found;
}

/* A section applies unless it starts with a condition on the machine, as "CPU model=Grace" is. */
static void read_lines(arena *memory, const char *path, const char *content, const char *name,
                       variable_value *value)
{
    const string_vec lines = text_split(memory, content, "\n");
    bool conditional = false;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = skip_blanks(lines.items[i]), *sign = strpbrk(line, "=:");
        conditional &= *line != '[';
        if (!sign || strchr("#;[", *line))
            continue;
        const char *key = trim_blanks(memory, text_slice(memory, line, (size_t)(sign - line)));
        const char *comment = strstr(sign, " ;");
        conditional |= strchr(key, ' ') != NULL;
        if (conditional || !text_equal(key, name))
            continue;
        value->text =
            trim_blanks(memory, comment ? text_slice(memory, sign + 1, (size_t)(comment - sign - 1))
                                        : sign + 1);
        value->source = text_format(memory, "%s:%zu", path, i + 1);
    }
}

/* NULL if the place depends on something that is not set. */
static const char *expand(const check_target *target, const char *place)
{
    arena *memory = target->memory;
    const bool local = !target->files.world.machine.root;
    if (*place != '$')
        return *place == '/' ? ldso_path(&target->files.world, place) : local ? place : NULL;
    const size_t length = name_span(place + 1, "_");
    const char *name = text_slice(memory, place + 1, length), *rest = place + 1 + length;
    const char *start =
        text_equal(name, "PREFIX")
            ? layout_read(&target->files.world, target->part->directories.items[0]).prefix
            : machine_variable(&target->files.world.machine, name);
    if (start && text_ends(start, "/usr") && text_starts(rest, "/etc/"))
        start = text_slice(memory, start, strlen(start) - strlen("/usr"));
    return start ? text_format(memory, "%s%s", start, rest) : NULL;
}

static variable_value read_value(const check_target *target)
{
    const char *name = target->preset->list_variable;
    variable_value value = {0};
    VEC_EACH(place, &target->preset->list_files) {
        const char *path = expand(target, *place);
        if (path)
            read_lines(
                target->memory, path,
                machine_read(target->memory, &target->files.world.machine, path, LARGEST_FILE)
                    .bytes,
                name, &value);
    }
    if (machine_variable(&target->files.world.machine, name))
        value = (variable_value){.text = machine_variable(&target->files.world.machine, name),
                                 .source = name};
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

/* What the host's variable calls the plugin. */
static const char *item_for(const check_target *target, const check_plugin *plugin)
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

/* A module opens those nested in it whenever it is loaded, also as a sibling's library. `linked`
 * has the names of such modules. */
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
        const check_plugin *plugin = *slot;
        if (plugin->excluded || !admits_nested(target->memory, value, &names, plugin->name))
            continue;
        const ldso_file *file = ldso_file_open(&target->files.world, plugin->path);
        for (size_t i = 0; !file->defect.kind && i < file->elf.dependencies.count; i++) {
            const char *name = check_preset_component(target->memory, target->preset,
                                                      file->elf.dependencies.items[i].name)
                                   .name;
            if (name && check_preset_takes(target->preset, file->elf.dependencies.items[i].name))
                VEC_PUSH(target->memory, &names, name);
        }
    }
    return names;
}

static bool admits(const check_target *target, const variable_value *value,
                   const check_plugin *plugin)
{
    const preset_style style = target->preset->list_style;
    const char *item = item_for(target, plugin);
    if (style == PRESET_NESTED)
        return admits_nested(target->memory, value, &value->linked, plugin->name);
    if (style == PRESET_SUBSTRING)
        return !strstr(value->text, item);
    bool binds = value->excludes || style == PRESET_PLAIN;
    VEC_EACH(listed, &value->items)
        binds |= text_starts(*listed, text_format(target->memory, "%s_", plugin->framework->name));
    return !binds || value->excludes !=
                         (is_among(item, &value->items) || is_among(plugin->name, &value->items));
}

/* It is natural to name a nested module as its file is named, and the host says nothing. */
static void warn_of_whole_name(check_target *target, const variable_value *value,
                               const check_plugin *plugin)
{
    if (target->preset->list_style == PRESET_NESTED && strchr(plugin->name, '_') &&
        is_among(plugin->name, &value->items))
        warn(target->memory, &target->warnings, "%s: %s knows no module \"%s\"; write %s",
             value->source, target->preset->title, plugin->name, item_for(target, plugin));
}

void variable_apply(check_target *target)
{
    const check_preset *preset = target->preset;
    variable_value value = preset->list_variable ? read_value(target) : (variable_value){0};
    if (!value.text)
        return;
    if (!variable_is_read(target)) {
        warn(target->memory, &target->warnings, "%s: this release of %s does not read %s",
             value.source, preset->title, preset->list_variable);
        return;
    }
    if (preset->list_style == PRESET_NESTED)
        value.linked = linked_modules(target, &value);
    if (value.excludes)
        target->list_items = value.items;
    VEC_EACH(slot, &target->plugins) {
        check_plugin *plugin = *slot;
        if (!plugin->framework || plugin->framework->list.set)
            continue;
        warn_of_whole_name(target, &value, plugin);
        plugin->framework->source = value.source;
        plugin->excluded = !admits(target, &value, plugin);
    }
}

const char *variable_spell(const check_target *target, const check_plugins *left_out, size_t most)
{
    arena *memory = target->memory;
    string_vec items = {0};
    VEC_EACH(item, &target->list_items)
        if (**item)
            VEC_PUSH(memory, &items, *item);
    VEC_EACH(plugin, &target->plugins)
        if ((*plugin)->excluded && (!target->list_items.count || (*plugin)->framework->list.set))
            VEC_PUSH(memory, &items, item_for(target, *plugin));
    VEC_EACH(plugin, left_out)
        VEC_PUSH(memory, &items, item_for(target, *plugin));
    VEC_SORT(&items, text_compare);
    text value = {.memory = memory};
    size_t count = 0;
    const char *first = target->preset->list_style == PRESET_SUBSTRING ? "" : "^";
    for (size_t i = 0; i < items.count; i++)
        if (!i || !text_equal(items.items[i], items.items[i - 1]))
            text_add(&value, "%s%s", count++ ? "," : first, items.items[i]);
    return count <= most ? text_string(&value) : NULL;
}
