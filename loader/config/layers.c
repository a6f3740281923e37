#include "config/layers.h"

enum {
    MOST_WARNINGS = 100
};

bool warnings_full(const string_vec *warnings)
{
    return warnings->count > MOST_WARNINGS;
}

void warn(arena *memory, string_vec *warnings, const char *format, ...)
{
    if (warnings_full(warnings))
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *warning = text_vformat(memory, format, arguments);
    va_end(arguments);
    if (is_among(warning, warnings))
        return;
    if (warnings->count == MOST_WARNINGS)
        warning = "there are more warnings about settings; mend these first";
    VEC_PUSH(memory, warnings, warning);
}

void warnings_log(const log_sink *log, const string_vec *warnings, size_t first)
{
    for (size_t i = first; i < warnings->count; i++)
        log_line(log, MCALOAD_LOG_WARNING, "%s", warnings->items[i]);
}

const setting *settings_find(const settings *all, const char *name)
{
    return all->by_name.entries ? map_get_string(&all->by_name, name) : NULL;
}

const char *settings_expand_home(arena *memory, const char *home, const char *value)
{
    if (!home || !strstr(value, "~/"))
        return text_copy(memory, value);
    text expanded = {.memory = memory};
    for (const char *at = value; *at; at++) {
        if (text_starts(at, "~/") && (at == value || at[-1] == ':'))
            text_append(&expanded, home, strlen(home));
        else
            text_append(&expanded, at, 1);
    }
    return text_string(&expanded);
}

void settings_add(arena *memory, settings *all, setting added)
{
    added.name = text_copy(memory, added.name);
    added.value = settings_expand_home(memory, all->home, added.value);
    if (added.line)
        added.source = text_format(memory, "%s:%u", added.place, added.line);
    else if (added.place)
        added.source = added.place;
    else
        added.source = added.kind == SOURCE_PROGRAM ? "the program" : "the command line";
    VEC_PUSH(memory, &all->layers[added.kind], added);
}

const char *settings_named_path(arena *memory, const settings *all, const setting *set,
                                const char *path)
{
    return set->kind == SOURCE_COMMAND_LINE ? machine_operand(memory, &all->origin.machine, path)
                                            : machine_path(memory, &all->origin.machine, path);
}
