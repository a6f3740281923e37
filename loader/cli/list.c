#include "cli/list.h"

#include "base/words.h"
#include "catalog/requirements.h"
#include "cli/listing.h"

static const char *const standings[] = {[STANDING_WANTED] = "wanted",
                                        [STANDING_UNMET] = "unmet",
                                        [STANDING_DISABLED] = "disabled",
                                        [STANDING_BROKEN] = "broken",
                                        [STANDING_EXCLUDED] = "excluded"};

/* Returns the setting behind the entry's exclusion or priority, or NULL for a default. */
static const setting *cause_of(const catalog *built, const catalog_entry *entry)
{
    if (entry->standing == STANDING_EXCLUDED)
        return built->list.set;
    return entry->described ? param_find(&entry->params, spec_priority.name)->set : NULL;
}

static void print_entry(arena *memory, const catalog *built, const catalog_entry *entry, int width,
                        bool verbose)
{
    const setting *cause = entry->standing == STANDING_EXCLUDED ? NULL : cause_of(built, entry);
    const int indent = width + 14;
    listing_print(memory, "  %-*s  %-8s  %s", width, entry->name, standings[entry->standing],
                  entry->standing == STANDING_BROKEN
                      ? text_format(memory, "%s: %s", entry->path, entry->reason)
                      : entry->reason);
    for (const setting *weaker = cause ? cause->shadowed : NULL; weaker; weaker = weaker->shadowed)
        listing_print(memory, "%*sshadows %s=%s, from %s", indent, "", weaker->name, weaker->value,
                      weaker->source);
    const string_vec required = requirements_of(memory, entry->described);
    if (required.count && entry->standing != STANDING_UNMET)
        listing_print(memory, "%*srequires %s", indent, "", words_join(memory, &required, ", "));
    if (verbose && entry->described)
        listing_print(memory, "%*s%s (release %s, interface %d)", indent, "",
                      entry->described->summary, entry->described->release,
                      entry->described->interface_version);
    if ((verbose && entry->standing != STANDING_BROKEN) || entry->hides.count)
        listing_print(memory, "%*sfile %s", indent, "", entry->path);
    VEC_EACH(hidden, &entry->hides)
        listing_print(memory, "%*shides %s", indent, "", *hidden);
}

static void print_catalog(arena *memory, const catalog *built, bool verbose)
{
    const setting *list = built->list.set;
    size_t width = 0;
    VEC_EACH(entry, &built->entries)
        width = strlen(entry->name) > width ? strlen(entry->name) : width;
    puts("");
    listing_print(
        memory, "%s: %zu of %zu wanted%s", built->framework, built->wanted_count,
        built->entries.count,
        list ? text_format(memory, "; %s=%s, from %s", list->name, list->value, list->source) : "");
    for (const setting *weaker = list ? list->shadowed : NULL; weaker; weaker = weaker->shadowed)
        listing_print(memory, "  (shadows %s=%s, from %s)", weaker->name, weaker->value,
                      weaker->source);
    VEC_EACH(entry, &built->entries)
        print_entry(memory, built, entry, (int)width, verbose);
}

static void write_entry(arena *memory, json *out, const catalog *built, const catalog_entry *entry)
{
    const manifest *described = entry->described;
    json_begin_object(out, NULL);
    json_string(out, "framework", built->framework);
    json_string(out, "name", entry->name);
    json_string(out, "path", entry->path);
    if (described) {
        json_integer(out, "priority", entry->priority);
        json_integer(out, "interface_version", described->interface_version);
    } else {
        json_null(out, "priority");
        json_null(out, "interface_version");
    }
    json_string(out, "release", described ? described->release : NULL);
    json_string(out, "summary", described ? described->summary : NULL);
    json_bool(out, "wanted", entry->standing == STANDING_WANTED);
    json_string(out, "state", standings[entry->standing]);
    json_string(out, "reason", entry->reason);
    listing_json_source(out, cause_of(built, entry));
    const string_vec required = requirements_of(memory, described);
    json_strings(out, "requires", &required);
    json_strings(out, "hides", &entry->hides);
    json_end_object(out);
}

static void write_document(arena *memory, const listing *taken)
{
    json out = {.stream = stdout};
    listing_json_begin(&out, taken);
    json_begin_array(&out, "frameworks");
    VEC_EACH(built, &taken->catalogs) {
        json_begin_object(&out, NULL);
        json_string(&out, "name", built->framework);
        json_string(&out, "list", built->list_param.text);
        listing_json_source(&out, built->list.set);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_begin_array(&out, "components");
    VEC_EACH(built, &taken->catalogs)
        VEC_EACH(entry, &built->entries)
            write_entry(memory, &out, built, entry);
    json_end_array(&out);
    listing_json_end(&out, taken);
}

exit_status cli_list(arena *memory, const cli_options *options)
{
    listing taken;
    if (!listing_take(memory, options, &taken))
        return EXIT_TROUBLE;
    if (options->json) {
        write_document(memory, &taken);
    } else {
        listing_print(memory, "Components in %s, in selection order",
                      taken.global.component_path.text);
        VEC_EACH(built, &taken.catalogs)
            print_catalog(memory, built, options->verbose);
    }
    exit_status status = EXIT_CLEAN;
    VEC_EACH(built, &taken.catalogs) {
        mcaload_error error;
        if (catalog_check_requested(built, &error) == MCALOAD_OK)
            continue;
        mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, error.message);
        status = EXIT_FINDINGS;
    }
    return status;
}
