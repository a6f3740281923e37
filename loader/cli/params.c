#include "cli/params.h"

#include "base/spelling.h"
#include "base/words.h"
#include "catalog/unknown_settings.h"
#include "cli/listing.h"

typedef struct row {
    param value; /* `spec` is NULL if only the host or an unread file declares it */
    const char *framework, *component;
} row;

typedef VEC(row) row_vec;

static void add_catalog(arena *memory, row_vec *rows, const settings *all, const catalog *built)
{
    VEC_PUSH(memory, rows, (row){built->list_param, built->framework, NULL});
    VEC_EACH(each, &built->params)
        VEC_PUSH(memory, rows, (row){*each, built->framework, NULL});
    VEC_EACH(entry, &built->entries)
        VEC_EACH(each, &entry->params)
            VEC_PUSH(memory, rows, (row){*each, built->framework, entry->name});
    map shown = {0};
    VEC_EACH(each, rows)
        if (each->value.set)
            map_add_string(memory, &shown, each->value.set->name);
    VEC_EACH(each, &all->in_force) {
        const param undeclared = {.name = (*each)->name, .text = (*each)->value, .set = *each};
        if (unknown_settings_may_be_declared(built, undeclared.name) &&
            !map_get_string(&shown, undeclared.name))
            VEC_PUSH(memory, rows, (row){undeclared, built->framework, NULL});
    }
}

static row_vec gather_rows(arena *memory, const listing *taken)
{
    const globals *global = &taken->global;
    const param *const first[] = {&global->component_path, &global->param_files, &global->isolation,
                                  &global->verify};
    row_vec rows = {0};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        VEC_PUSH(memory, &rows, (row){.value = *first[i]});
    VEC_EACH(built, &taken->catalogs)
        add_catalog(memory, &rows, &taken->all, built);
    return rows;
}

static const char *shown_value(arena *memory, const param *value)
{
    const mcaload_param_type type = value->spec ? value->spec->type : MCALOAD_TYPE_STRING;
    if (type == MCALOAD_TYPE_STRING)
        return text_format(memory, "\"%s\"", value->text);
    const char *decimal = text_format(memory, "%lld", (long long)value->number);
    if ((type != MCALOAD_TYPE_INT && type != MCALOAD_TYPE_SIZE) || text_equal(decimal, value->text))
        return value->text;
    return text_format(memory, "%s (%s)", value->text, decimal);
}

static void print_row(arena *memory, const param *value)
{
    const mcaload_param *spec = value->spec;
    listing_print(memory, "%s = %s", value->name, shown_value(memory, value));
    if (spec && *spec->help)
        listing_print(memory, "    %s", spec->help);
    const char *range = param_range_text(memory, value);
    if (spec)
        listing_print(memory, "    %s%s; default \"%s\"", param_type_name(spec->type),
                      spec->choices ? text_format(memory, " of %s", spec->choices)
                      : range       ? text_format(memory, ", %s", range)
                                    : "",
                      value->default_value);
    else
        listing_print(memory,
                      "    not checked: only the host, or a file that was not read, knows it");
    if (value->former_names.count)
        listing_print(memory, "    deprecated: %s", words_join(memory, &value->former_names, ", "));
    if (value->set)
        listing_print(memory, "    set by %s%s", value->set->source,
                      text_equal(value->set->name, value->name)
                          ? ""
                          : text_format(memory, ", as %s", value->set->name));
    for (const setting *set = value->set ? value->set->shadowed : NULL; set; set = set->shadowed)
        listing_print(memory, "    shadows \"%s\", from %s", set->value, set->source);
}

static void print_unread(arena *memory, const listing *taken)
{
    VEC_EACH(built, &taken->catalogs)
        VEC_EACH(entry, &built->entries)
            if (!entry->described)
                listing_print(memory, "%s_%s_* are not shown: %s", built->framework, entry->name,
                              entry->reason);
}

static void write_value(json *out, const char *key, const param *value)
{
    const mcaload_param_type type = value->spec ? value->spec->type : MCALOAD_TYPE_STRING;
    if (type == MCALOAD_TYPE_INT || type == MCALOAD_TYPE_SIZE)
        json_integer(out, key, value->number);
    else if (type == MCALOAD_TYPE_REAL)
        json_real(out, key, value->real);
    else if (type == MCALOAD_TYPE_BOOL)
        json_bool(out, key, value->number != 0);
    else
        json_string(out, key, value->text);
}

/* Writes what `spelt` means as a value of the parameter, unless it is NULL. */
static void write_spelt(arena *memory, json *out, const char *key, param value, const char *spelt)
{
    if (spelt && !param_parse(memory, value.spec, spelt, &value))
        write_value(out, key, &value);
}

static void write_declaration(arena *memory, json *out, const param *value)
{
    const mcaload_param *spec = value->spec;
    write_spelt(memory, out, "default", *value, value->default_value);
    write_spelt(memory, out, "minimum", *value, value->minimum);
    write_spelt(memory, out, "maximum", *value, value->maximum);
    json_string(out, "help", spec->help);
    if (value->former_names.count)
        json_strings(out, "deprecated", &value->former_names);
    if (!spec->choices)
        return;
    const string_vec choices = text_split(memory, spec->choices, ",");
    VEC_EACH(choice, &choices)
        *choice = trim_blanks(memory, *choice);
    json_strings(out, "choices", &choices);
}

static void write_row(arena *memory, json *out, const row *each)
{
    const param *value = &each->value;
    json_begin_object(out, NULL);
    json_string(out, "name", value->name);
    json_string(out, "framework", each->framework);
    json_string(out, "component", each->component);
    json_string(out, "type", value->spec ? param_type_name(value->spec->type) : NULL);
    write_value(out, "value", value);
    if (value->spec) {
        write_declaration(memory, out, value);
    } else {
        json_null(out, "default");
        json_null(out, "help");
    }
    listing_json_source(out, value->set);
    json_end_object(out);
}

exit_status cli_params(arena *memory, const cli_options *options)
{
    listing taken;
    if (!listing_take(memory, options, &taken))
        return EXIT_TROUBLE;
    const row_vec rows = gather_rows(memory, &taken);
    if (!options->json) {
        VEC_EACH(each, &rows)
            print_row(memory, &each->value);
        print_unread(memory, &taken);
        return EXIT_CLEAN;
    }
    json out = {.stream = stdout};
    listing_json_begin(&out, &taken);
    json_begin_array(&out, "parameters");
    VEC_EACH(each, &rows)
        write_row(memory, &out, each);
    json_end_array(&out);
    listing_json_end(&out, &taken);
    return EXIT_CLEAN;
}
