#include "cli/load.h"

#include "base/words.h"
#include "cli/listing.h"
#include "probe/components.h"

static const char *const states[] = {"not-reached", "loaded", "declined", "unwanted",
                                     "refused",     "failed", "crashed",  "timed-out"};
static const char *const levels[] = {"error", "warning", "info", "debug", "output"};

static void print_trial(arena *memory, const component_trial *trial)
{
    const bool loaded = trial->state == STATE_LOADED;
    puts("");
    listing_print(memory, "%s: %s%s%s: %s", trial->entry->name, states[trial->state],
                  loaded ? ", " : "", loaded ? trial->isolation : "", trial->reason);
    VEC_EACH(step, &trial->steps) {
        const bool plain = step->level == MCALOAD_LOG_INFO || step->level == MCALOAD_LOG_DEBUG;
        listing_print(memory, "  %s%s%s", plain ? "" : levels[step->level], plain ? "" : ": ",
                      step->text);
    }
    if (trial->omitted_steps)
        printf("  (and %zu more lines)\n", trial->omitted_steps);
}

static void write_trial(json *out, const char *framework, const component_trial *trial)
{
    json_begin_object(out, NULL);
    json_string(out, "framework", framework);
    json_string(out, "name", trial->entry->name);
    json_string(out, "path", trial->entry->path);
    json_string(out, "state", states[trial->state]);
    json_string(out, "isolation", trial->isolation);
    json_string(out, "reason", trial->reason);
    json_begin_array(out, "steps");
    VEC_EACH(step, &trial->steps) {
        json_begin_object(out, NULL);
        json_string(out, "level", levels[step->level]);
        json_string(out, "text", step->text);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

exit_status cli_load(arena *memory, const cli_options *options)
{
    listing listed;
    if (!listing_take(memory, options, &listed))
        return EXIT_TROUBLE;
    const catalog *components = listed.catalogs.items;
    const components_request request = {
        components,       options->project, options->settings.items, options->settings.count,
        options->timeout, options->verbose};
    component_trials trials = {0};
    const char *failure = components_load(memory, &request, &trials);
    if (memory->failed)
        return EXIT_TROUBLE;
    if (failure)
        return cli_error("%s", failure);

    size_t loaded = 0, errors = 0;
    VEC_EACH(trial, &trials) {
        loaded += trial->state == STATE_LOADED;
        errors += trial->state >= STATE_REFUSED;
    }
    if (options->json) {
        json out = {.stream = stdout};
        listing_json_begin(&out, &listed);
        json_begin_array(&out, "components");
        VEC_EACH(trial, &trials)
            write_trial(&out, components->framework, trial);
        json_end_array(&out);
        listing_json_end(&out, &listed);
    } else {
        listing_print(memory, "%s: loading %zu of %zu components, with mcaload itself as the host",
                      components->framework, components->wanted_count, trials.count);
        VEC_EACH(trial, &trials)
            print_trial(memory, trial);
        printf("\n%zu loaded, %s\n", loaded, words_count(memory, errors, "error"));
    }
    return errors ? EXIT_FINDINGS : EXIT_CLEAN;
}
