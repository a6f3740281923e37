#include "cli/check_json.h"

#include "diagnose/why_print.h"
#include "report/document.h"
#include "rules/phrase.h"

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

static void write_assumptions(json *out, const check_target *target, rules_pass *pass)
{
    json_string(out, "preset", target->preset->name);
    json_string(out, "mode", process_mode_name(target->files.whole.mode));
    json_string(out, "machine", target->files.world.machine->name);
    json_begin_array(out, "hosts");
    VEC_EACH(root, &target->files.whole.host_roots)
        json_string(out, NULL, phrase_path(pass, (*root)->path));
    json_end_array(out);
    json_strings(out, "preloads", target->request->preloads.items, target->request->preloads.count);
    json_begin_array(out, "plugins");
    VEC_EACH(plugin, &target->plugins)
        write_plugin(out, pass, *plugin);
    json_end_array(out);
    json_strings(out, "passed_over", target->passed_over.items, target->passed_over.count);
}

static void write_way_out(json *out, check_verdict *verdict)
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
        json_string(out, NULL, phrase_path(&verdict->pass, (*plugin)->path));
    json_end_array(out);
    json_end_object(out);
}

void print_check_json(check_target *target, check_verdict *verdict, const why_answer *why)
{
    json out = {.stream = stdout};
    json_begin_object(&out, NULL);
    json_integer(&out, "schema", 1);
    write_assumptions(&out, target, &verdict->pass);
    document_write_report(&out, &verdict->shown);
    write_way_out(&out, verdict);
    why_write(&out, why);
    json_end_object(&out);
}
