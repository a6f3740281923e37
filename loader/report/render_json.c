#include "report/render_json.h"

#include "base/map.h"
#include "base/words.h"

static void write_rows(json *out, const char *key, const report_rows *rows)
{
    json_begin_array(out, key);
    VEC_EACH(row, rows) {
        json_begin_object(out, NULL);
        json_string(out, "label", row->label);
        json_string(out, "text", row->text);
        json_end_object(out);
    }
    json_end_array(out);
}

void render_json_heading(json *out, const report_heading *heading)
{
    json_string(out, "message", heading->line);
    write_rows(out, "evidence", &heading->rows);
}

static void write_evidence(json *out, const report_finding *finding)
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
    write_rows(out, "evidence", &finding->evidence);
    json_begin_array(out, "via");
    VEC_EACH(chain, &finding->chains)
        json_strings(out, NULL, chain);
    json_end_array(out);
}

static void write_members(json *out, const report_members *members)
{
    json_integers(out, "ranks", members->ranks.items, members->ranks.count);
    json_strings(out, "hosts", &members->hosts);
    json_strings(out, "records", &members->records);
}

static void write_finding(json *out, const report *shown, const report_finding *finding)
{
    json_begin_object(out, NULL);
    json_string(out, "rule", finding->rule);
    json_string(out, "severity", words_severity(finding->severity));
    json_string(out, "message", finding->headline);
    json_string(out, "key", finding->key);
    json_string(out, "about", finding->summary);
    json_strings(out, "files", &finding->files);
    json_strings(out, "plugins", &finding->plugins);
    json_strings(out, "culprits", &finding->culprits);
    if (finding->victims.count)
        json_strings(out, "affected", &finding->victims);
    if (finding->packages.count)
        json_strings(out, "packages", &finding->packages);
    json_begin_array(out, "relations");
    VEC_EACH(relation, &finding->relations) {
        json_begin_object(out, NULL);
        json_string(out, "user", relation->user);
        json_string(out, "meant", relation->meant);
        json_string(out, "landed", relation->landed);
        json_end_object(out);
    }
    json_end_array(out);
    write_evidence(out, finding);
    json_strings(out, "modes", &finding->modes);
    json_bool(out, "observed", finding->observed);
    json_string(out, "when", finding->when);
    /* As a comment, so that a setting can still be pasted into a shell. */
    json_string(out, "avoid",
                finding->or_pin
                    ? text_format(shown->memory, "%s # %s", finding->avoid, finding->or_pin)
                    : finding->avoid);
    json_string(out, "fix", finding->fix);
    if (finding->binds.count || finding->variables.count) {
        json_strings(out, "binds", &finding->binds);
        json_strings(out, "variables", &finding->variables);
    }
    if (finding->holders)
        write_members(out, finding->holders);
    if (finding->milder) {
        json_begin_object(out, "milder");
        write_members(out, finding->milder);
        json_end_object(out);
    }
    json_end_object(out);
}

