#include "cli/listing.h"

#include "catalog/index.h"
#include "catalog/requirements.h"
#include "catalog/unknown_settings.h"
#include "config/suggest.h"

enum {
    LISTING_SCHEMA = 1
};

static mcaload_status add_catalog(arena *memory, listing *taken, const char *framework,
                                  mcaload_error *error)
{
    catalog built;
    const catalog_request request = {framework,     &taken->all, &taken->global,
                                     &taken->found, NULL,        NULL};
    mcaload_status status = catalog_build(memory, &request, &built, &taken->all.warnings, error);
    if (status == MCALOAD_OK)
        status = requirements_judge(memory, &request, &(catalog_vec){0}, &built, error);
    if (status != MCALOAD_OK)
        return status;
    unknown_settings_warn_within(memory, &taken->all, &built, &taken->all.warnings);
    VEC_PUSH(memory, &taken->catalogs, built);
    return MCALOAD_OK;
}

/* The command shows what the files say, and warns where a host would be told otherwise. */
static void set_indexes_aside(arena *memory, listing *taken)
{
    VEC_EACH(file, &taken->found.files) {
        if (file->indexed && !index_confirm(memory, file->path, file->indexed))
            warn(memory, &taken->all.warnings, "%s", index_outdated_warning(memory, file->path));
        file->indexed = NULL;
    }
}

static mcaload_status add_catalogs(arena *memory, listing *taken, const char *only,
                                   mcaload_error *error)
{
    const param *path = &taken->global.component_path;
    taken->found = inventory_scan(memory, path, NULL, &taken->all.warnings);
    set_indexes_aside(memory, taken);
    const string_vec *frameworks = &taken->found.frameworks;
    if (!frameworks->count)
        return FAIL(error, MCALOAD_ERR_NONE,
                    "there is no mca_<framework>_<name>.so in \"%s\"; give a directory with --path",
                    path->text);
    if (only && !is_among(only, frameworks))
        return FAIL(error, MCALOAD_ERR_NONE, "there is no mca_%s_*.so in \"%s\"%s", only,
                    path->text,
                    strchr(only, '/') ? "; give a directory with --path"
                                      : suggest_phrase(memory, only, frameworks));
    unknown_settings_warn_outside(memory, &taken->all, &taken->found, NULL, &taken->all.warnings);
    mcaload_status status = MCALOAD_OK;
    VEC_EACH(framework, frameworks)
        if (status == MCALOAD_OK && (!only || text_equal(only, *framework)))
            status = add_catalog(memory, taken, *framework, error);
    return status;
}

bool listing_take(arena *memory, const cli_options *options, listing *taken)
{
    mcaload_error error;
    *taken = (listing){0};
    mcaload_status status = settings_load(
        memory, &(settings_origin){.project = options->project ? options->project : "mcaload"},
        options->settings.items, options->settings.count, &taken->all, &error);
    if (status == MCALOAD_OK)
        status = globals_read(memory, &taken->all, NULL, &taken->global, &error);
    if (status == MCALOAD_OK)
        status = add_catalogs(memory, taken,
                              options->operands.count ? options->operands.items[0] : NULL, &error);
    if (memory->failed)
        return false;
    warnings_log(&cli_log, &taken->all.warnings, 0);
    if (status != MCALOAD_OK)
        cli_error("%s", error.message);
    return status == MCALOAD_OK;
}

static void write_source(json *out, const setting *set)
{
    static const char *const kinds[] = {[SOURCE_SITE_FILE] = "site-file",
                                        [SOURCE_USER_FILE] = "user-file",
                                        [SOURCE_NAMED_FILE] = "named-file",
                                        [SOURCE_ENVIRONMENT] = "environment",
                                        [SOURCE_PROGRAM] = "program",
                                        [SOURCE_COMMAND_LINE] = "command-line",
                                        [SOURCE_OVERRIDE_FILE] = "override-file"};
    json_begin_object(out, "source");
    json_string(out, "kind", set ? kinds[set->kind] : "default");
    if (set && set->place)
        json_string(out, set->line ? "file" : "variable", set->place);
    if (set && set->line)
        json_integer(out, "line", set->line);
    json_end_object(out);
}

void listing_json_source(json *out, const setting *set)
{
    write_source(out, set);
    json_begin_array(out, "shadowed");
    for (const setting *weaker = set ? set->shadowed : NULL; weaker; weaker = weaker->shadowed) {
        json_begin_object(out, NULL);
        json_string(out, "value", weaker->value);
        write_source(out, weaker);
        json_end_object(out);
    }
    json_end_array(out);
}

void listing_json_begin(json *out, const listing *taken)
{
    json_begin_object(out, NULL);
    json_integer(out, "schema", LISTING_SCHEMA);
    json_strings(out, "path", &taken->found.directories);
}

void listing_json_end(json *out, const listing *taken)
{
    json_strings(out, "warnings", &taken->all.warnings);
    json_end_object(out);
}

void listing_print(arena *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    puts(text_printable(memory, text_vformat(memory, format, arguments)));
    va_end(arguments);
}
