#include "report/render_json.h"

#include "rules/engine/phrase.h"

static void write_plugins(json *out, const char *key, rules_pass *pass,
                          const process_plugins *plugins)
{
    json_begin_array(out, key);
    VEC_EACH(plugin, plugins)
        json_string(out, NULL, phrase_path(pass, (*plugin)->path));
    json_end_array(out);
}

static void write_evidence(json *out, const rule_finding *finding)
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

void document_write_finding(json *out, rules_pass *pass, const rule_finding *finding)
{
    json_begin_object(out, NULL);
    json_string(out, "rule", finding->rule->name);
    json_string(out, "severity", rule_severity_name(finding->severity));
    json_string(out, "message", finding->headline);
    json_strings(out, "files", finding->files.items, finding->files.count);
    write_plugins(out, "plugins", pass, &finding->plugins);
    write_plugins(out, "culprits", pass, &finding->culprits);
    write_evidence(out, finding);
    json_begin_array(out, "modes");
    for (mcaload_mode mode = MCALOAD_MODE_GLOBAL; mode <= MCALOAD_MODE_NAMESPACE; mode++)
        if (finding->modes & 1U << mode)
            json_string(out, NULL, process_mode_name(mode));
    json_end_array(out);
    json_bool(out, "observed", finding->observed);
    json_string(out, "when", finding->when);
    /* As a comment, so that a setting can still be pasted into a shell. */
    json_string(out, "avoid",
                finding->or_pin ? SAY("%s # %s", finding->avoid, finding->or_pin) : finding->avoid);
    json_string(out, "fix", finding->fix);
    json_end_object(out);
}

void document_write_report(json *out, const report *shown)
{
    json_begin_array(out, "findings");
    VEC_EACH(finding, &shown->findings)
        document_write_finding(out, shown->pass, *finding);
    json_end_array(out);
    json_begin_array(out, "stale");
    VEC_EACH(entry, &shown->stale) {
        json_begin_object(out, NULL);
        json_integer(out, "line", (int64_t)(*entry)->line);
        json_string(out, "entry", (*entry)->key);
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