static void write_verdict(json *out, const report *shown)
{
    json_begin_array(out, "findings");
    VEC_EACH(finding, &shown->findings)
        write_finding(out, shown, finding);
    json_end_array(out);
    json_begin_array(out, "stale");
    VEC_EACH(stale, &shown->stale) {
        json_begin_object(out, NULL);
        json_integer(out, "line", (int64_t)stale->line);
        json_string(out, "entry", stale->entry);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_array(out, "stale_pins");
    VEC_EACH(stale, &shown->stale_pins) {
        json_begin_object(out, NULL);
        json_string(out, "pins", stale->source);
        json_string(out, "file", stale->name);
        json_string(out, "identity", stale->identity);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_object(out, "summary");
    json_integer(out, "errors", (int64_t)shown->counts[MCALOAD_SEVERITY_ERROR]);
    json_integer(out, "warnings", (int64_t)shown->counts[MCALOAD_SEVERITY_WARNING]);
    json_integer(out, "notes", (int64_t)shown->counts[MCALOAD_SEVERITY_NOTE]);
    json_integer(out, "accepted", (int64_t)shown->accepted);
    json_bool(out, "passed", !shown->failed);
    json_end_object(out);
}

static void write_files(json *out, const report *shown)
{
    json_begin_array(out, "files");
    VEC_EACH(file, &shown->files) {
        json_begin_object(out, NULL);
        json_string(out, "path", file->path);
        json_string(out, "soname", file->soname);
        json_string(out, "build_id", file->build_id);
        json_integer(out, "size", (int64_t)file->size);
        json_string(out, "loaded_by", file->loaded_by);
        json_strings(out, "needs", &file->needs);
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_plugin(json *out, const report_plugin *plugin)
{
    json_begin_object(out, NULL);
    json_string(out, "path", plugin->path);
    json_string(out, "framework", plugin->framework);
    json_string(out, "name", plugin->name);
    json_string(out, "excluded_by", plugin->excluded_by);
    if (plugin->probe_result) {
        json_begin_object(out, "probe");
        json_string(out, "result", plugin->probe_result);
        json_string(out, "reason", plugin->probe_reason);
        json_strings(out, "made_global", &plugin->made_global);
        json_end_object(out);
    }
    json_end_object(out);
}

static void write_assumptions(json *out, const report_part *part)
{
    json_string(out, "preset", part->preset);
    json_string(out, "mode", part->mode);
    json_string(out, "machine", part->arch);
    json_bool(out, "lazy", part->lazy);
    json_bool(out, "deepbind", part->deepbind);
    json_bool(out, "mode_guessed", part->mode_guessed);
    json_string(out, "flags_from", part->flags_from);
    json_string(out, "host_assumed", part->host_assumed);
    json_string(out, "host_refused", part->host_refused);
}

static void write_part(json *out, const report_part *part)
{
    json_begin_object(out, NULL);
    json_string(out, "program", part->program);
    json_strings(out, "directories", &part->directories);
    write_assumptions(out, part);
    json_strings(out, "hosts", &part->hosts);
    json_integer(out, "judged", (int64_t)part->judged);
    json_strings(out, "below", &part->below);
    json_strings(out, "providers", &part->providers);
    json_bool(out, "passed", part->passed);
    json_end_object(out);
}

static void write_swapped(json *out, const report *shown)
{
    map written = {0};
    json_begin_array(out, "swapped");
    VEC_EACH(finding, &shown->findings)
        VEC_EACH(swap, &finding->relations) {
            if (!finding->is_swap || !map_add_string(shown->memory, &written, swap->landed))
                continue;
            json_begin_object(out, NULL);
            json_string(out, "loaded", swap->landed);
            json_string(out, "own", swap->meant);
            json_end_object(out);
        }
    json_end_array(out);
}

static void write_prefix(json *out, const report_prefix *prefix)
{
    json_begin_object(out, NULL);
    json_string(out, "path", prefix->path);
    json_integer(out, "programs", (int64_t)prefix->programs);
    json_integer(out, "libraries", (int64_t)prefix->libraries);
    json_integer(out, "plugins", (int64_t)prefix->plugins);
    json_begin_object(out, "unjudged");
    VEC_EACH(omission, &prefix->omissions)
        json_strings(out, omission->reason, &omission->paths);
    json_end_object(out);
    json_end_object(out);
}

/* With several parts, a single value is the first part's, and a list holds the items of all. */
static void write_check(json *out, const report *shown)
{
    write_assumptions(out, shown->parts.items);
    json_strings(out, "preloads", &shown->preloads);
    json_begin_array(out, "hosts");
    VEC_EACH(part, &shown->parts)
        VEC_EACH(host, &part->hosts)
            json_string(out, NULL, *host);
    json_end_array(out);
    json_begin_array(out, "plugins");
    VEC_EACH(part, &shown->parts)
        VEC_EACH(plugin, &part->plugins)
            write_plugin(out, plugin);
    json_end_array(out);
    json_begin_array(out, "passed_over");
    VEC_EACH(part, &shown->parts)
        VEC_EACH(path, &part->passed_over)
            json_string(out, NULL, *path);
    json_end_array(out);
    write_swapped(out, shown);
    json_strings(out, "incomplete", &shown->incomplete);
    json_begin_array(out, "parts");
    VEC_EACH(part, &shown->parts)
        write_part(out, part);
    json_end_array(out);
    json_begin_array(out, "prefixes");
    VEC_EACH(prefix, &shown->prefixes)
        write_prefix(out, prefix);
    json_end_array(out);
    write_verdict(out, shown);
    if (!shown->would_pass.words) {
        json_null(out, "would_pass");
        return;
    }
    json_begin_object(out, "would_pass");
    json_strings(out, "settings", &shown->would_pass.settings);
    json_strings(out, "move", &shown->would_pass.move);
    json_end_object(out);
}

static void write_group(json *out, const report_group *group)
{
    json_begin_object(out, NULL);
    json_string(out, "program", group->program);
    json_integers(out, "pids", group->pids.items, group->pids.count);
    json_integers(out, "ranks", group->ranks.items, group->ranks.count);
    json_strings(out, "files", &group->files);
    json_integer(out, "observed", (int64_t)group->observed);
    json_integer(out, "predicted", (int64_t)group->predicted);
    json_end_object(out);
}

static void write_cure(json *out, const report_cure *cure)
{
    json_begin_object(out, "cure");
    json_string(out, "verdict", cure->verdict);
    render_json_heading(out, &cure->words);
    json_begin_array(out, "changes");
    VEC_EACH(change, &cure->changes) {
        json_begin_object(out, NULL);
        json_string(out, "verb", change->verb);
        json_string(out, "file", change->file);
        json_string(out, "symbol", change->symbol);
        json_string(out, "definer", change->definer);
        json_string(out, "loses", change->loses);
        json_end_object(out);
    }
    json_end_array(out);
    json_integer(out, "runs", (int64_t)cure->runs);
    json_integer(out, "untried", (int64_t)cure->untried);
    json_string(out, "pins", cure->pins);
    json_end_object(out);
}

static void write_job(json *out, const report *shown)
{
    json_string(out, "action", shown->action);
    if (shown->status >= 0)
        json_integer(out, "status", shown->status);
    else
        json_null(out, "status");
    json_string(out, "signal", shown->signal);
    json_string(out, "conclusion", shown->conclusion);
    if (shown->cure.verdict)
        write_cure(out, &shown->cure);
    json_begin_array(out, "processes");
    VEC_EACH(group, &shown->groups)
        write_group(out, group);
    json_end_array(out);
    write_verdict(out, shown);
}

static void write_class(json *out, const report_class *class)
{
    json_begin_object(out, NULL);
    json_string(out, "name", class->members->name);
    write_members(out, class->members);
    json_begin_array(out, "differences");
    VEC_EACH(difference, &class->differences) {
        json_begin_object(out, NULL);
        json_string(out, "kind", difference->kind);
        render_json_heading(out, &difference->words);
        json_strings(out, "files", &difference->files);
        json_strings(out, "symbols", &difference->symbols);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void write_comparison(json *out, const report *shown)
{
    const report_comparison *comparison = &shown->comparison;
    json_string(out, "action", shown->action);
    json_integer(out, "compared", (int64_t)comparison->records);
    json_begin_array(out, "classes");
    VEC_EACH(class, &comparison->classes)
        write_class(out, class);
    json_end_array(out);
    json_begin_array(out, "remarks");
    VEC_EACH(remark, &comparison->remarks) {
        json_begin_object(out, NULL);
        json_string(out, "kind", remark->kind);
        json_string(out, "message", remark->line);
        write_members(out, remark->members);
        json_end_object(out);
    }
    json_end_array(out);
    json_strings(out, "unreadable", &comparison->unreadable);
    json_string(out, "conclusion", shown->conclusion);
    write_verdict(out, shown);
}

static void write_library(json *out, const why_library *library)
{
    json_begin_object(out, NULL);
    json_string(out, "path", library->path);
    json_string(out, "asked", library->asked);
    json_strings(out, "via", &library->chain);
    json_string(out, "step", library->step);
    json_strings(out, "searched", &library->searched);
    json_begin_array(out, "lost");
    VEC_EACH(loser, &library->losers) {
        json_begin_object(out, NULL);
        json_string(out, "path", loser->path);
        json_string(out, "cause", loser->cause);
        json_end_object(out);
    }
    json_end_array(out);
    json_strings(out, "users", &library->users);
    json_end_object(out);
}

static void write_why(json *out, const why_answer *answer)
{
    if (!answer->name)
        return;
    json_begin_object(out, "why");
    json_string(out, "name", answer->name);
    json_begin_array(out, "libraries");
    VEC_EACH(library, &answer->libraries)
        write_library(out, *library);
    json_end_array(out);
    json_begin_array(out, "definers");
    VEC_EACH(definer, &answer->definers) {
        json_begin_object(out, NULL);
        json_string(out, "path", definer->path);
        json_string(out, "version", definer->version);
        json_string(out, "kind", definer->kind);
        json_integer(out, "size", (int64_t)definer->size);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_array(out, "bindings");
    VEC_EACH(landing, &answer->landings) {
        json_begin_object(out, NULL);
        json_string(out, "winner", (*landing)->winner);
        json_strings(out, "referrers", &(*landing)->referrers);
        json_bool(out, "observed", (*landing)->observed);
        json_string(out, "condition", (*landing)->condition);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

void render_json_members(json *out, const report *shown)
{
    json_integer(out, "schema", 1);
    if (shown->comparison.records) {
        write_comparison(out, shown);
        return;
    }
    if (shown->parts.count)
        write_check(out, shown);
    else
        write_job(out, shown);
    write_why(out, &shown->why);
    write_files(out, shown);
}

void render_json(const report *shown, FILE *stream)
{
    json out = {.stream = stream};
    json_begin_object(&out, NULL);
    render_json_members(&out, shown);
    json_end_object(&out);
}
