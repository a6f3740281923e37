/* The report of --check for a program. docs/checking.md gives the schema. */
#include "cli/check.h"
#include "cli/json.h"

static void write_plugins(json *out, const char *key, check_analysis *analysis,
                          const check_plugins *plugins)
{
    json_begin_array(out, key);
    VEC_EACH(plugin, plugins)
        json_string(out, NULL, words_path(analysis, (*plugin)->path));
    json_end_array(out);
}

static void write_evidence(json *out, const check_finding *finding)
{
    json_begin_array(out, "symbols");
    VEC_EACH(symbol, &finding->symbols) {
        json_begin_object(out, NULL);
        json_string(out, "name", symbol->name);
        json_string(out, "version", symbol->version);
        json_string(out, "kind", symbol->kind);
        json_string(out, "demangled", symbol->demangled);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_array(out, "evidence");
    VEC_EACH(row, &finding->evidence) {
        json_begin_object(out, NULL);
        json_string(out, "label", row->label);
        json_string(out, "text", row->text);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_array(out, "via");
    VEC_EACH(chain, &finding->chains)
        json_strings(out, NULL, chain->items, chain->count);
    json_end_array(out);
}

static void write_finding(json *out, check_analysis *analysis, const check_finding *finding)
{
    json_begin_object(out, NULL);
    json_string(out, "rule", check_rule_name(finding->rule));
    json_string(out, "severity", check_severity_name(finding->severity));
    json_string(out, "message", finding->headline);
    json_strings(out, "files", finding->files.items, finding->files.count);
    write_plugins(out, "plugins", analysis, &finding->plugins);
    write_plugins(out, "culprits", analysis, &finding->culprits);
    write_evidence(out, finding);
    json_begin_array(out, "modes");
    for (mcaload_mode mode = MCALOAD_MODE_GLOBAL; mode <= MCALOAD_MODE_NAMESPACE; mode++)
        if (finding->modes & 1U << mode)
            json_string(out, NULL, check_mode_name(mode));
    json_end_array(out);
    json_string(out, "when", finding->when);
    json_string(out, "avoid", finding->avoid);
    json_string(out, "fix", finding->fix);
    json_end_object(out);
}

static void write_plugin(json *out, check_analysis *analysis, const check_plugin *plugin)
{
    static const char *const ends[] = {[PROBE_LOADED] = "loaded",
                                       [PROBE_SKIPPED] = "skipped",
                                       [PROBE_CRASHED] = "crashed",
                                       [PROBE_HUNG] = "timed-out"};
    json_begin_object(out, NULL);
    json_string(out, "path", words_path(analysis, plugin->path));
    json_string(out, "framework", plugin->framework ? plugin->framework->name : NULL);
    json_string(out, "name", plugin->name);
    json_string(out, "excluded_by",
                plugin->excluded && plugin->framework ? plugin->framework->source : NULL);
    if (plugin->probe.end != PROBE_NOT_RUN) {
        json_begin_object(out, "probe");
        json_string(out, "result", ends[plugin->probe.end]);
        json_string(out, "reason", plugin->probe.how);
        json_strings(out, "made_global", plugin->probe.made_global.items,
                     plugin->probe.made_global.count);
        json_end_object(out);
    }
    json_end_object(out);
}

static void write_assumptions(json *out, check_outcome *outcome)
{
    const check_job *job = &outcome->job;
    json_string(out, "preset", job->preset->name);
    json_string(out, "mode", check_mode_name(job->mode));
    json_string(out, "machine", job->world.machine->name);
    json_begin_array(out, "hosts");
    VEC_EACH(root, &job->host_roots)
        json_string(out, NULL, words_path(&outcome->report.analysis, (*root)->path));
    json_end_array(out);
    json_strings(out, "preloads", job->request->preloads.items, job->request->preloads.count);
    json_begin_array(out, "plugins");
    VEC_EACH(plugin, &job->plugins)
        write_plugin(out, &outcome->report.analysis, *plugin);
    json_end_array(out);
    json_strings(out, "passed_over", job->passed_over.items, job->passed_over.count);
}

static void write_summary(json *out, check_outcome *outcome)
{
    check_report *report = &outcome->report;
    json_begin_array(out, "stale");
    VEC_EACH(entry, &report->stale) {
        json_begin_object(out, NULL);
        json_integer(out, "line", (int64_t)(*entry)->line);
        json_string(out, "entry", (*entry)->key);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_object(out, "summary");
    json_integer(out, "errors", (int64_t)report->counts[MCALOAD_SEVERITY_ERROR]);
    json_integer(out, "warnings", (int64_t)report->counts[MCALOAD_SEVERITY_WARNING]);
    json_integer(out, "notes", (int64_t)report->counts[MCALOAD_SEVERITY_NOTE]);
    json_integer(out, "accepted", (int64_t)report->accepted);
    json_bool(out, "passed", !report->failed);
    json_end_object(out);
    if (!outcome->has_way_out) {
        json_null(out, "would_pass");
        return;
    }
    json_begin_object(out, "would_pass");
    json_strings(out, "settings", outcome->way_out.settings.items, outcome->way_out.settings.count);
    write_plugins(out, "move", &report->analysis, &outcome->way_out.unlistable);
    json_end_object(out);
}

void print_check_json(check_outcome *outcome)
{
    json out = {.stream = stdout};
    json_begin_object(&out, NULL);
    json_integer(&out, "schema", 1);
    write_assumptions(&out, outcome);
    json_begin_array(&out, "findings");
    VEC_EACH(finding, &outcome->report.findings)
        write_finding(&out, &outcome->report.analysis, *finding);
    json_end_array(&out);
    write_summary(&out, outcome);
    json_end_object(&out);
}
