#include "cli/check_json.h"

#include "report/render_json.h"
#include "report/why_print.h"
#include "rules/engine/phrase.h"

static void write_plugin(json *out, rules_pass *pass, const check_plugin *plugin)
{
    static const char *const ends[] = {[PROBE_LOADED] = "loaded",
                                       [PROBE_SKIPPED] = "skipped",
                                       [PROBE_CRASHED] = "crashed",
                                       [PROBE_HUNG] = "timed-out"};
    json_begin_object(out, NULL);
    json_string(out, "path", phrase_path(pass, plugin->path));
    json_string(out, "framework", plugin->framework ? plugin->framework->name : NULL);
    json_string(out, "name", plugin->name);
    json_string(out, "excluded_by",
                plugin->excluded && plugin->framework ? plugin->framework->source : NULL);
    const process_probe *probe = plugin->modelled ? &plugin->modelled->probe : NULL;
    if (probe && probe->end != PROBE_NOT_RUN) {
        json_begin_object(out, "probe");
        json_string(out, "result", ends[probe->end]);
        json_string(out, "reason", probe->how);
        json_strings(out, "made_global", probe->made_global.items, probe->made_global.count);
        json_end_object(out);
    }
    json_end_object(out);
}

static void write_hosts(json *out, const check_target *target, rules_pass *pass)
{
    VEC_EACH(root, &target->files.model.host_roots)
        json_string(out, NULL, phrase_path(pass, (*root)->path));
}

static void write_plugins(json *out, const check_target *target, rules_pass *pass)
{
    VEC_EACH(plugin, &target->plugins)
        write_plugin(out, pass, *plugin);
}

static void write_passed_over(json *out, const check_target *target, rules_pass *pass)
{
    (void)pass;
    VEC_EACH(path, &target->passed_over)
        json_string(out, NULL, *path);
}

static void write_swaps(json *out, const check_target *target, rules_pass *pass)
{
    (void)out, (void)target, (void)pass;
}

static void write_manner(json *out, const check_target *target, rules_pass *pass)
{
    static const char *const clues[] = {[CLUE_NONE] = "preset",
                                        [CLUE_DEFINES] = "defines-names",
                                        [CLUE_DIRECTORY] = "names-directory",
                                        [CLUE_LINKED] = "linked"};
    const process *model = &target->files.model;
    json_string(out, "preset", target->preset->name);
    json_string(out, "mode", process_mode_name(model->mode));
    json_string(out, "machine", model->world->arch->name);
    json_bool(out, "lazy", model->habits.lazy);
    json_bool(out, "deepbind", model->habits.deepbind);
    json_bool(out, "mode_guessed", model->habits.mode_unknown);
    json_string(out, "flags_from", target->opener ? phrase_path(pass, target->opener) : NULL);
    json_string(out, "host_assumed", model->host_assumed ? clues[target->clue] : NULL);
    json_string(out, "host_refused", model->host_roots.count ? NULL : target->unstartable);
}

static void write_part(json *out, const check_target *target, const report *shown)
{
    const check_part *part = target->part;
    rules_pass *pass = shown->pass;
    json_begin_object(out, NULL);
    json_string(out, "program", part->program ? phrase_path(pass, part->program) : NULL);
    json_strings(out, "directories", part->directories.items, part->directories.count);
    write_manner(out, target, pass);
    json_begin_array(out, "hosts");
    write_hosts(out, target, pass);
    json_end_array(out);
    json_integer(out, "judged", (int64_t)(pass->process->plugins.count - target->providers.count));
    json_strings(out, "below", part->below.items, part->below.count);
    json_begin_array(out, "providers");
    VEC_EACH(plugin, &target->providers)
        json_string(out, NULL, phrase_path(pass, (*plugin)->path));
    json_end_array(out);
    json_bool(out, "passed", !shown->failed);
    json_end_object(out);
}

/* With several parts, a single value is the first part's, and a list holds the items of all. */
static void write_assumptions(json *out, const check_stack *stack, const check_verdict *verdict)
{
    static const struct {
        const char *key;
        void (*write)(json *out, const check_target *target, rules_pass *pass);
    } lists[] = {{"hosts", write_hosts},
                 {"plugins", write_plugins},
                 {"passed_over", write_passed_over},
                 {"swapped", write_swaps}};
    const check_target *first = stack->targets.items[0];
    write_manner(out, first, verdict->passes);
    json_strings(out, "preloads", first->request->preloads.items, first->request->preloads.count);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        json_begin_array(out, lists[i].key);
        for (size_t j = 0; j < stack->targets.count; j++)
            lists[i].write(out, stack->targets.items[j], &verdict->passes[j]);
        json_end_array(out);
    }
    json_strings(out, "incomplete", stack->gaps.items, stack->gaps.count);
    json_begin_array(out, "parts");
    for (size_t i = 0; i < stack->targets.count; i++)
        write_part(out, stack->targets.items[i], &verdict->reports[i]);
    json_end_array(out);
}

static void write_way_out(json *out, const check_verdict *verdict)
{
    const check_exclusion *way_out = &verdict->way_out;
    if (!verdict->has_way_out) {
        json_null(out, "would_pass");
        return;
    }
    json_begin_object(out, "would_pass");
    json_strings(out, "settings", way_out->settings.items, way_out->settings.count);
    json_begin_array(out, "move");
    VEC_EACH(plugin, &way_out->unlistable)
        json_string(out, NULL, phrase_path(verdict->passes, (*plugin)->path));
    json_end_array(out);
    json_end_object(out);
}

void print_check_json(const check_stack *stack, const check_verdict *verdict, const why_answer *why)
{
    json out = {.stream = stdout};
    json_begin_object(&out, NULL);
    json_integer(&out, "schema", 1);
    write_assumptions(&out, stack, verdict);
    document_write_report(&out, &verdict->shown);
    write_way_out(&out, verdict);
    why_write(&out, why);
    json_end_object(&out);
}
